"""Any recordings, sorted into a folder a class."""

from pathlib import Path

from fairtone.corpus.importers.draft import Draft
from fairtone.corpus.importers.sources import walk

FILES = "<class>/<recording>"


def read(source: Path, draft: Draft) -> None:
    labels = set()
    for audio in walk(source):
        inner = audio.relative_to(source)
        if not inner.parent.parts:
            draft.flag(audio.name, "In no class's folder, and left out")
            continue
        labels.add(label := inner.parts[0])
        draft.add(inner.with_suffix("").as_posix(), audio, label=label, collection=source.name)
    if len(labels) == 1 or labels & {"train", "test"}:
        draft.warnings.append(
            f"The classes are {', '.join(sorted(labels))}. If they are meant to be others, give "
            "the folder that holds the classes' folders."
        )
