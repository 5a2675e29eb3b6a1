"""The utility U and the fairness F of every point of a sweep (Gu, Zeng and Wang 2023).

U is the mean score of all clips. For women and men, F is men's score minus women's. For any other
groups it is the worst group's score minus the best's, so it is never above zero.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fairtone.corpus.groups import male_and_female
from fairtone.errors import InputError, suggest
from fairtone.stats.estimates import Change, Estimate
from fairtone.stats.grouping import Grouping
from fairtone.stats.systems import MAX_GROUPS, UNCHANGED
from fairtone.studies.scores import SystemScores, score_runs
from fairtone.studies.tradeoffs.points import SweepPoint
from fairtone.studies.tradeoffs.sweep import Evaluation, Sweep

ScoresBySeed = dict[SweepPoint, dict[int, np.ndarray]]


@dataclass(frozen=True, eq=False)
class PointScores:
    """One point's scores, as means over its seeds, and their changes from the unmitigated point.

    If the unmitigated point has all of this point's seeds, changes are from those runs alone.
    """

    point: SweepPoint
    scores: SystemScores
    by_seed: dict[int, tuple[float, float]]
    """Each seed's own U and F."""
    changes_by_seed: dict[int, tuple[float, float]]

    @property
    def is_baseline(self) -> bool:
        return self.scores.change is None

    @property
    def utility(self) -> Estimate:
        return self.scores.overall

    @property
    def fairness(self) -> Estimate:
        if self.scores.signed_gap and len(self.scores.groups) == 2:
            return self.scores.signed_gap
        return -(self.scores.gap or Estimate(0))

    @property
    def utility_change(self) -> Estimate:
        return self.scores.overall_change or Estimate(0)

    @property
    def fairness_change(self) -> Estimate:
        if (change := self.scores.change) is None:
            return Estimate(0)
        return change.signed_gap if change.signed_gap and len(change.groups) == 2 else -change.gap

    @property
    def group_changes(self) -> dict[str, Change]:
        """The intervals of the worst and the best group allow for their having been picked."""
        if change := self.scores.change:
            return change.groups | {
                change.worst_group: change.worst,
                change.best_group: change.best,
            }
        scores = self.scores.groups.items()
        return {name: Change(0, before=score.value, after=score.value) for name, score in scores}

    @property
    def worst_group(self) -> str:
        """The group that this point serves worst."""
        return min(self.scores.groups, key=lambda name: self.scores.groups[name].value)

    @property
    def effect(self) -> str:
        return self.scores.change.effect if self.scores.change else UNCHANGED

    @property
    def clearly_changes_gap(self) -> bool:
        """F can change clearly while the gap does not, if the groups swap places."""
        return self.scores.change is not None and self.scores.change.gap.is_significant


