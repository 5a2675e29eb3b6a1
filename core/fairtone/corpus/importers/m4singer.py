"""M4Singer: Mandarin songs by four voice types, labelled phoneme by phoneme."""

from itertools import accumulate
from pathlib import Path

import numpy as np
from pydantic import BaseModel

from fairtone.corpus.importers.draft import Draft
from fairtone.corpus.importers.sources import read_json, walk
from fairtone.errors import InputError
from fairtone.io.tables import tidy

FILES = "meta.json and <Voice-N>#<song>/<NNNN>.wav"
_GENDERS = {"Soprano": "female", "Alto": "female", "Tenor": "male", "Bass": "male"}
_RESTS = ("<AP>", "<SP>", "AP", "SP")
_CONSONANTS = {*"bpmfdtnlgkhjqxrzcsyw", "zh", "ch", "sh"}


class _Item(BaseModel):
    item_name: str
    phs: list[str]
    ph_dur: list[float]
    notes: list[float]
    is_slur: list[bool]


def read(source: Path, draft: Draft) -> None:
    listing = draft.find_one(source, "meta.json")
    recordings = {tidy(f"{path.parent.name}#{path.stem}"): path for path in walk(source)}
    for item in read_json(listing, list[_Item]):
        id = item.item_name
        if (audio := recordings.get(tidy(id))) is None:
            draft.missing.append(id)
            continue
        if not len(item.phs) == len(item.ph_dur) == len(item.notes) == len(item.is_slur):
            raise InputError(
                f"{listing}, {id}: phs, ph_dur, notes and is_slur differ in length. "
                "Correct that item, or remove it."
            )
        speaker, _, song = audio.parent.name.partition("#")
        voice = speaker.partition("-")[0]
        draft.add(
            id,
            audio,
            speaker=speaker,
            notes=draft.notes(id, _notes(item), f"{listing}, {id}"),
            gender=_GENDERS.get(voice, ""),
            voice=voice,
            song=song,
        )
    draft.warnings.append(
        "Note times are added up from phoneme lengths, and a note starts at its consonant. This "
        "has not been checked against M4Singer's real files, so listen to a few clips."
    )


def _notes(item: _Item) -> np.ndarray:
    rows: list[list[float]] = []
    awaits_vowel = False
    for phoneme, end_s, length_s, pitch_midi in zip(
        item.phs, accumulate(item.ph_dur), item.ph_dur, item.notes, strict=True
    ):
        if phoneme in _RESTS or not pitch_midi:
            awaits_vowel = False
        # Whether or not it is marked as slurred, a vowel belongs with its consonant.
        elif awaits_vowel and pitch_midi == rows[-1][2]:
            rows[-1][1], awaits_vowel = end_s, False
        else:
            rows.append([end_s - length_s, end_s, pitch_midi])
            awaits_vowel = phoneme in _CONSONANTS
    return np.array(rows)
