"""Intervals for U and F, and for their changes, over speakers and seeds."""

from dataclasses import dataclass, replace

import numpy as np

from fairtone.stats.changes import Change, Contrasts, Side


@dataclass(frozen=True)
class Estimate:
    """A figure with its 95% interval, which one speaker in a group cannot give."""

    value: float
    low: float | None = None
    high: float | None = None

    @classmethod
    def of_change(cls, change: Change) -> "Estimate":
        return cls(change.change, change.low, change.high)

    @property
    def excludes_zero(self) -> bool:
        return self.low is not None and self.high is not None and self.low * self.high > 0

    def __neg__(self) -> "Estimate":
        if self.low is None or self.high is None:
            return Estimate(-self.value)
        return Estimate(-self.value, -self.high, -self.low)

    def within(self, lowest: float, highest: float) -> "Estimate":
        if self.low is None or self.high is None:
            return self
        return Estimate(self.value, max(self.low, lowest), min(self.high, highest))


class WeightedContrasts(Contrasts):
    """Adds weighted sums of the group scores, as U and the signed F are."""

    def __init__(self, first: Side, second: Side, *, pairs_seeds: bool = False) -> None:
        """If it ``pairs_seeds``, both list the same ones, and the luck that they share cancels."""
        if not pairs_seeds or (seeds := len(first.seed_scores)) == 1:
            super().__init__(first, second)
            return
        super().__init__(*(replace(s, seed_scores=s.seed_scores[:1]) for s in (first, second)))
        both = np.hstack([first.seed_scores, second.seed_scores])
        self._parts.append((np.cov(both.T) / seeds, seeds - 1))

    def level(self, weights: np.ndarray) -> Estimate:
        """Return the sum under the second system."""
        return self._estimate(np.concatenate([0 * weights, weights]))

    def change(self, weights: np.ndarray) -> Estimate:
        return self._estimate(np.concatenate([-weights, weights]))

    def gap(self) -> Estimate:
        """Return the second system's best group minus its worst. Any pair could be the widest."""
        picks = np.eye(2 * self._groups)[self._groups :]
        pairs = (picks[:, None] - picks)[~np.eye(self._groups, dtype=bool)]
        values = pairs @ self._scores
        if not self._can_test:
            return Estimate(float(values.max()))
        rise = self._bound(pairs, len(pairs) / 2)
        fall = self._bound(-pairs[[values.argmax()]], len(pairs) / 2)
        if rise.is_exact:
            return Estimate(float(values.max()))
        return Estimate(float(values.max()), max(-fall.high, 0), rise.high)

    def _estimate(self, contrast: np.ndarray) -> Estimate:
        value = float(contrast @ self._scores)
        if not self._can_test or (bound := self._bound(contrast[None], 1)).is_exact:
            return Estimate(value)
        return Estimate(value, 2 * value - bound.high, bound.high)
