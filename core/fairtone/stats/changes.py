"""How scores and gaps change from one system to another, with intervals and p-values.

Both systems are scored on the same speakers. Every change is built from contrasts between their
group scores. A contrast's variance is the jackknife's over speakers, in which all that a speaker
brings to both systems cancels, plus the variance of each system's mean over its seeds.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import stdtr, stdtrit

from fairtone.stats.estimates import ALPHA, ROUNDING, Change
from fairtone.stats.metric import Jackknife, seed_covariance

# A change in the gap is tested over every pair of groups.
MAX_GROUPS = 50


@dataclass(frozen=True, eq=False)
class _UpperBound:
    high: float
    p_below_zero: float
    is_exact: bool
    """Whether nothing varied, which leaves an interval with nothing to go on."""


class Contrasts:
    """The scores of the same groups under two systems, and how they vary together.

    With ``pair_seeds``, runs that have the same seed are taken to share their luck.
    """

    def __init__(
        self, before: list[Jackknife], after: list[Jackknife], *, pair_seeds: bool = False
    ) -> None:
        self._groups = groups = len(before)
        self._scores = np.array([sample.score for sample in before + after])
        self._fewest_speakers = min(len(sample.speakers) for sample in before)
        self.can_test = groups <= MAX_GROUPS and all(sample.can_be_tested for sample in before)
        if not self.can_test:
            return
        self._parts = _speaker_parts(before, after)
        blocks = [(0, before + after)] if pair_seeds else [(0, before), (groups, after)]
        for start, samples in blocks:
            if over_seeds := seed_covariance(samples):
                padding = start, 2 * groups - start - len(samples)
                self._parts.append((np.pad(over_seeds[0], padding), over_seeds[1]))

    def weighted_change(self, weights: np.ndarray, candidates: float = 1) -> Change:
        """Return the change in a weighted sum of groups' scores, picked among ``candidates``."""
        before, after = (self._scores.reshape(2, -1) @ weights).tolist()
        if not self.can_test:
            return _untested(before, after)
        rise = np.concatenate([-weights, weights])[None]
        return self._change(before, after, rise, -rise, candidates)

    def gap_change(self) -> Change:
        """The gap has shrunk only if every difference is now below the largest one before."""
        before, after = np.ptp(self._scores.reshape(2, -1), axis=1).tolist()
        if not self.can_test:
            return _untested(before, after)
        first, second = np.eye(2 * self._groups).reshape(2, self._groups, -1)
        is_pair = ~np.eye(self._groups, dtype=bool)
        old, new = ((picks[:, None] - picks)[is_pair] for picks in (first, second))
        widest_old, widest_new = (rows[np.argmax(rows @ self._scores)] for rows in (old, new))
        # Any pair of groups could have come out as the widest.
        return self._change(before, after, new - widest_old, old - widest_new, len(old) / 2)

    def _change(
        self, before: float, after: float, rises: np.ndarray, falls: np.ndarray, candidates: float
    ) -> Change:
        value = _untested(before, after).value
        rise, fall = self._bound(rises, candidates), self._bound(falls, candidates)
        p_value = min(2 * rise.p_below_zero, 2 * fall.p_below_zero, 1.0)
        if rise.is_exact and fall.is_exact:
            return Change(value, p_value=p_value, before=before, after=after)
        return Change(value, -fall.high, rise.high, p_value, before=before, after=after)

    def _bound(self, contrasts: np.ndarray, candidates: float) -> _UpperBound:
        """Bound the largest of ``contrasts`` from above, and test that all are below zero."""
        values = contrasts @ self._scores
        variances = np.array(
            [np.sum(contrasts @ covariance * contrasts, axis=1) for covariance, _ in self._parts]
        ).clip(0)
        part_df = np.array([[df] for _, df in self._parts])
        noise = ROUNDING * np.abs(self._scores).max()
        largest_variance = max(covariance.max() for covariance, _ in self._parts)
        variance = variances.sum(axis=0)
        has_spread = variance > noise**2 + ROUNDING * largest_variance
        with np.errstate(divide="ignore", invalid="ignore"):
            df = variance**2 / np.sum(variances**2 / part_df, axis=0)  # Satterthwaite
            margin = stdtrit(df, 1 - ALPHA / 2 / candidates) * np.sqrt(variance)
            p_values = stdtr(df, values / np.sqrt(variance))
        # If every speaker moves by the same amount, only the sign test is left.
        by_signs = np.where(values < -noise, 0.5**self._fewest_speakers, 1.0)
        return _UpperBound(
            high=float(np.max(values + np.where(has_spread, margin, 0))),
            p_below_zero=candidates * float(np.max(np.where(has_spread, p_values, by_signs))),
            is_exact=not has_spread[np.argmax(values)],
        )


def _untested(before: float, after: float) -> Change:
    is_rounding = abs(after - before) <= ROUNDING * max(abs(before), 0.01)
    return Change(0.0 if is_rounding else after - before, before=before, after=after)


def _speaker_parts(
    before: list[Jackknife], after: list[Jackknife]
) -> list[tuple[np.ndarray, float]]:
    """Return independent parts of the scores' covariance, each with its degrees of freedom."""
    samples = before + after
    _, rows = np.unique(np.concatenate([s.speakers for s in samples]), return_inverse=True)
    columns = np.repeat(np.arange(len(samples)), [len(sample.speakers) for sample in samples])
    influence = sparse.csr_array((np.concatenate([s.influence for s in samples]), (rows, columns)))
    # A speaker of several groups is counted once, with the smallest of them.
    is_counted = np.zeros(influence.shape[0], dtype=bool)
    parts = []
    for group in sorted(range(len(before)), key=lambda group: len(before[group].speakers)):
        members = rows[columns == group]
        if len(members := members[~is_counted[members]]):
            is_counted[members] = True
            own = influence[members]
            df = min(max(before[group].effective_speakers - 1, 1), len(members))
            parts.append(((own.T @ own).toarray(), df))
    return parts
