"""The paper's Figure 3: how much of mel's gap each front-end closes, against what it costs."""

from dataclasses import dataclass

from fairtone.stats.estimates import Estimate
from fairtone.stats.systems import LEVELS_DOWN
from fairtone.studies.scores import MEL, Scores, SystemScores


@dataclass(frozen=True)
class CostPoint:
    frontend: str
    cost: float
    """As a multiple of mel's."""
    gap: float
    reduction: Estimate
    worst_group: str
    worst: Estimate
    levels_down: bool


def cost_points(scores: Scores, costs: dict[str, float]) -> list[CostPoint]:
    """Return mel and then the other front-ends, or nothing if mel has no gap to reduce."""
    if MEL not in scores or not scores[MEL].gaps.gap:
        return []
    return [
        CostPoint(
            frontend=name,
            cost=cost,
            gap=one.gap.value,
            reduction=gap_reduction(one) or Estimate(0),
            worst_group=worst,
            worst=one.groups[worst],
            levels_down=one.change is not None and one.change.effect == LEVELS_DOWN,
        )
        for name, cost in costs.items()
        if (one := scores.get(name)) and one.gap and (worst := one.gaps.worst_group)
    ]


def gap_reduction(scores: SystemScores) -> Estimate | None:
    """Return the share of mel's gap that is gone. The interval takes mel's gap as known."""
    if (change := scores.gap_change) is None or not change.before:
        return None
    value, low, high = (
        None if part is None else -part / change.before
        for part in (change.value, change.high, change.low)
    )
    return Estimate(value or 0, low, high, change.p_value)
