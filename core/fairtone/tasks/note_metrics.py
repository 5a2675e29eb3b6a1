"""Scoring notes with mir_eval, by the rules of Molina et al. (2014), and scoring pitch."""

from dataclasses import dataclass

import numpy as np

from fairtone.io.notes import Notes
from fairtone.pitch import PitchTrack, hop_of, midi_to_hz

METRICS = ("COnPOff", "COnP", "COn")
PITCH_METRIC = "RPA"
# An onset further off than this is taken for another note, not an early or a late one.
NEAR_S = 0.15
_RPA_TOLERANCE_SEMITONES = 0.5
# Times that were computed in float32 miss their frame by less than this.
_SAME_TIME_S = 1e-5
_OVERRUN_S = 0.05
_VERDICTS = {"": "correct", "octave": "wrong pitch", "out of tune": "wrong pitch"}
_VERDICTS |= {"early": "early or late", "late": "early or late"}

METRIC_MEANINGS = {
    "COn": "F1 of notes whose onset is within 50 ms of the reference.",
    "COnP": "F1 of notes whose onset is within 50 ms and whose pitch is within 50 cents.",
    "COnPOff": "F1 of notes with the right onset and pitch, whose offset is also within 50 ms "
    "or a fifth of the note's length, whichever is more.",
    "RPA": "Raw pitch accuracy: the share of sung frames whose pitch is within 50 cents.",
}


@dataclass(frozen=True)
class Tolerances:
    onset_s: float = 0.05
    pitch_cents: float = 50.0


USUAL = Tolerances()


@dataclass(frozen=True, eq=False)
class Verdicts:
    """A word for each estimated note, and whether each reference note's onset was missed."""

    estimate: np.ndarray
    is_missed: np.ndarray


def note_scores(
    reference: Notes, estimate: Notes, within: Tolerances = USUAL, with_offsets: bool | None = None
) -> dict[str, float | None]:
    """Return F1 by metric, which is None with no notes at all.

    COnPOff needs every offset of the reference, and a system that gives some: ``with_offsets``.
    """
    scores: dict[str, float | None] = dict.fromkeys(METRICS)
    with_offsets = gives_offsets([estimate]) if with_offsets is None else with_offsets
    matched = dict.fromkeys(("COn", "COnP"), estimate)
    if with_offsets and reference.has_offsets:
        matched["COnPOff"] = estimate[~np.isnan(estimate.offset_s)]
    if total := len(reference) + len(estimate):
        for metric, notes in matched.items():
            scores[metric] = 2 * len(matches(reference, notes, metric, within)) / total
    return scores


def gives_offsets(estimates: list[Notes]) -> bool:
    """A system that finds no note at all has missed the offsets too."""
    return not any(map(len, estimates)) or any(np.isfinite(e.offset_s).any() for e in estimates)


def in_best_octave(reference: Notes, estimate: Notes, within: Tolerances) -> Notes:
    """Move the whole estimate by the octaves that match most notes, and of those the fewest."""
    moved = (estimate.transposed(12 * octaves) for octaves in sorted(range(-4, 5), key=abs))
    return max(moved, key=lambda notes: len(matches(reference, notes, "COnP", within)))


def error_kinds(
    reference: Notes, estimate: Notes, within: Tolerances = USUAL
) -> tuple[np.ndarray, np.ndarray]:
    """Say of each estimated note what costs it COnP, and of each reference note if it is unpaired.

    A note with no such error gets ''. `note_errors.ERROR_MEANINGS` explains the kinds.
    """
    of_estimate = np.full(len(estimate), "extra", dtype=object)
    of_reference = np.full(len(reference), "missed", dtype=object)

    def pair_off(metric: str, within: Tolerances) -> tuple[Notes, np.ndarray]:
        """Match the notes that are still free. Return the references, and their partners' rows."""
        missed = np.flatnonzero(of_reference == "missed")
        extra = np.flatnonzero(of_estimate == "extra")
        rows, columns = matches(reference[missed], estimate[extra], metric, within).T
        of_reference[missed[rows]] = of_estimate[extra[columns]] = ""
        return reference[missed[rows]], extra[columns]

    pair_off("COnP", within)
    paired, rows = pair_off("COn", within)
    off = np.abs(estimate.pitch_midi[rows] - paired.pitch_midi)
    of_estimate[rows] = np.where(is_octaves(off), "octave", "out of tune")
    paired, rows = pair_off("COn", Tolerances(NEAR_S))
    of_estimate[rows] = np.where(estimate.onset_s[rows] < paired.onset_s, "early", "late")

    is_split = np.abs(_pitch_at(reference, estimate.onset_s) - estimate.pitch_midi) <= 1
    of_estimate[(of_estimate == "extra") & is_split] = "split"
    is_run_over = ~np.isnan(_pitch_at(estimate, reference.onset_s))
    of_reference[(of_reference == "missed") & is_run_over] = "merged"
    return of_estimate, of_reference


