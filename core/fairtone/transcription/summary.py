"""A transcription in plain words."""

from collections import Counter

import numpy as np
import pandas as pd

from fairtone.notes import Notes
from fairtone.pitch import note_name
from fairtone.transcription.scoring import judge


def notes_finding(notes: Notes, duration_s: float) -> str:
    if not len(notes):
        return "No sung notes were found in this recording."
    low, high = note_name(notes.pitch_midi.min()), note_name(notes.pitch_midi.max())
    pitches = f"at {low}" if low == high else f"from {low} to {high}"
    return f"{len(notes):,} note{'s' * (len(notes) > 1)} in {duration_s:.1f} s, {pitches}."


def errors_finding(reference: Notes, estimate: Notes) -> str:
    verdicts = judge(reference, estimate)
    counts = Counter(verdicts.estimate)
    counts["missed"] = int(verdicts.is_missed.sum())
    errors = [
        f"{counts[kind]} {words}"
        for kind, words in (
            ("wrong offset", "with a wrong offset"),
            ("wrong pitch", "with a wrong pitch"),
            ("early or late", "early or late"),
            ("missed", "missed"),
            ("extra", "extra"),
        )
        if counts[kind]
    ]
    correct = f"{counts['correct']} of {len(reference)} reference notes are wholly correct"
    return f"{correct}; {', '.join(errors)}." if errors else f"{correct}."


def note_table(notes: Notes) -> pd.DataFrame:
    """Return the columns of a notes file, and each note's name and distance from it."""
    table = notes.to_dataframe().round(3)
    table["note"] = [note_name(pitch) for pitch in notes.pitch_midi]
    table["cents"] = np.round(100 * (notes.pitch_midi - notes.pitch_midi.round())).astype(int)
    return table
