"""ISMIR2014 (Molina and others): a test set of untrained adults and children."""

from pathlib import Path

from fairtone.corpus.importers.draft import Draft
from fairtone.corpus.importers.sources import read_numbers, walk
from fairtone.errors import InputError
from fairtone.io.notes.files import NOTE_COLUMNS

FILES = "<stem>.wav and <stem>.GroundTruth.txt, with onset, offset and MIDI pitch"
_SUFFIX = ".groundtruth.txt"
_SINGERS = {"afemale": ("female", "adult"), "amale": ("male", "adult"), "child": ("", "child")}


def read(source: Path, draft: Draft) -> None:
    labels = {path.name[: -len(_SUFFIX)]: path for path in walk(source, [_SUFFIX])}
    if not labels:
        raise InputError(f"{source} holds no ground truth. {draft.expected}")
    recordings = walk(source)
    for audio in recordings:
        id, path = audio.stem, labels.get(audio.stem)
        gender, age = _SINGERS.get(id.rstrip("0123456789").lower(), ("", ""))
        notes = draft.notes(id, read_numbers(path, NOTE_COLUMNS) if path else None, path)
        draft.add(id, audio, split="test", notes=notes, gender=gender, age=age)
    draft.missing += sorted(labels.keys() - {audio.stem for audio in recordings})
