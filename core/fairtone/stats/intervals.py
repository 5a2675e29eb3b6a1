"""A group's 95% interval, with the speaker as the unit.

The variance comes from leaving out one speaker at a time (the jackknife). Unlike a percentile
bootstrap, it keeps its coverage with three speakers, and it needs no random numbers.
"""

import math

import numpy as np
from scipy.special import ndtri, stdtrit

from fairtone.stats.records import ALPHA
from fairtone.stats.scoring import Scale, Tally

# A spread this small, relative to the scores, is rounding error.
ROUNDING = 1e-10


def interval(tally: Tally, scale: Scale) -> tuple[float, float] | None:
    score, speakers = tally.score, len(tally.speakers)
    if speakers < 2:
        return None
    variance = float(np.sum(tally.influence**2))
    quantile = float(stdtrit(min(speakers - 1, tally.effective_speakers), 1 - ALPHA / 2))

    if math.sqrt(variance) <= ROUNDING * abs(score):
        if scale is Scale.OTHER or score > 1:
            return None
        # Three perfect speakers do not prove a fourth: count each as one trial.
        return _wilson(score, speakers, float(ndtri(1 - ALPHA / 2)))
    if scale is Scale.OTHER:
        margin = quantile * math.sqrt(variance)
        return score - margin, score + margin
    if scale is not Scale.FRACTION:
        # Speakers who agree by chance cannot make a clip or a word worth more than one trial.
        variance = max(variance, score * (1 - score) / float(tally.sizes.sum()))
    if scale is Scale.ERROR_RATE:
        return _poisson(score, variance, quantile)
    return _wilson(score, score * (1 - score) / variance, quantile)


def _wilson(score: float, trials: float, quantile: float) -> tuple[float, float]:
    """Wilson's interval, which leans away from 0 and 1 as the scores near them do."""
    weight = quantile**2 / (trials + quantile**2)
    centre = score + weight * (0.5 - score)
    margin = math.sqrt(weight * (1 - weight) * score * (1 - score) + weight**2 / 4)
    return min(max(centre - margin, 0.0), score), max(min(centre + margin, 1.0), score)


def _poisson(rate: float, variance: float, quantile: float) -> tuple[float, float]:
    """Wilson's idea for a rate with no ceiling: the variance grows in step with the true rate."""
    lean = quantile**2 * variance / rate / 2
    margin = math.sqrt(lean**2 + quantile**2 * variance)
    return max(rate + lean - margin, 0.0), rate + lean + margin
