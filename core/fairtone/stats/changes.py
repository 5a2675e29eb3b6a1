"""How the gap, the worst group and the best change from one system to another.

Both systems are scored on the same speakers. Every change is built from contrasts between their
group scores. A contrast's variance is the jackknife's over speakers, in which all that a speaker
brings to both systems cancels, plus the variance of each system's mean over its seeds.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import stdtr, stdtrit

from fairtone.stats.intervals import ROUNDING
from fairtone.stats.records import ALPHA
from fairtone.stats.scoring import Tally


@dataclass(frozen=True)
class Change:
    """A figure under two systems, with a 95% interval and a p-value for the difference."""

    before: float
    after: float
    low: float | None = None
    high: float | None = None
    p_value: float | None = None

    @property
    def change(self) -> float:
        difference = self.after - self.before
        return difference if abs(difference) > ROUNDING * max(abs(self.before), 0.01) else 0.0

    @property
    def is_shown(self) -> bool:
        return self.p_value is not None and self.p_value < ALPHA

    def within(self, reach: float) -> "Change":
        """Cut the interval to the largest change that the scores allow."""
        if self.low is None or self.high is None:
            return self
        return replace(self, low=max(self.low, -reach), high=min(self.high, reach))

    def to_dict(self) -> dict[str, Any]:
        keys = "before", "after", "change", "low", "high", "p_value"
        return {key: getattr(self, key) for key in keys}


@dataclass(frozen=True, eq=False)
class Side:
    """One system on the shared speakers."""

    tallies: list[Tally]
    """One for each group, over all seeds."""
    seed_scores: np.ndarray
    """(seeds, groups)"""


@dataclass(frozen=True, eq=False)
class _Bounds:
    high: float
    p_below_zero: float
    is_exact: bool
    """Whether nothing varied, which leaves an interval with nothing to go on."""


class Contrasts:
    """The group scores of two systems, the first's and then the second's, and how they vary."""

    def __init__(self, first: Side, second: Side) -> None:
        self._groups = groups = len(first.tallies)
        self._scores = np.array([tally.score for tally in first.tallies + second.tallies])
        self._fewest_speakers = min(len(tally.speakers) for tally in first.tallies)
        parts = _speaker_parts(first.tallies, second.tallies) if self._can_test else []
        for start, side in (0, first), (groups, second):
            if (seeds := len(side.seed_scores)) > 1:
                covariance = np.zeros((2 * groups, 2 * groups))
                block = slice(start, start + groups)
                covariance[block, block] = np.cov(side.seed_scores.T) / seeds
                parts.append((covariance, seeds - 1))
        self._parts = parts

    @property
    def _can_test(self) -> bool:
        return self._fewest_speakers > 1

    def group_change(self, group: int) -> Change:
        """The change of a group that was picked for being the first system's worst or best."""
        before, after = self._scores[[group, self._groups + group]].tolist()
        if not self._can_test:
            return Change(before, after)
        picks = np.eye(2 * self._groups)
        rise = picks[[self._groups + group]] - picks[[group]]
        # A group may be last by bad luck, and then it rises by itself. Any group could have been
        # picked, but the luck works one way only, so half their number is the correction.
        candidates = self._groups / 2
        return _change(
            before, after, self._bound(rise, candidates), self._bound(-rise, candidates)
        )

    def gap_change(self) -> Change:
        """The gap has shrunk only if every difference is now below the largest one before."""
        before, after = np.ptp(self._scores.reshape(2, -1), axis=1).tolist()
        if not self._can_test:
            return Change(before, after)
        first, second = np.eye(2 * self._groups).reshape(2, self._groups, -1)
        is_pair = ~np.eye(self._groups, dtype=bool)
        old, new = ((picks[:, None] - picks)[is_pair] for picks in (first, second))
        widest_old, widest_new = (rows[np.argmax(rows @ self._scores)] for rows in (old, new))
        # Any pair of groups could have come out as the widest.
        pairs = len(old) / 2
        rise, fall = self._bound(new - widest_old, pairs), self._bound(old - widest_new, pairs)
        return _change(before, after, rise, fall)

    def _bound(self, contrasts: np.ndarray, candidates: float) -> _Bounds:
        """Bound the largest of ``contrasts`` from above, and test that all are below zero."""
        values = contrasts @ self._scores
        variances = np.array(
            [np.sum(contrasts @ covariance * contrasts, axis=1) for covariance, _ in self._parts]
        ).clip(0)
        freedoms = np.array([[freedom] for _, freedom in self._parts])
        noise = ROUNDING * np.abs(self._scores).max()
        largest_variance = max(covariance.max() for covariance, _ in self._parts)
        variance = variances.sum(axis=0)
        has_spread = variance > noise**2 + ROUNDING * largest_variance
        with np.errstate(divide="ignore", invalid="ignore"):
            freedom = variance**2 / np.sum(variances**2 / freedoms, axis=0)  # Satterthwaite
            margin = stdtrit(freedom, 1 - ALPHA / 2 / candidates) * np.sqrt(variance)
            p_values = stdtr(freedom, values / np.sqrt(variance))
        # If every speaker moves by the same amount, only the sign test is left.
        by_signs = np.where(values < -noise, 0.5**self._fewest_speakers, 1.0)
        return _Bounds(
            high=float(np.max(values + np.where(has_spread, margin, 0))),
            p_below_zero=candidates * float(np.max(np.where(has_spread, p_values, by_signs))),
            is_exact=not has_spread[np.argmax(values)],
        )


def holm(p_values: list[float | None]) -> list[float | None]:
    """Correct p-values for their number, by Holm's step-down method."""
    ranked = sorted((p_value, at) for at, p_value in enumerate(p_values) if p_value is not None)
    corrected, floor = list(p_values), 0.0
    for rank, (p_value, at) in enumerate(ranked):
        corrected[at] = floor = max(floor, min(p_value * (len(ranked) - rank), 1.0))
    return corrected


def _change(before: float, after: float, rise: _Bounds, fall: _Bounds) -> Change:
    p_value = min(2 * rise.p_below_zero, 2 * fall.p_below_zero, 1.0)
    if rise.is_exact and fall.is_exact:
        return Change(before, after, p_value=p_value)
    return Change(before, after, -fall.high, rise.high, p_value)


def _speaker_parts(first: list[Tally], second: list[Tally]) -> list[tuple[np.ndarray, float]]:
    """Return independent parts of the scores' covariance, each with its degrees of freedom."""
    tallies = first + second
    _, seats = np.unique(np.concatenate([t.speakers for t in tallies]), return_inverse=True)
    columns = np.repeat(np.arange(len(tallies)), [len(tally.speakers) for tally in tallies])
    values = np.concatenate([tally.influence for tally in tallies])
    influence = sparse.csr_array((values, (seats, columns)))

    # A speaker of several groups is counted once, with the smallest of them.
    is_counted = np.zeros(influence.shape[0], dtype=bool)
    parts = []
    for group in sorted(range(len(first)), key=lambda group: len(first[group].speakers)):
        members = seats[columns == group]
        if len(members := members[~is_counted[members]]):
            is_counted[members] = True
            rows = influence[members]
            freedom = min(max(first[group].effective_speakers - 1, 1), len(members))
            parts.append(((rows.T @ rows).toarray(), freedom))
    return parts
