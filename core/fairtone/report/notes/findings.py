"""A transcription in plain words."""

from collections import Counter

import numpy as np
import pandas as pd
from scipy.special import bdtr

from fairtone.io.notes import Notes
from fairtone.pitch import note_name
from fairtone.stats.estimates import ALPHA
from fairtone.tasks.note_metrics import METRICS, judge, matches, note_scores
from fairtone.wording import counted


def notes_finding(notes: Notes, duration_s: float) -> str:
    if not len(notes):
        return "No sung notes were found in this recording."
    low, high = note_name(notes.pitch_midi.min()), note_name(notes.pitch_midi.max())
    pitches = f"at {low}" if low == high else f"from {low} to {high}"
    return f"{len(notes):,} note{'s' * (len(notes) > 1)} in {duration_s:.1f} s, {pitches}."


def errors_finding(reference: Notes, estimate: Notes) -> str:
    if not len(reference):
        return f"The reference has no notes, and the model found {len(estimate):,}."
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
    how = "are wholly correct" if reference.has_offsets else "have the right onset and pitch"
    correct = f"{counts['correct']} of {len(reference)} reference notes {how}"
    return f"{correct}; {', '.join(errors)}." if errors else f"{correct}."


def offsets_warning(reference: Notes) -> str:
    """Say why there is no COnPOff, or return '' if there is one."""
    if not len(blank_s := reference.onset_s[np.isnan(reference.offset_s)]):
        return ""
    cause = "The reference has no offsets"
    if len(blank_s) < len(reference):
        cause = f"The reference lacks {counted(len(blank_s), 'offset')}, first for the note at "
        cause += f"{blank_s[0]:.2f} s"
    return f"{cause}. So no note's offset is judged, and there is no COnPOff."


def best_frontend_finding(name: str, reference: Notes, estimates: dict[str, Notes]) -> str:
    """Name the estimate with the best COnP, and test its lead by the notes that only one has."""
    scores = {label: note_scores(reference, own)["COnP"] or 0 for label, own in estimates.items()}
    best, *others = sorted(scores, key=lambda label: -scores[label])
    if not scores[best]:
        return f"No front-end gets any note of {name} right."
    if not others:
        return f"{best} scores {scores[best]:.0%} on {name}."
    found = {k: set(matches(reference, own, "COnP")[:, 0]) for k, own in estimates.items()}

    def is_beaten(rival: str) -> bool:
        wins, losses = len(found[best] - found[rival]), len(found[rival] - found[best])
        # McNemar's exact test.
        return 2 * bdtr(losses, wins + losses, 0.5) < ALPHA

    text = f"{best} serves {name} best, with a COnP of {scores[best]:.0%}"
    if not (close := [rival for rival in others if not is_beaten(rival)]):
        return f"{text}, and clearly beats every other front-end on this recording."
    rivals = " or ".join(close) if len(close) <= 2 else f"{len(close)} of the others"
    rivals = "any other" if len(close) == len(others) > 1 else rivals
    return f"{text}, but {counted(len(reference), 'note')} cannot set it apart from {rivals}."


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
