"""A group's 95% interval, with the speaker as the unit.

The variance comes from leaving out one speaker at a time (the jackknife). Unlike a percentile
bootstrap, it keeps its coverage with three speakers, and it needs no random numbers.
"""

import math

import numpy as np
from scipy.special import ndtri, stdtrit

from fairtone.stats.estimates import ALPHA, ROUNDING, Estimate
from fairtone.stats.metric import Jackknife, Scale, seed_covariance


def score_with_interval(sample: Jackknife, scale: Scale) -> Estimate:
    """Count the spread over speakers, and over seeds if there are several."""
    ends = _ends(sample, scale) if sample.can_be_tested else ()
    return Estimate(sample.score, *ends)


def _ends(sample: Jackknife, scale: Scale) -> tuple[float, ...]:
    score = sample.score
    parts = [(np.sum(kind.influence**2), kind.degrees_of_freedom) for kind in sample.kinds]
    if over_seeds := seed_covariance([sample]):
        parts.append((over_seeds[0].item(), over_seeds[1]))
    variances, part_df = np.array(parts).T
    variance = float(variances.sum())
    df = variance**2 / np.sum(variances**2 / part_df) if variance else 1  # Satterthwaite
    quantile = float(stdtrit(df, 1 - ALPHA / 2))
    if math.sqrt(variance) <= ROUNDING * abs(score):
        if not scale.has_limits or score > 1:
            return ()
        # Three perfect speakers do not prove a fourth: count each as one trial.
        return _wilson(score, sample.size, float(ndtri(1 - ALPHA / 2)))
    if not scale.has_limits or (scale is Scale.FRACTION and not 0 <= score <= 1):
        margin = quantile * math.sqrt(variance)
        return score - margin, score + margin
    if scale is not Scale.FRACTION:
        # Speakers who agree by chance cannot make a clip or a word worth more than one trial.
        trials = float(sample.weights.sum()) / max(len(sample.seed_scores), 1)
        variance = max(variance, score * (1 - score) / trials)
    if scale is not Scale.ERROR_RATE:
        return _wilson(score, score * (1 - score) / variance, quantile)
    low, high = _poisson(score, variance, quantile)
    # Two speakers may allow anything from no error to ten errors a word, which says nothing.
    return () if low < 0.01 and high > 2 else (low, high)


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
