"""Systems compared pair by pair, on the same speakers."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import reduce

import numpy as np

from fairtone.corpus.groups import male_and_female
from fairtone.errors import InputError
from fairtone.stats.changes import Contrasts
from fairtone.stats.estimates import Change
from fairtone.stats.grouping import Grouping
from fairtone.stats.metric import Metric

# Every pair of systems is compared over every pair of groups.
MAX_GROUPS = 50
LEVELS_DOWN, LIFTS, WIDENS, UNCHANGED = "levels down", "lifts the worst", "widens", "same gap"
# Less than this is printed as 0.0 points.
_NEGLIGIBLE = 0.0005


@dataclass(frozen=True)
class Comparison:
    """What changes from the system ``first`` to the system ``second``."""

    first: str
    second: str
    overall: Change
    groups: dict[str, Change]
    gap: Change
    signed_gap: Change | None
    worst_group: str
    """Under the first system, as `best_group` is."""
    worst: Change
    """Unlike that in `groups`, its interval allows for the group's having been picked."""
    best_group: str
    best: Change
    lower_is_better: bool
    speakers: int
    seeds: tuple[int, int]
    left_out_groups: tuple[str, ...]

    @property
    def effect(self) -> str:
        """A narrower gap is levelling down if the best group loses more than the worst gains."""
        if abs(self.gap.value) < _NEGLIGIBLE:
            return UNCHANGED
        if self.gap.value > 0:
            return WIDENS
        sign = -1 if self.lower_is_better else 1
        return LEVELS_DOWN if -sign * self.best.value > sign * self.worst.value else LIFTS


def compare_pair(
    metric: Metric,
    grouping: Grouping,
    rows_of: Mapping[str, np.ndarray],
    *,
    pair_seeds: bool = False,
) -> Comparison:
    """Compare two systems, given by their names and their rows of one table.

    With ``pair_seeds``, the first system's runs are those with the second's seeds, if it has them
    all, and the luck that such runs share cancels.
    """
    names = grouping.groups.names
    if len(names) > MAX_GROUPS:
        raise InputError(
            f"Systems are compared over at most {MAX_GROUPS} groups, and "
            f"{', '.join(grouping.by)} gives {len(names):,}. Group by another column."
        )
    before, after = (rows[metric.is_scored[rows]] for rows in rows_of.values())
    for name, rows in zip(rows_of, (before, after), strict=True):
        if not np.any(grouping.groups.codes[rows] >= 0):
            raise InputError(f"No clip of {name} has both a group and a score. Fill them in.")
    seeds = (
        np.zeros(len(metric.is_scored), dtype=int) if grouping.seeds is None else grouping.seeds
    )
    if pair_seeds := pair_seeds and set(seeds[after]) <= set(seeds[before]):
        before = before[np.isin(seeds[before], seeds[after])]

    # A cell is one speaker's clips in one group. Only those that every run has are compared.
    cells = grouping.units * (len(names) + 1) + grouping.groups.codes + 1
    runs = [rows[seeds[rows] == seed] for rows in (before, after) for seed in set(seeds[rows])]
    shared = reduce(np.intersect1d, (cells[run] for run in runs))
    before, after = (rows[np.isin(cells[rows], shared)] for rows in (before, after))
    parts = grouping.by_group(before), grouping.by_group(after)
    speakers = np.bincount(shared % (len(names) + 1), minlength=len(names) + 1)[1:]
    # Groups of one speaker would leave nothing to test, so they count only if there are no others.
    fewest = max(grouping.min_speakers, 2 if np.sum(speakers >= 2) >= 2 else 1)
    kept = [
        name
        for name, count in zip(names, speakers, strict=True)
        if count >= fewest and all(metric.has_score(part[name]) for part in parts)
    ]
    if len(kept) < min(2, len(names)):
        raise InputError(
            f"{' and '.join(rows_of)} do not share speakers in two groups, so their gaps cannot "
            "be compared. Score every system and seed on the same clips."
        )

    def contrasts(first: list[np.ndarray], second: list[np.ndarray]) -> Contrasts:
        samples = ([grouping.jackknife(metric, r) for r in side] for side in (first, second))
        return Contrasts(*samples, pair_seeds=pair_seeds)

    by_group = contrasts(*([part[name] for name in kept] for part in parts))
    weights, limit = dict(zip(kept, np.eye(len(kept)), strict=True)), metric.scale.limit
    changes = {name: limit(by_group.weighted_change(weights[name])) for name in kept}
    sign = -1 if metric.lower_is_better else 1
    ranked = sorted(kept, key=lambda name: sign * changes[name].before)
    # A group may be last by bad luck, and then it rises by itself. Any group could have been
    # picked, but the luck works one way only, so half their number is the correction.
    worst, best = (
        limit(by_group.weighted_change(weights[ranked[end]], max(len(kept) / 2, 1)))
        for end in (0, -1)
    )
    signed_gap = None
    if genders := male_and_female(kept):
        signed_gap = limit(by_group.weighted_change(weights[genders[0]] - weights[genders[1]]), 2)
    first, second = rows_of
    return Comparison(
        first=first,
        second=second,
        overall=limit(contrasts([before], [after]).weighted_change(np.ones(1))),
        groups=changes,
        gap=limit(by_group.gap_change()) if len(kept) > 1 else Change(0, before=0, after=0),
        signed_gap=signed_gap,
        worst_group=ranked[0],
        worst=worst,
        best_group=ranked[-1],
        best=best,
        lower_is_better=metric.lower_is_better,
        speakers=len(np.unique(grouping.units[np.concatenate([parts[0][n] for n in kept])])),
        seeds=(len(set(seeds[before])), len(set(seeds[after]))),
        left_out_groups=tuple(name for name in names if name not in kept),
    )
