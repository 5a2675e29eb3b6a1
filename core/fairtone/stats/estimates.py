"""A figure with its 95% interval and p-value. ``None`` means that one cannot be computed."""

from dataclasses import dataclass, replace
from typing import Any, Self

ALPHA = 0.05
# A spread this small, relative to the scores, is rounding error.
ROUNDING = 1e-10


@dataclass(frozen=True)
class Estimate:
    """A score or a difference. A difference's ``p_value`` tests whether it is zero."""

    value: float
    low: float | None = None
    high: float | None = None
    p_value: float | None = None

    @property
    def is_significant(self) -> bool:
        return self.p_value is not None and self.p_value < ALPHA

    def __neg__(self) -> "Estimate":
        if self.low is None or self.high is None:
            return Estimate(-self.value, p_value=self.p_value)
        return Estimate(-self.value, -self.high, -self.low, self.p_value)

    def scaled(self, factor: float) -> "Estimate":
        """Multiply by a positive constant."""
        low, high = (None if end is None else factor * end for end in (self.low, self.high))
        return Estimate(factor * self.value, low, high, self.p_value)

    def within(self, lowest: float, highest: float) -> Self:
        """Cut the interval to the values that the figure can take."""
        if self.low is None or self.high is None:
            return self
        return replace(self, low=max(self.low, lowest), high=min(self.high, highest))


@dataclass(frozen=True, kw_only=True)
class Change(Estimate):
    """The difference in a figure from one system to another."""

    before: float
    after: float

    def to_dict(self) -> dict[str, Any]:
        return {
            "before": self.before,
            "after": self.after,
            "change": self.value,
            "low": self.low,
            "high": self.high,
            "p_value": self.p_value,
        }


def holm(p_values: list[float | None]) -> list[float | None]:
    """Correct p-values for their number, by Holm's step-down method."""
    ranked = sorted((p_value, at) for at, p_value in enumerate(p_values) if p_value is not None)
    corrected, floor = list(p_values), 0.0
    for rank, (p_value, at) in enumerate(ranked):
        corrected[at] = floor = max(floor, min(p_value * (len(ranked) - rank), 1.0))
    return corrected