def is_octaves(semitones: np.ndarray | float) -> np.ndarray:
    """Whether an interval is within a semitone of one or more octaves."""
    return (np.abs(semitones) > 6) & (np.abs((semitones + 6) % 12 - 6) <= 1)


def _pitch_at(notes: Notes, time_s: np.ndarray) -> np.ndarray:
    """Return the pitch of the note that runs over each time, or NaN."""
    latest = np.searchsorted(notes.onset_s, time_s) - 1
    # With no offset labelled, a note lasts until the next one.
    end_s = np.append(np.nan_to_num(notes.offset_s, nan=np.inf), -np.inf)
    pitch_midi = np.append(notes.pitch_midi, np.nan)
    return np.where(end_s[latest] > time_s + _OVERRUN_S, pitch_midi[latest], np.nan)


def judge(reference: Notes, estimate: Notes) -> Verdicts:
    """Call each estimated note correct, wrong offset, wrong pitch, early or late, or extra."""
    of_estimate, of_reference = error_kinds(reference, estimate)
    verdicts = np.array([_VERDICTS.get(kind, "extra") for kind in of_estimate], dtype=object)
    if reference.has_offsets and estimate.has_offsets:
        verdicts[verdicts == "correct"] = "wrong offset"
        verdicts[matches(reference, estimate, "COnPOff")[:, 1]] = "correct"
    return Verdicts(verdicts, of_reference != "")


def pitch_accuracy(reference: PitchTrack, estimate: PitchTrack) -> float | None:
    """Return the share of the reference's voiced frames that are within 50 cents."""
    is_right = is_right_pitch(reference, estimate)
    return float(is_right.mean()) if len(is_right) else None


def is_right_pitch(reference: PitchTrack, estimate: PitchTrack) -> np.ndarray:
    """Judge each voiced frame of the reference. As in mir_eval, a guess counts as a pitch."""
    time_s, estimate = reference.voiced_time_s + _SAME_TIME_S, estimate.with_guesses()
    hop_s = hop_of(estimate.time_s)
    # Before an unvoiced frame there is nothing to interpolate, so the latest frame is held.
    latest = np.searchsorted(estimate.time_s, time_s, "right") - 1
    if estimate.time_s[0] < hop_s - _SAME_TIME_S:
        # No frame was left out before the first, so that one reaches back to the start.
        latest = latest.clip(min=0)
    is_covered = (latest >= 0) & (time_s <= estimate.time_s[-1] + max(hop_s, 2 * _SAME_TIME_S))
    held_midi = np.where(is_covered, estimate.pitch_midi[latest], np.nan)
    estimate_midi = estimate.at(reference.voiced_time_s)
    estimate_midi = np.where(np.isnan(estimate_midi), held_midi, estimate_midi)
    return np.abs(estimate_midi - reference.voiced_midi) < _RPA_TOLERANCE_SEMITONES


def matches(
    reference: Notes, estimate: Notes, metric: str, within: Tolerances = USUAL
) -> np.ndarray:
    """Return matched pairs of (reference row, estimate row).

    mir_eval compares every note with every other, which an hour of notes cannot afford. No match
    spans a stretch without onsets, so the notes go to it in pieces that end at such stretches.
    """
    onset_s = np.sort(np.concatenate([reference.onset_s, estimate.onset_s]))
    cuts_s = onset_s[1:][np.diff(onset_s) > 2 * within.onset_s][200::200]
    pieces = [np.searchsorted(cuts_s, notes.onset_s, "right") for notes in (reference, estimate)]
    pairs = []
    for piece in np.intersect1d(pieces[0], pieces[1]):
        rows, columns = (np.flatnonzero(numbers == piece) for numbers in pieces)
        matched = _match_piece(reference[rows], estimate[columns], metric, within)
        pairs += [(rows[row], columns[column]) for row, column in matched]
    return np.array(pairs, dtype=int).reshape(-1, 2)


def _match_piece(
    reference: Notes, estimate: Notes, metric: str, within: Tolerances
) -> list[tuple[int, int]]:
    # It takes a second to load, which reading stored scores should not cost.
    from mir_eval import transcription

    reference_s = np.column_stack([reference.onset_s, reference.end_s])
    estimate_s = np.column_stack([estimate.onset_s, estimate.end_s])
    if metric == "COn":
        return transcription.match_note_onsets(reference_s, estimate_s, within.onset_s)
    return transcription.match_notes(
        reference_s,
        midi_to_hz(reference.pitch_midi),
        estimate_s,
        midi_to_hz(estimate.pitch_midi),
        onset_tolerance=within.onset_s,
        pitch_tolerance=within.pitch_cents,
        offset_ratio=0.2 if metric == "COnPOff" else None,
    )
