"""Every study's systems, measured as an audit measures them and compared with one baseline."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from fairtone.corpus.groups import Labels
from fairtone.stats.estimates import Change, Estimate
from fairtone.stats.gaps import MetricGaps, measure_gaps
from fairtone.stats.grouping import Grouping
from fairtone.stats.metric import Metric, Scale, mean_of
from fairtone.stats.systems import MAX_GROUPS, Comparison, compare_pair

MEL = "mel"
"""The baseline of every study of front-ends."""
ALL_CLIPS = "all"
"""The name of the only group, where clips are not grouped."""


@dataclass(frozen=True, eq=False)
class SystemScores:
    """One system's scores, as means over its seeds. Intervals cover speakers and seeds."""

    gaps: MetricGaps
    seeds: int
    change: Comparison | None
    """The change from the baseline. It is None for the baseline, and if there is no baseline."""

    @property
    def overall(self) -> Estimate:
        gaps = self.gaps
        return Estimate(gaps.overall or 0, gaps.overall_low, gaps.overall_high).within(0, np.inf)

    @property
    def groups(self) -> dict[str, Estimate]:
        """The groups that have a score."""
        return {
            name: Estimate(group.score, group.low, group.high).within(0, np.inf)
            for name, group in self.gaps.groups.items()
            if group.score is not None
        }

    @property
    def gap(self) -> Estimate | None:
        """The best group's lead over the worst, or None if there is only one group."""
        gaps = self.gaps
        if gaps.gap is None:
            return None
        return Estimate(gaps.gap, gaps.gap_low, gaps.gap_high, gaps.p_value)

    @property
    def signed_gap(self) -> Estimate | None:
        """Men's score minus women's."""
        gaps = self.gaps
        if gaps.signed_gap is None:
            return None
        return Estimate(gaps.signed_gap, gaps.signed_gap_low, gaps.signed_gap_high)

    @property
    def overall_change(self) -> Change | None:
        return self.change.overall if self.change else None

    @property
    def gap_change(self) -> Change | None:
        return self.change.gap if self.change and self.gap else None


Scores = dict[str, SystemScores]
"""By the name of the system."""


def score_systems(
    metric: Metric,
    grouping: Grouping,
    systems: np.ndarray,
    baseline: str = MEL,
    *,
    pair_seeds: bool = False,
) -> Scores:
    """Measure each system of a table by group, and compare it with the baseline.

    Parameters
    ----------
    metric, grouping
        The scores of a table with a row for each system, seed and clip, and whose each row is.
    systems
        The name of each row's system. The result lists them in the order in which they come.
    baseline
        The system to compare the others with. If it is not among them, nothing is compared.
    pair_seeds
        Whether to compare each system with those runs of the baseline that have its own seeds.
    """
    seeds = np.zeros(len(systems)) if grouping.seeds is None else grouping.seeds
    rows_of = {name: np.flatnonzero(systems == name) for name in pd.unique(systems)}
    scores = {}
    for name, rows in rows_of.items():
        gaps, change = measure_gaps(metric, grouping, rows), None
        if name != baseline and baseline in rows_of:
            before = rows_of[baseline]
            if pair_seeds and set(seeds[rows]) <= set(seeds[before]):
                before = before[np.isin(seeds[before], seeds[rows])]
            change = _compare(metric, grouping, {baseline: before, name: rows}, gaps, pair_seeds)
        scores[name] = SystemScores(gaps, len(set(seeds[rows])), change)
    return scores


def score_runs(
    runs: Mapping[str, Mapping[int, np.ndarray]],
    clips: Grouping,
    baseline: str = MEL,
    *,
    pair_seeds: bool = False,
    weights: np.ndarray | None = None,
) -> Scores:
    """Call `score_systems` on runs that scored the same ``clips``.

    ``runs`` holds an array of one score a clip, by the system's name and then by seed. With
    ``weights``, the scores are one minus an error rate, and a clip counts by its length.
    """
    keys = [(system, seed) for system, by_seed in runs.items() for seed in by_seed]
    count = len(clips.units)
    clips = clips.paired_by(np.arange(count))
    grouping = replace(
        clips,
        groups=Labels(np.tile(clips.groups.codes, len(keys)), clips.groups.names),
        speakers=Labels(np.tile(clips.speakers.codes, len(keys)), clips.speakers.names),
        seeds=np.repeat([seed for _, seed in keys], count),
    )
    metric = mean_of(np.concatenate([runs[system][seed] for system, seed in keys]))
    if weights is not None:
        tiled = np.tile(weights, len(keys))
        metric = replace(metric, totals=metric.totals * tiled, weights=tiled, scale=Scale.OTHER)
    systems = np.repeat(np.array([system for system, _ in keys], dtype=object), count)
    return score_systems(metric, grouping, systems, baseline, pair_seeds=pair_seeds)


def ungrouped(grouping: Grouping) -> Grouping:
    """Put every row in one group, and keep its speaker."""
    return replace(grouping, groups=Labels(np.zeros_like(grouping.groups.codes), [ALL_CLIPS]))


def _compare(
    metric: Metric,
    grouping: Grouping,
    rows_of: dict[str, np.ndarray],
    after: MetricGaps,
    pair_seeds: bool,
) -> Comparison:
    """Compare two systems over all the groups that a study shows.

    `compare_pair` leaves out the groups that it cannot test. Its gap would then be another gap
    than the one shown, so the changes over all groups are given instead, with no interval.
    """
    groups = [name for name, group in after.groups.items() if group.score is not None]
    can_compare = len(groups) > 1 and len(grouping.groups.names) <= MAX_GROUPS
    compared = grouping if can_compare else ungrouped(grouping)
    found = compare_pair(metric, compared, rows_of, pair_seeds=pair_seeds)
    if list(found.groups) == groups:
        return found
    before = measure_gaps(metric, grouping, rows_of[found.first])
    changes = {
        name: found.groups.get(name)
        or _untested(before.groups[name].score, after.groups[name].score)
        for name in groups
    }
    worst, best = before.worst_group or groups[0], before.best_group or groups[0]
    return replace(
        found,
        groups=changes,
        gap=_untested(before.gap, after.gap),
        worst_group=worst,
        worst=changes[worst],
        best_group=best,
        best=changes[best],
    )


def _untested(before: float | None, after: float | None) -> Change:
    before, after = before or 0, after or 0
    return Change(after - before, before=before, after=after)
