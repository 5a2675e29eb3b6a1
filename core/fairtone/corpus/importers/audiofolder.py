"""Hugging Face's audio folders.

Folders are splits if all those side by side are named for splits, or two are called just that, or
they hold metadata. So ``train`` beside ``rain``, or inside ``test``, is a class.
"""

from functools import cache
from pathlib import Path

from fairtone.corpus.importers.draft import Draft, usual_columns
from fairtone.corpus.importers.sources import SPLIT_WORDS, split_named_in, walk

_METADATA = ("metadata.csv", "metadata.jsonl", "metadata.parquet")


def read(source: Path, draft: Draft) -> None:
    lists = [path for path in walk(source, _METADATA) if path.name.lower() in _METADATA]
    holds_splits = cache(_holds_splits)

    def split_and_class(audio: Path) -> tuple[str, str]:
        """The outermost folder among splits gives the split. Any other may be a class."""
        folders = [source / inner for inner in reversed(audio.relative_to(source).parents[:-1])]
        for folder in folders:
            if (split := split_named_in(folder.name)) and holds_splits(folder.parent):
                return split, "" if folder == audio.parent else audio.parent.name
        return split_named_in(source.name), audio.parent.name if folders else ""

    for path in lists:
        table = draft.table(path, "file_name", aliases={"audio_file_name": "file_name"})
        for row in table.cells.to_dict("records"):
            typed = row.pop("file_name")
            if (audio := path.parent / typed.replace("\\", "/")).is_file():
                split, _ = split_and_class(audio if audio.is_relative_to(source) else path)
                cells = usual_columns({"split": split} | row, path.parent)
                draft.add(audio.stem, audio, **cells)
            else:
                draft.missing.append(typed)
    if not lists:
        for audio in draft.recordings_in(source):
            split, label = split_and_class(audio)
            draft.add(audio.stem, audio, split=split, label=label)


def _holds_splits(folder: Path) -> bool:
    """Tell ``train`` beside ``test`` from ``train`` beside ``rain`` or ``train_station``."""
    names = {path.relative_to(folder).parts[0] for path in walk(folder) if path.parent != folder}
    splits = set(map(split_named_in, names))
    if len(names & SPLIT_WORDS.keys()) > 1 or any(folder.glob("*/metadata.*")):
        return True
    return "" not in splits and (len(splits) > 1 or names <= SPLIT_WORDS.keys())
