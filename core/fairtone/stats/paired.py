"""What a change to the audio or to the model does to the scores of the same clips."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.special import stdtr, stdtrit

from fairtone.stats.estimates import ALPHA, ROUNDING, Estimate
from fairtone.stats.metric import Jackknife


def paired_change(pairs: Sequence[tuple[Jackknife, Jackknife]], tried: int = 1) -> Estimate:
    """Return the second score minus the first, summed over ``pairs`` and paired by speaker.

    Both scores of a pair are of the same clips. The interval and the p-value allow for the number
    of changes that were ``tried`` (Bonferroni), and agree with each other.
    """
    value = sum(after.score - before.score for before, after in pairs)
    value = 0.0 if abs(value) < ROUNDING else value
    if not all(before.can_be_tested for before, _ in pairs):
        return Estimate(value)
    _, speakers = np.unique(np.concatenate([b.speakers for b, _ in pairs]), return_inverse=True)
    influence = np.concatenate([after.influence - before.influence for before, after in pairs])
    # If every clip changes alike, that counts as no surer than if one of them had not changed.
    least_error = abs(value) / sum(before.clips for before, _ in pairs)
    error = max(math.sqrt(np.sum(np.bincount(speakers, influence) ** 2)), least_error)
    if error < ROUNDING:
        return Estimate(0.0, 0.0, 0.0, 1.0)
    df = min(before.degrees_of_freedom for before, _ in pairs)
    margin = float(stdtrit(df, 1 - ALPHA / 2 / tried)) * error
    p_value = min(2 * tried * float(stdtr(df, -abs(value) / error)), 1.0)
    return Estimate(value, value - margin, value + margin, p_value)