@dataclass(frozen=True, eq=False)
class Tradeoff:
    """A sweep's points on one set of clips. The unmitigated point comes first."""

    evaluation: Evaluation
    clips: Grouping
    runs: ScoresBySeed
    """Each clip's score, by point and then by seed."""
    lengths: np.ndarray | None = None
    """Each clip's words or characters, if the metric weights the clips by them."""
    left_out_seeds: tuple[int, ...] = ()
    """The seeds that some points lack, and that therefore no point averages."""

    @property
    def weights(self) -> np.ndarray:
        return np.ones(len(self.clips.units)) if self.lengths is None else self.lengths

    @property
    def points(self) -> list[SweepPoint]:
        return list(self.runs)

    @property
    def groups(self) -> list[str]:
        return self.clips.groups.names

    @cached_property
    def genders(self) -> tuple[str, str] | None:
        """The names of the men's and the women's group, or None if the groups are any others."""
        return male_and_female(self.groups) if len(self.groups) == 2 else None

    @cached_property
    def group_rows(self) -> list[np.ndarray]:
        return [np.flatnonzero(self.clips.groups.codes == at) for at in range(len(self.groups))]

    @property
    def speaker_counts(self) -> dict[str, int]:
        counts = (len(np.unique(self.clips.units[rows])) for rows in self.group_rows)
        return dict(zip(self.groups, counts, strict=True))

    @cached_property
    def mean_scores(self) -> np.ndarray:
        """Each clip's score as the mean over seeds, of shape (points, clips)."""
        return np.array([np.mean([*runs.values()], axis=0) for runs in self.runs.values()])

    @cached_property
    def worst_group(self) -> str:
        """The group that the unmitigated model serves worst."""
        return self.groups[self.group_scores(self.mean_scores[0]).argmin()]

    @cached_property
    def results(self) -> dict[str, PointScores]:
        """Each point's scores with their intervals, by the point's name."""
        runs = {point.name: by_seed for point, by_seed in self.runs.items()}
        # Runs with one seed draw the same random numbers, so they share much of their luck.
        scores = score_runs(
            runs, self.clips, self.points[0].name, pair_seeds=True, weights=self.lengths
        )
        return {p.name: PointScores(p, scores[p.name], *self._by_seed(p)) for p in self.points}

    @property
    def baseline(self) -> PointScores:
        return self.results[self.points[0].name]

    def utility_and_fairness(self, scores: np.ndarray) -> np.ndarray:
        """Turn scores of shape (..., clips) into U and F, of shape (..., 2)."""
        utility = np.average(scores, -1, self.weights)
        return np.stack([utility, self.fairness(self.group_scores(scores))], axis=-1)

    def group_scores(self, scores: np.ndarray) -> np.ndarray:
        """Turn scores of shape (..., clips) into those of shape (..., groups)."""
        means = [np.average(scores[..., r], -1, self.weights[r]) for r in self.group_rows]
        return np.stack(means, axis=-1)

    def fairness(self, group_scores: np.ndarray) -> np.ndarray:
        """Turn scores of shape (..., groups) into F."""
        if self.genders is None:
            return -np.ptp(group_scores, axis=-1)
        men, women = map(self.groups.index, self.genders)
        return group_scores[..., men] - group_scores[..., women]

    def objective(self, fairness: np.ndarray, lift: str | None = None) -> np.ndarray:
        """Return min(F, 0), which the paper maximises. To ``lift`` women, F is mirrored."""
        if self.genders and (lift or self.worst_group) == self.genders[1]:
            fairness = -fairness
        return np.minimum(fairness, 0)

    def pareto_front(
        self, lift: str | None = None, *, by_changes: bool = False
    ) -> list[SweepPoint]:
        """Return the points that no other beats in both U and `objective`, from the lowest U."""
        utility, fairness = self.utility_and_fairness(self.mean_scores).T
        if by_changes:
            utility = np.array([one.utility_change.value for one in self.results.values()])
            fairness = fairness[0] + [one.fairness_change.value for one in self.results.values()]
        objective = self.objective(fairness, lift)
        kept: list[int] = []
        for at in np.lexsort((-objective, -utility)):
            if not kept or objective[at] > objective[kept[-1]]:
                kept.append(at)
        return [self.points[at] for at in reversed(kept)]

    def _by_seed(self, point: SweepPoint) -> list[dict[int, tuple[float, float]]]:
        """Return each seed's U and F, and then their changes from the unmitigated point."""
        runs, baseline = self.runs[point], self.runs[self.points[0]]
        is_paired = runs.keys() <= baseline.keys()
        before = np.array([baseline[seed] for seed in runs]) if is_paired else self.mean_scores[0]
        own = self.utility_and_fairness(np.array([*runs.values()]))
        return [
            dict(zip(runs, map(tuple, values.tolist()), strict=True))
            for values in (own, own - self.utility_and_fairness(before))
        ]


def measure_tradeoff(
    sweep: Sweep, evaluation: Evaluation, by: Sequence[str], baseline: str | None = None
) -> Tradeoff:
    """Collect every point's scores on one set of clips, grouped by the columns ``by``.

    ``baseline`` names the unmitigated point to compare with, which is by default the first.
    """
    baselines = {point.name: point for point in sweep.baselines}
    if not baselines:
        raise InputError(
            "No unmitigated run has finished, so there is nothing to compare with. "
            "Wait for one, or train one with method.name = 'erm'."
        )
    # Version 0.1.0 put the attributes that ERM was probed for in its name.
    baseline = baseline and re.sub(r",? ?by \[.*?\]", "", baseline).replace(" ()", "")
    if baseline is not None and baseline not in baselines:
        raise InputError(f"'{baseline}' is no unmitigated point. {suggest(baseline, baselines)}")
    first = baselines[baseline] if baseline else sweep.baselines[0]
    clips, scores = sweep.select(evaluation, by)
    if len(clips.groups.names) > MAX_GROUPS:
        raise InputError(
            f"{', '.join(by)} gives {len(clips.groups.names):,} groups, and at most {MAX_GROUPS} "
            "can be compared. Group by another column."
        )
    runs: ScoresBySeed = {first: {}}
    keys = [(point, seed) for point in sweep.points for seed in point.seeds]
    for (point, seed), own in zip(keys, scores, strict=True):
        if not np.isnan(own).any():
            runs.setdefault(point, {})[seed] = own
    if not runs[first]:
        raise InputError(
            f"{first.name} has no {evaluation.metric} on {evaluation.corpus}. "
            "Choose another corpus or metric."
        )
    runs, left_out = _with_shared_seeds(runs)
    return Tradeoff(evaluation, clips, runs, sweep.weights(evaluation), left_out)


def _with_shared_seeds(runs: ScoresBySeed) -> tuple[ScoresBySeed, tuple[int, ...]]:
    """Keep the seeds that every point has, if there are any, and also return the others.

    Otherwise a lucky single run would be drawn against a mean.
    """
    seeds = [set(by_seed) for point, by_seed in runs.items() if not point.has_no_seed]
    if not (shared := sorted(set.intersection(*seeds))):
        return runs, ()
    kept = {
        point: {seed: own[point.seeds[0] if point.has_no_seed else seed] for seed in shared}
        for point, own in runs.items()
    }
    return kept, tuple(sorted(set.union(*seeds) - set(shared)))
