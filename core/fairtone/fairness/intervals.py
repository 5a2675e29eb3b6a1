"""A group's 95% interval, with the speaker as the unit.

The variance comes from leaving out one speaker at a time (the jackknife). Unlike a percentile
bootstrap, it keeps its coverage with three speakers, and it needs no random numbers.
"""

import math

import numpy as np
from scipy.special import ndtri, stdtrit

from fairtone.fairness.records import ALPHA

# A spread this small, relative to the scores, is rounding error.
ROUNDING = 1e-10


def interval(
    totals: np.ndarray, clips: np.ndarray, *, is_fraction: bool, is_binary: bool
) -> tuple[float, float] | None:
    """Return the interval of ``totals.sum() / clips.sum()``, given one entry for each speaker."""
    speakers = len(totals)
    if speakers < 2:
        return None
    score = float(totals.sum() / clips.sum())
    without_each = (totals.sum() - totals) / (clips.sum() - clips)
    variance = float(np.sum((without_each - score) ** 2)) * (speakers - 1) / speakers
    # Kish's effective number of speakers: it falls when a few of them have most of the clips.
    effective_speakers = float(clips.sum() ** 2 / np.sum(clips**2))
    quantile = float(stdtrit(min(speakers - 1, effective_speakers), 1 - ALPHA / 2))
    has_spread = math.sqrt(variance) > ROUNDING * abs(score)

    if not is_fraction:
        margin = quantile * math.sqrt(variance)
        return (score - margin, score + margin) if has_spread else None
    if not has_spread:
        # Three perfect speakers do not prove a fourth: count each as one trial.
        return _wilson(score, speakers, float(ndtri(1 - ALPHA / 2)))
    trials = score * (1 - score) / variance
    if is_binary:
        # Speakers who agree by chance cannot make right-or-wrong clips worth more than one trial.
        trials = min(trials, float(clips.sum()))
    return _wilson(score, trials, quantile)


def _wilson(score: float, trials: float, quantile: float) -> tuple[float, float]:
    """Wilson's interval, which leans away from 0 and 1 as the scores near them do."""
    weight = quantile**2 / (trials + quantile**2)
    centre = score + weight * (0.5 - score)
    margin = math.sqrt(weight * (1 - weight) * score * (1 - score) + weight**2 / 4)
    return min(max(centre - margin, 0.0), score), max(min(centre + margin, 1.0), score)
