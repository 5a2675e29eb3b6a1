"""MIR-ST500 (Wang and Jang 2021): 500 pop songs with notes."""

from collections import defaultdict
from pathlib import Path

import numpy as np

from fairtone.corpus.importers.draft import SEPARATE_VOCALS, Draft
from fairtone.corpus.importers.sources import read_json, walk
from fairtone.wording import counted

FILES = "MIR-ST500_corrected.json, and <id>/vocals.wav or <id>/Mixture.mp3"
_LAST_TRAIN_ID = 400
_VOCALS = ("vocals", "vocal")


def read(source: Path, draft: Draft) -> None:
    listing = draft.find_one(source, "MIR-ST500_corrected.json")
    songs = read_json(listing, dict[int, list[tuple[float, float, float]]])
    # Separators put their output in folders of their own, below the song's.
    recordings: dict[int, dict[str, Path]] = defaultdict(dict)
    for path in walk(source):
        if ids := [part for part in path.relative_to(source).parent.parts if part.isdecimal()]:
            recordings[int(ids[-1])].setdefault(path.stem.lower(), path)

    mixtures = 0
    for number, notes in sorted(songs.items()):
        id, stems = str(number), recordings[number]
        kind = next((stem for stem in (*_VOCALS, "mixture") if stem in stems), None)
        if kind is None:
            draft.missing.append(f"{id}/Mixture.mp3")
            continue
        mixtures += kind == "mixture"
        draft.add(
            id,
            stems[kind],
            split="train" if number <= _LAST_TRAIN_ID else "test",
            notes=draft.notes(id, np.array(notes), f"{listing}, song {id}"),
            accompanied="yes" if kind == "mixture" else "no",
        )
    if mixtures:
        draft.warnings.append(
            f"Only the mixture with accompaniment was found for {counted(mixtures, 'song')}. "
            f"{SEPARATE_VOCALS} Give each song's own folder as FOLDER, then import again."
        )
