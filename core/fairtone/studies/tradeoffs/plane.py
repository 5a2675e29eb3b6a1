"""Every point of a sweep on the plane of utility U and fairness F (Gu, Zeng and Wang 2023).

U is the mean score of all clips. For women and men, F is men's score minus women's. For any other
groups it is the worst group's score minus the best's, so it is never above zero.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fairtone.errors import InputError, suggest
from fairtone.stats.changes import Change, Side
from fairtone.stats.clips import Clips, split_rows
from fairtone.stats.records import FEMALE, MALE
from fairtone.stats.scoring import mean_of
from fairtone.stats.systems import MAX_GROUPS
from fairtone.studies.tradeoffs.contrasts import Estimate, WeightedContrasts
from fairtone.studies.tradeoffs.points import Point
from fairtone.studies.tradeoffs.sweep import Basis, Sweep

_WHOLE = np.ones(1)


@dataclass(frozen=True, eq=False)
class Placed:
    """A point, as the mean over its seeds. Changes are from the unmitigated point.

    Where that has all of this point's seeds, they are from its runs with those seeds.
    """

    point: Point
    utility: Estimate
    fairness: Estimate
    utility_change: Estimate
    fairness_change: Estimate
    groups: dict[str, Change]
    seed_figures: dict[int, tuple[float, float]]
    """Each seed's own U and F."""
    seed_changes: dict[int, tuple[float, float]]


@dataclass(frozen=True, eq=False)
class Plane:
    """A sweep on one basis. The unmitigated point comes first."""

    basis: Basis
    clips: Clips
    points: list[Point]
    scores: list[np.ndarray]
    """For each point, (seeds, clips)."""
    seeds: list[list[int]]

    @property
    def groups(self) -> list[str]:
        return self.clips.groups.names

    @cached_property
    def signs(self) -> np.ndarray | None:
        """Each group's weight in the signed F, or None unless the groups are women and men."""
        names = [name.casefold() for name in self.groups]
        signs = np.array([(name in MALE) - (name in FEMALE) for name in names], dtype=float)
        return signs if sorted(signs) == [-1, 1] else None

    @cached_property
    def group_rows(self) -> list[np.ndarray]:
        rows = np.flatnonzero(self.clips.groups.codes >= 0)
        return split_rows(rows, self.clips.groups.codes[rows], len(self.groups))

    @property
    def unit(self) -> str:
        """What the intervals take to be independent."""
        return "speaker" if self.clips.speaker else "clip"

    @property
    def speaker_counts(self) -> dict[str, int]:
        counts = (len(np.unique(self.clips.units[rows])) for rows in self.group_rows)
        return dict(zip(self.groups, counts, strict=True))

    def group_scores(self, scores: np.ndarray) -> np.ndarray:
        """From (..., clips) to (..., groups)."""
        return np.stack([scores[..., rows].mean(axis=-1) for rows in self.group_rows], axis=-1)

    def fairness(self, group_scores: np.ndarray) -> np.ndarray:
        return -np.ptp(group_scores, axis=-1) if self.signs is None else group_scores @ self.signs

    @cached_property
    def mean_scores(self) -> np.ndarray:
        """(points, clips)"""
        return np.array([scores.mean(axis=0) for scores in self.scores])

    @property
    def figures(self) -> tuple[np.ndarray, np.ndarray]:
        """Each point's U, and each point's F."""
        return self.mean_scores.mean(axis=1), self.fairness(self.group_scores(self.mean_scores))

    @cached_property
    def worst_group(self) -> str:
        """The group that the unmitigated model serves worst."""
        return self.groups[int(np.argmin(self.group_scores(self.mean_scores[0])))]

    def merit(self, fairness: np.ndarray, lift: str | None = None) -> np.ndarray:
        """Return min(F, 0), which the paper maximises. To lift women, F is mirrored."""
        if self.signs is None:
            return fairness
        group = self.worst_group if lift is None else lift
        is_female = group.casefold() in FEMALE
        return np.minimum(-fairness if is_female else fairness, 0)

    def front(self, lift: str | None = None, *, by_changes: bool = False) -> list[Point]:
        """Return the points that no other beats in both U and `merit`, from the lowest U up."""
        utility, fairness = self.figures
        if by_changes:
            utility = np.array([p.utility_change.value for p in self.placed.values()])
            fairness = fairness[0] + [p.fairness_change.value for p in self.placed.values()]
        merit = self.merit(fairness, lift)
        kept: list[int] = []
        for at in np.lexsort((-merit, -utility)):
            if not kept or merit[at] > merit[kept[-1]]:
                kept.append(at)
        return [self.points[at] for at in reversed(kept)]

    @cached_property
    def placed(self) -> dict[str, Placed]:
        """By the points' names."""
        return {point.name: self._place(at) for at, point in enumerate(self.points)}

    @property
    def baseline(self) -> Placed:
        return self.placed[self.points[0].name]

    def _side(self, scores: np.ndarray, parts: list[np.ndarray]) -> Side:
        scoring = mean_of(scores.mean(axis=0))
        return Side(
            tallies=[scoring.tally(rows, self.clips.units[rows]) for rows in parts],
            seed_scores=np.stack([scores[:, rows].mean(axis=1) for rows in parts], axis=1),
        )

    def _figures(self, scores: np.ndarray) -> np.ndarray:
        """From (seeds, clips) to each seed's U and F."""
        return np.column_stack([scores.mean(axis=1), self.fairness(self.group_scores(scores))])

    def _place(self, at: int) -> Placed:
        scores, start, seeds = self.scores[at], self.scores[0], self.seeds[at]
        # Runs with one seed draw the same random numbers, so they share much luck.
        if is_paired := set(seeds) <= set(self.seeds[0]):
            start = start[[self.seeds[0].index(seed) for seed in seeds]]
        whole, parts = (
            WeightedContrasts(
                self._side(start, rows), self._side(scores, rows), pairs_seeds=is_paired
            )
            for rows in ([np.arange(scores.shape[1])], self.group_rows)
        )
        if self.signs is None:
            fairness, change = -parts.gap(), -Estimate.of_change(parts.gap_change())
        else:
            fairness, change = parts.level(self.signs), parts.change(self.signs)
        groups = {name: parts.group_change(g).within(1) for g, name in enumerate(self.groups)}
        figures, is_baseline = self._figures(scores), at == 0
        changes = figures - self._figures(start if is_paired else start.mean(0, keepdims=True))
        return Placed(
            point=self.points[at],
            utility=whole.level(_WHOLE).within(0, 1),
            fairness=fairness.within(-1, 1),
            utility_change=Estimate(0) if is_baseline else whole.change(_WHOLE).within(-1, 1),
            fairness_change=Estimate(0) if is_baseline else change.within(-2, 2),
            groups={
                name: Change(change.before, change.before) if is_baseline else change
                for name, change in groups.items()
            },
            seed_figures=dict(zip(seeds, map(tuple, figures.tolist()), strict=True)),
            seed_changes=dict(zip(seeds, map(tuple, changes.tolist()), strict=True)),
        )


