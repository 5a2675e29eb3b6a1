"""How a gap came to narrow: by lifting the worst group, or by levelling down the best."""

from dataclasses import dataclass

from fairtone.studies.tradeoffs.plane import Placed

LEVELS_DOWN, LIFTS, WIDENS, UNCHANGED = "levels down", "lifts the worst", "widens", "same gap"
# Less than this is printed as 0.0 points.
_NEGLIGIBLE = 0.0005


@dataclass(frozen=True)
class Effect:
    """The worst and the best group are those of the unmitigated model."""

    kind: str
    worst: str
    best: str


def effect(placed: Placed) -> Effect:
    """Call it levelling down if the best group loses more than the worst gains."""
    worst, *_, best = sorted(placed.groups, key=lambda name: placed.groups[name].before)
    gain, loss = placed.groups[worst].change, -placed.groups[best].change
    before = placed.groups[best].before - placed.groups[worst].before
    after = [change.after for change in placed.groups.values()]
    # A gap may also change sides, and end up wider than it was.
    narrowing = before - (max(after) - min(after))
    if abs(narrowing) < _NEGLIGIBLE:
        return Effect(UNCHANGED, worst, best)
    if narrowing < 0:
        return Effect(WIDENS, worst, best)
    return Effect(LEVELS_DOWN if loss > gain else LIFTS, worst, best)
