"""SSVD v2.0 (HUST): sight-singing in solfège, with notes."""

from pathlib import Path

from fairtone.corpus.importers.draft import Draft
from fairtone.corpus.importers.sources import read_numbers, walk
from fairtone.io.notes.files import NOTE_COLUMNS

FILES = "train&valid/ and test/, each with N.flac and an N.txt of onset, offset and MIDI pitch"
_SPLITS = {"train&valid": "train", "test": "test"}


def read(source: Path, draft: Draft) -> None:
    for audio in walk(source):
        if (split := _SPLITS.get(audio.parent.name)) is None:
            continue
        id, path = audio.stem, audio.with_suffix(".txt")
        rows = read_numbers(path, NOTE_COLUMNS) if path.is_file() else None
        draft.add(id, audio, split=split, notes=draft.notes(id, rows, path))
        if id.startswith(("man", "woman")):
            draft.flag(id, "Named as MARG's recordings are, so leave them out if you test on MARG")
    draft.warnings.append(
        "SSVD's published pitches, which are kept, run sharp, and more so for low voices. That "
        "alone can make a gap in COnP. Compare groups by COn too."
    )
