"""Writing notes and pitch tracks as CSV. Pandas would add 65 MB to a transcription's memory."""

import io

import numpy as np

from fairtone.io.notes.table import Notes
from fairtone.pitch import PitchTrack


def notes_csv(notes: Notes) -> bytes:
    return _csv({name: column for name, column in vars(notes).items() if column is not None})


def pitch_track_csv(track: PitchTrack) -> bytes:
    return _csv({"time_s": track.time_s, "f0_hz": track.f0_hz})


def _csv(columns: dict[str, np.ndarray]) -> bytes:
    text, rows = io.BytesIO(), np.column_stack(list(columns.values()))
    np.savetxt(text, rows, "%.3f", ",", header=",".join(columns), comments="")
    return text.getvalue().replace(b"nan", b"")
