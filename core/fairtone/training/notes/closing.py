"""When the timbre changes inside a note, to imitate diphthongs and final consonants."""

import numpy as np
from scipy.special import expit

from fairtone.io.notes import Notes

_MIN_NOTE_S = 0.2
_CLOSED_SHARE = 0.5
# The mouth opens again for the next note if that comes this soon.
_JOIN_S = 0.12


def closing_curve(notes: Notes, time_s: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Return how far the timbre has changed at each time, from 0 to 1."""
    curve = np.zeros(len(time_s))
    next_onsets_s = np.append(notes.onset_s[1:], np.inf)
    for onset_s, offset_s, next_s in zip(
        notes.onset_s, notes.offset_s, next_onsets_s, strict=True
    ):
        if offset_s - onset_s > _MIN_NOTE_S and rng.random() < _CLOSED_SHARE:
            closing_s = onset_s + rng.uniform(0.3, 0.85) * (offset_s - onset_s)
            opening_s = min(next_s, offset_s + _JOIN_S) - 0.01
            closed = expit((time_s - closing_s) / rng.uniform(0.008, 0.04))
            curve += np.maximum(closed - expit((time_s - opening_s) / 0.006), 0)
    return np.minimum(curve, 1).astype(np.float32)
