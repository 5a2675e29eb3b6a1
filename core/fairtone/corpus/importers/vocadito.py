"""vocadito (Bittner and others 2021): solo singing, with pitch and two annotators' notes."""

from pathlib import Path

import numpy as np

from fairtone.corpus.importers.draft import Draft
from fairtone.corpus.importers.sources import read_numbers, walk
from fairtone.io.notes import pitch_track_csv
from fairtone.io.tables import read_table
from fairtone.pitch import PitchTrack, hz_to_midi

FILES = "vocadito_metadata.csv, Audio/ and Annotations/, whose notes are onset, Hz and duration"


def read(source: Path, draft: Draft, annotator: str = "A1") -> None:
    listing = draft.find_one(source, "vocadito_metadata.csv")
    table = read_table(listing, ["track_id", "singer_id", "language"])
    draft.warnings += table.remarks
    recordings = {path.stem: path for path in walk(listing.parent)}
    labels = {path.stem: path for path in walk(listing.parent, [".csv"])}
    for number, row in zip(table.numbers("track_id"), table.cells.itertuples(), strict=True):
        id = f"vocadito_{number:g}"
        if id not in recordings:
            draft.missing.append(f"{id}.wav")
            continue
        notes, f0 = labels.get(f"{id}_notes{annotator}"), labels.get(f"{id}_f0")
        draft.add(
            id,
            recordings[id],
            speaker=row.singer_id,
            notes=draft.notes(id, _notes(notes) if notes else None, notes),
            f0=_pitch_file(f0) if f0 else "",
            language=row.language,
        )


def read_second_annotator(source: Path, draft: Draft) -> None:
    read(source, draft, "A2")


def _notes(path: Path) -> np.ndarray:
    onset_s, pitch_hz, duration_s = read_numbers(path, ["onset_s", "pitch_hz", "duration_s"]).T
    return np.column_stack([onset_s, onset_s + duration_s, _midi(pitch_hz)])


def _pitch_file(path: Path) -> bytes:
    time_s, f0_hz = read_numbers(path, ["time_s", "f0_hz"]).T
    return pitch_track_csv(PitchTrack(time_s, _midi(f0_hz))) if len(time_s) else b""


def _midi(frequency_hz: np.ndarray) -> np.ndarray:
    return hz_to_midi(np.where(frequency_hz > 0, frequency_hz, np.nan))
