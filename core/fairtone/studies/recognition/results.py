"""A benchmark's scores by group: each front-end's gap, and what changes against mel."""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
import pandas as pd

from fairtone.errors import InputError, suggest
from fairtone.io.tables import column_key
from fairtone.stats.estimates import holm
from fairtone.stats.grouping import read_grouping
from fairtone.stats.metric import Metric, Scale, mean_of
from fairtone.studies.recognition.catalogue import POOLS, Benchmark
from fairtone.studies.scores import ALL_CLIPS, Scores, SystemScores, score_systems
from fairtone.tasks.base import column_or_blank
from fairtone.tasks.text import ITEM

# Fewer voices than this are no sample of anyone, so results are given for those voices alone.
_MIN_SPEAKERS = 10


@dataclass(frozen=True, eq=False)
class BenchmarkScores:
    """P-values against mel are Holm-corrected for the number of front-ends. Intervals are not."""

    benchmark: Benchmark
    by: str | None
    metric: str
    unit: str
    """What is taken as independent: a speaker, clip, text, syllable, or a pool's member."""
    speakers: int
    systems: Scores

    @property
    def lower_is_better(self) -> bool:
        return self.benchmark.metrics[self.metric].lower_is_better

    @property
    def group_sizes(self) -> dict[str, int]:
        """The number of units in each group that has a score."""
        groups = next(iter(self.systems.values())).gaps.groups
        return {name: group.size for name, group in groups.items() if group.score is not None}

    @property
    def fewest_seeds(self) -> int:
        return min(scores.seeds for scores in self.systems.values())


# A benchmark is its own key, so a page that keeps its benchmarks computes each result once.
@lru_cache(maxsize=128)
def score_benchmark(
    benchmark: Benchmark, by: str | None = None, metric: str | None = None
) -> BenchmarkScores:
    """Score each system of a benchmark by group, and compare it with mel.

    Parameters
    ----------
    benchmark
        One of `benchmarks`.
    by
        One of its ``groupings``, or None to keep all clips together. In a grouping that pools
        languages, collections or cities, each of those counts once, whatever its size.
    metric
        One of its ``metrics``; the lead metric by default.
    """
    by = by and _find(by, benchmark.groupings, f"{benchmark.name} cannot be grouped by")
    metrics = list(benchmark.metrics)
    metric = _find(metric, metrics, f"{benchmark.name} has no metric") if metric else metrics[0]
    clips, scorer = benchmark.clips, benchmark.metrics[metric]
    speakers = len(set(column_or_blank(clips, "speaker").fillna("")) - {""})
    unit, units = _units(clips, speakers)
    table = clips[["System", "Seed"]].assign(group=clips[by] if by else ALL_CLIPS, unit=units)
    if by in POOLS and POOLS[by] in clips:
        members = table.assign(unit=clips[POOLS[by]]).fillna("")
        if len(members := members[scorer.is_scored & (members != "").all(axis=1)]):
            unit, (scorer, table) = POOLS[by], _pooled(scorer, members)

    grouping = read_grouping(table, "group", "unit", "Seed")
    scores = _with_holm(score_systems(scorer, grouping, table["System"].to_numpy()))
    systems = {name: scores[name] for name in benchmark.systems}
    return BenchmarkScores(benchmark, by, metric, unit, speakers, systems)


def disparate_impact(scores: SystemScores) -> float | None:
    """Return the worst group's score over the best's. An error rate is first taken from 1.

    This is the mel-bias paper's ratio. The audit's is the lowest score over the highest.
    """
    values = np.array([score.value for score in scores.groups.values()])
    values = 1 - values if scores.gaps.lower_is_better else values
    return float(max(values.min(), 0) / values.max()) if scores.gap and values.max() > 0 else None


def _find(typed: str, choices: list[str], refusal: str) -> str:
    for choice in choices:
        if column_key(choice) == column_key(typed):
            return choice
    raise InputError(f"{refusal} '{typed}'. {suggest(typed, choices) if choices else ''}".strip())


def _units(clips: pd.DataFrame, speakers: int) -> tuple[str, pd.Series]:
    """Return what is taken as independent, and the name of each row's own."""
    clip_names = clips["corpus"] + "/" + clips["audio"]
    if speakers >= _MIN_SPEAKERS:
        return "speaker", clips["speaker"].mask(clips["speaker"].fillna("") == "", clip_names)
    if ITEM in clips:
        items = clips["corpus"] + "/" + clips[ITEM].astype(str)
        return "syllable" if "tones" in clips else "text", items
    return "clip", clip_names


def _pooled(metric: Metric, table: pd.DataFrame) -> tuple[Metric, pd.DataFrame]:
    """Give each language, collection or city one row a run, with the score of all its clips."""
    cells = table.groupby(list(table.columns)).groups
    cells = {cell: rows for cell, rows in cells.items() if metric.has_score(rows.to_numpy())}
    scores = np.array([metric.score(rows.to_numpy()) for rows in cells.values()])
    means = mean_of(scores, lower_is_better=metric.lower_is_better)
    # Error rates can exceed 1, so their mean is no fraction.
    scale = Scale.OTHER if metric.lower_is_better else Scale.FRACTION
    return replace(means, scale=scale), pd.DataFrame(list(cells), columns=table.columns)


def _with_holm(scores: Scores) -> Scores:
    changes = {name: one.change for name, one in scores.items() if one.change}
    overall = holm([change.overall.p_value for change in changes.values()])
    gaps = holm([change.gap.p_value for change in changes.values()])
    for (name, change), overall_p, gap_p in zip(changes.items(), overall, gaps, strict=True):
        corrected = replace(
            change,
            overall=replace(change.overall, p_value=overall_p),
            gap=replace(change.gap, p_value=gap_p),
        )
        scores[name] = replace(scores[name], change=corrected)
    return scores