def measure_plane(
    sweep: Sweep, basis: Basis, by: Sequence[str], baseline: str | None = None
) -> Plane:
    """``baseline`` names the unmitigated point to start from, if not the first."""
    baselines = {point.name: point for point in sweep.baselines}
    if not baselines:
        raise InputError(
            "No unmitigated run has finished, so there is nothing to compare with. "
            "Wait for one, or train one with method.name = 'erm'."
        )
    if baseline is not None and baseline not in baselines:
        raise InputError(f"'{baseline}' is no unmitigated point. {suggest(baseline, baselines)}")
    start = baselines[baseline] if baseline else sweep.baselines[0]
    clips, scores = sweep.select(basis, by)
    if len(clips.groups.names) > MAX_GROUPS:
        raise InputError(
            f"{', '.join(by)} gives {len(clips.groups.names):,} groups, and at most {MAX_GROUPS} "
            "can be compared. Group by another column."
        )
    found = {}
    for point, rows in zip(sweep.points, sweep.run_rows, strict=True):
        if (is_scored := ~np.isnan(scores[rows]).any(axis=1)).any():
            found[point] = scores[rows[is_scored]], np.array(point.seeds)[is_scored].tolist()
    if start not in found:
        raise InputError(f"{start.name} has no {basis.title}. Choose another corpus or metric.")
    points = sorted(found, key=lambda point: point != start)
    return Plane(basis, clips, points, *([found[p][part] for p in points] for part in (0, 1)))
