"""The one table of scores, and its two computations: gaps within rows, and changes between them.

A row is one clip under one system, seed and condition. A change always runs from a baseline to a
candidate, and all its figures come from the clips that both hold.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce

import numpy as np
import pandas as pd

from fairtone.errors import InputError
from fairtone.stats.estimates import Change, holm
from fairtone.stats.gaps import MetricGaps, measure_gaps
from fairtone.stats.grouping import Grouping, split_rows
from fairtone.stats.metric import Jackknife, Metric
from fairtone.stats.systems import Comparison, compare_pair

SYSTEM, CONDITION = "audited_system", "audited_condition"


@dataclass(frozen=True, eq=False)
class SideBySide:
    """Systems or conditions by name, on the clips that all of them hold."""

    gaps: dict[str, MetricGaps]
    changes: list[Comparison]
    clips: int
    left_out_clips: int
    """How many clips some of them scored, and others did not."""
    seeds: dict[str, int]

    @property
    def first(self) -> MetricGaps:
        return next(iter(self.gaps.values()))

    def renamed(self, title: Callable[[str], str]) -> "SideBySide":
        changes = [replace(c, first=title(c.first), second=title(c.second)) for c in self.changes]
        gaps = {title(name): gaps for name, gaps in self.gaps.items()}
        seeds = {title(name): count for name, count in self.seeds.items()}
        return replace(self, gaps=gaps, changes=changes, seeds=seeds)

    @cached_property
    def by_candidate(self) -> dict[str, Comparison]:
        """The changes by their candidates' names, where all are from one baseline."""
        return {change.second: change for change in self.changes}

    @property
    def overall_changes(self) -> dict[str, Change]:
        return {name: change.overall for name, change in self.by_candidate.items()}

    @property
    def gap_changes(self) -> dict[str, Change]:
        """Empty if there is only one group."""
        return {name: one.gap for name, one in self.by_candidate.items() if len(one.groups) > 1}


@dataclass(frozen=True, eq=False)
class ScoreTable:
    """``metric`` and ``grouping`` have an entry for each row of ``frame``."""

    frame: pd.DataFrame
    metric: Metric
    grouping: Grouping

    @cached_property
    def clips(self) -> np.ndarray:
        assert self.grouping.clips is not None
        return self.grouping.clips

    @cached_property
    def systems(self) -> dict[str, np.ndarray]:
        """The rows of each system, in the order in which the systems come."""
        codes, names = pd.factorize(self.frame[SYSTEM])
        return dict(zip(names, split_rows(np.arange(len(codes)), codes, len(names)), strict=True))

    def rows(self, system: str, condition: str) -> np.ndarray:
        is_selected = (self.frame[SYSTEM] == system) & (self.frame[CONDITION] == condition)
        return np.flatnonzero(is_selected)

    def gaps(self, rows: np.ndarray) -> MetricGaps:
        return measure_gaps(self.metric, self.grouping, rows)

    def shared(self, selections: Iterable[np.ndarray]) -> list[np.ndarray]:
        """Keep the rows of those clips that every seed of every selection has scored."""
        scored = [rows[self.metric.is_scored[rows]] for rows in selections]
        runs = [run for rows in scored for run in self.runs(rows)]
        clips = reduce(np.intersect1d, (self.clips[run] for run in runs))
        return [rows[np.isin(self.clips[rows], clips)] for rows in scored]

    def jackknives(self, selections: Iterable[np.ndarray]) -> list[Jackknife]:
        """Score each selection on the clips that they share."""
        return [self.grouping.jackknife(self.metric, rows) for rows in self.shared(selections)]

    def compare(
        self,
        selections: Mapping[str, np.ndarray],
        pairs: Sequence[tuple[str, str]],
        *,
        pair_seeds: bool = False,
        every_group: bool = False,
        corrected: bool = True,
    ) -> SideBySide:
        """Compare each pair of a baseline and a candidate, with Holm's correction over pairs.

        `compare_pair` explains ``pair_seeds`` and ``every_group``.
        """
        shared = dict(zip(selections, self.shared(selections.values()), strict=True))
        clips = len(np.unique(self.clips[next(iter(shared.values()))]))
        if not clips:
            raise InputError(
                f"No clip has a score from each of {', '.join(selections)}. Score every system "
                "and seed on the same clips, and name the clips in a column called 'clip'."
            )
        options = {"pair_seeds": pair_seeds, "every_group": every_group}
        changes = [
            compare_pair(self.metric, self.grouping, {n: shared[n] for n in pair}, **options)
            for pair in pairs
        ]
        every_row = np.concatenate(list(selections.values()))
        scored_clips = np.unique(self.clips[every_row[self.metric.is_scored[every_row]]])
        return SideBySide(
            gaps={name: self.gaps(rows) for name, rows in shared.items()},
            changes=_corrected(changes) if corrected else changes,
            clips=clips,
            left_out_clips=len(scored_clips) - clips,
            seeds={name: len(self.runs(rows)) for name, rows in shared.items()},
        )

    def against(self, baseline: str, **options: bool) -> SideBySide:
        """Compare every system over every group with the baseline, if that is among them."""
        others = [name for name in self.systems if name != baseline]
        pairs = [(baseline, name) for name in others] if baseline in self.systems else []
        return self.compare(self.systems, pairs, every_group=True, **options)

    def runs(self, rows: np.ndarray) -> list[np.ndarray]:
        """Divide rows by their seeds."""
        seeds = self.grouping.seeds
        if seeds is None or not len(rows):
            return [rows]
        return [rows[seeds[rows] == seed] for seed in np.unique(seeds[rows])]


def _corrected(pairs: list[Comparison]) -> list[Comparison]:
    for figure in "overall", "gap", "worst", "best":
        changes = [getattr(pair, figure) for pair in pairs]
        p_values = holm([change.p_value for change in changes])
        pairs = [
            replace(pair, **{figure: replace(change, p_value=p_value)})
            for pair, change, p_value in zip(pairs, changes, p_values, strict=True)
        ]
    return pairs
