"""A transcription in plain words."""

from collections import Counter

import numpy as np
import pandas as pd

from fairtone.io.notes import Notes
from fairtone.pitch import note_name
from fairtone.tasks.note_metrics import METRICS, judge, note_scores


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


def score_table(reference: Notes, estimates: dict[str, Notes]) -> pd.DataFrame:
    """Return each named estimate's number of notes, and its scores in percent."""
    rows = {name: note_scores(reference, notes) for name, notes in estimates.items()}
    table = (100 * pd.DataFrame.from_dict(rows, "index", float, list(METRICS[::-1]))).round(1)
    table = table.add_suffix(" (%)")
    table.insert(0, "Notes", [len(notes) for notes in estimates.values()])
    return table


def ranking_finding(scores: pd.Series, basis: str) -> str:
    """Say which of the named COnP ``scores``, in percent, are the highest and the lowest."""
    ends = [
        f"{end:.0f}% with {', '.join(scores.index[scores == end])}"
        for end in dict.fromkeys([scores.max(), scores.min()])
    ]
    return f"Against {basis}, COnP {'runs from' if len(ends) > 1 else 'is'} {' to '.join(ends)}."


def note_table(notes: Notes) -> pd.DataFrame:
    """Return the columns of a notes file, and each note's name and distance from it."""
    table = notes.to_dataframe().round(3)
    table["note"] = [note_name(pitch) for pitch in notes.pitch_midi]
    table["cents"] = np.round(100 * (notes.pitch_midi - notes.pitch_midi.round())).astype(int)
    return table
