"""Systems compared pair by pair, on the same clips."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from fairtone.corpus.groups import male_and_female
from fairtone.errors import InputError
from fairtone.stats.changes import MAX_GROUPS, Contrasts
from fairtone.stats.estimates import Change
from fairtone.stats.grouping import Grouping
from fairtone.stats.metric import Metric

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
    def group_changes(self) -> dict[str, Change]:
        """The intervals of the worst and the best group allow for their having been picked."""
        return self.groups | {self.worst_group: self.worst, self.best_group: self.best}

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
    every_group: bool = False,
) -> Comparison:
    """Compare two systems, given by their names and their scored rows of the same clips.

    With ``pair_seeds``, the first system's runs are those with the second's seeds, if it has them
    all, and the luck that such runs share cancels. A group of one speaker is left out, so that
    the gap of the others can be tested. With ``every_group`` it stays, and the gap has no test.
    """
    names = grouping.groups.names
    if len(names) > MAX_GROUPS and not every_group:
        raise InputError(
            f"Systems are compared over at most {MAX_GROUPS} groups, and "
            f"{', '.join(grouping.by)} gives {len(names):,}. Group by another column."
        )
    before, after = rows_of.values()
    for name, rows in rows_of.items():
        if not np.any(grouping.groups.codes[rows] >= 0):
            raise InputError(f"No clip of {name} has both a group and a score. Fill them in.")
    seeds = (
        np.zeros(len(metric.is_scored), dtype=int) if grouping.seeds is None else grouping.seeds
    )
    if pair_seeds := pair_seeds and set(seeds[after]) <= set(seeds[before]):
        before = before[np.isin(seeds[before], seeds[after])]

    parts = grouping.by_group(before), grouping.by_group(after)
    kept = [name for name in names if all(metric.has_score(part[name]) for part in parts)]
    speakers = {name: len(np.unique(grouping.units[parts[0][name]])) for name in kept}
    has_two_larger = sum(count >= 2 for count in speakers.values()) >= 2
    if not every_group:
        # Groups of one speaker count only if there are no two larger ones.
        fewest = max(grouping.min_speakers, 2 if has_two_larger else 1)
        kept = [name for name in kept if speakers[name] >= fewest]
        if len(kept) < min(2, len(names)):
            raise InputError(
                f"{' and '.join(rows_of)} do not share speakers in two groups, so their gaps "
                "cannot be compared. Score every system and seed on the same clips."
            )

    def contrasts(first: list[np.ndarray], second: list[np.ndarray]) -> Contrasts:
        samples = ([grouping.jackknife(metric, r) for r in side] for side in (first, second))
        return Contrasts(*samples, pair_seeds=pair_seeds)

    by_group = contrasts(*([part[name] for name in kept] for part in parts))
    weights, limit = dict(zip(kept, np.eye(len(kept)), strict=True)), metric.scale.limit

    def group_change(name: str, candidates: float = 1) -> Change:
        if by_group.can_test or not has_two_larger:
            return limit(by_group.weighted_change(weights[name], candidates))
        alone = contrasts([parts[0][name]], [parts[1][name]])
        return limit(alone.weighted_change(np.ones(1), candidates))

    changes = {name: group_change(name) for name in kept}
    sign = -1 if metric.lower_is_better else 1
    ranked = sorted(kept, key=lambda name: sign * changes[name].before)
    # A group may be last by bad luck, and then it rises by itself. Any group could have been
    # picked, but the luck works one way only, so half their number is the correction.
    worst, best = (group_change(ranked[end], max(len(kept) / 2, 1)) for end in (0, -1))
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
