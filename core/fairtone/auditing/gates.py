"""Gates: limits on the gap and the ratio, for a continuous-integration job to enforce."""

from dataclasses import dataclass

from fairtone.errors import InputError
from fairtone.stats.gaps import MetricGaps

MAX_GAP, MIN_RATIO = "--max-gap", "--min-ratio"
# 0.8 - 0.7 is a hair over 0.1 in floating point, and must pass a limit of 0.1.
_ROUNDING = 1e-9


@dataclass(frozen=True)
class Gate:
    """One limit on one metric, or on one of several systems, which ``name`` names."""

    flag: str
    limit: float
    name: str
    found: MetricGaps

    def __post_init__(self) -> None:
        if self.flag == MAX_GAP and self.found.is_fraction:
            check_fraction_gap(self.limit)

    @property
    def unscored_groups(self) -> list[str]:
        return [name for name, group in self.found.groups.items() if group.score is None]

    @property
    def value(self) -> float | None:
        """A group with no score at all may be the one that the system fails, so it gives None."""
        if self.unscored_groups:
            return None
        return self.found.gap if self.flag == MAX_GAP else self.found.ratio

    @property
    def has_passed(self) -> bool:
        if self.value is None:
            return False
        excess = self.value - self.limit if self.flag == MAX_GAP else self.limit - self.value
        return excess <= _ROUNDING


def check_fraction_gap(limit: float | None) -> None:
    if limit is not None and limit >= 1:
        raise InputError(
            f"--max-gap {limit:g} looks like points, but these gaps are fractions. "
            f"Write --max-gap {limit / 100:g} for {limit:g} points."
        )
