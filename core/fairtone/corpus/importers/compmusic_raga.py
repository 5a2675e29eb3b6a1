"""CompMusic's raga recognition set: a folder a raga, and in it a folder an artist."""

from pathlib import Path

from fairtone.corpus.importers.draft import Draft
from fairtone.corpus.importers.sources import find_files, read_json, walk

FILES = "RagaDataset/<tradition>/audio/<raga id>/<artist>/..., with _info_/ beside audio/"


def read(source: Path, draft: Draft) -> None:
    for listing in find_files(source, "_info_/ragaId_to_ragaName_mapping.json"):
        names, tradition = read_json(listing, dict[str, str]), listing.parents[1]
        if not (tradition / "audio").is_dir():
            draft.warnings.append(f"{tradition} has no audio folder, and is left out.")
            continue
        for audio in walk(tradition / "audio"):
            inner = audio.relative_to(tradition / "audio")
            raga_id, artist = (*inner.parent.parts, "", "")[:2]
            if raga_id not in names:
                draft.flag(audio.stem, f"Their raga is not in {listing.name}, so its id is used")
            draft.add(
                inner.with_suffix("").as_posix(),
                audio,
                speaker=artist.replace("_", " "),
                label=names.get(raga_id, raga_id),
                collection=tradition.name,
                tradition="non-Western",
            )
