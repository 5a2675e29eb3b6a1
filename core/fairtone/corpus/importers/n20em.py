"""N20EMv2: unaccompanied singing with notes."""

from pathlib import Path

import numpy as np
from pydantic import BaseModel

from fairtone.corpus.importers.draft import Draft
from fairtone.corpus.importers.sources import read_json, walk

FILES = "annotations.json and data/<song>/vocals.wav"


class _Song(BaseModel):
    midi: list[tuple[float, float, float]]
    split: str = ""


def read(source: Path, draft: Draft) -> None:
    listing = draft.find_one(source, "annotations.json")
    vocals = {path.parent.name: path for path in walk(source) if path.stem.lower() == "vocals"}
    for id, song in read_json(listing, dict[str, _Song]).items():
        if id in vocals:
            notes = draft.notes(id, np.array(song.midi), f"{listing}, song {id}")
            draft.add(id, vocals[id], split=song.split, notes=notes)
        else:
            draft.missing.append(f"{id}/vocals.wav")
