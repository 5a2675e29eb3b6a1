"""The paper's Figure 3: how much of mel's gap each front-end closes, against what it costs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import pandas as pd

from fairtone.frontends import LABELS
from fairtone.report.cultures.standings import percent
from fairtone.studies.cultures.trained import (
    confounds_of,
    fewest_seeds,
    has_gaps,
    lead_metric,
    standings_of,
    title_of,
)
from fairtone.studies.probes.abx import Task
from fairtone.studies.probes.estimates import FrontendScores, Scores
from fairtone.studies.probes.stored import StoredProbes
from fairtone.studies.recognition.benchmarks import Benchmark
from fairtone.studies.recognition.standings import BASELINE
from fairtone.studies.tradeoffs.contrasts import Estimate
from fairtone.tasks.text import TONE_ERROR


@dataclass(frozen=True, eq=False)
class WithinGap:
    """One gap within one corpus, under each front-end."""

    scores: Scores
    metric: str
    confounds: str
    notes: tuple[str, ...]
    lower_is_better: bool = False
    has_one_seed: bool = False


@dataclass(frozen=True)
class Point:
    frontend: str
    cost: float
    """As a multiple of mel's."""
    gap: float
    reduction: Estimate
    """The share of mel's gap that is gone. Its interval takes mel's gap as known."""
    worst_group: str
    worst: Estimate
    levels_down: bool
    """Whether the gap is smaller though the worst group's score is no better than with mel."""


def probe_gaps(stored: StoredProbes) -> dict[str, WithinGap]:
    """Return the gaps that need no training, by title."""
    gaps = {}
    for name, corpus in stored.corpora.items():
        if (run := corpus.run(Task("tone"), matched=False)) and run.speakers > 1:
            notes = "Intervals are over syllables, and hold for these voices alone.", corpus.source
            gaps[f"Tone ABX between voices, on {name}"] = WithinGap(
                run.over_syllables(), "ABX", corpus.confounds, notes
            )
    gaps["Quarter-tone ABX between registers, on synthetic tones"] = WithinGap(
        stored.interval_test(matched=False).scores()["Quarter tone"],
        "ABX",
        "These are steady synthetic tones, and say nothing about any tradition.",
        ("Intervals are over trials.",),
    )
    return gaps


def trained_gaps(benchmarks: Sequence[Benchmark]) -> dict[str, Callable[[], WithinGap]]:
    """Return a way to compute each gap within a study whose banks are those that were timed."""
    return {
        f"{metric} by {by}. {title_of(benchmark)}": partial(_trained_gap, benchmark, by, metric)
        for benchmark in benchmarks
        if has_gaps(benchmark) and not benchmark.is_matched
        if BASELINE in benchmark.systems and len(benchmark.systems) > 1
        for by in benchmark.groupings
        for metric in benchmark.metrics
        if metric in (lead_metric(benchmark), TONE_ERROR)
    }


def points(found: WithinGap, costs: dict[str, float]) -> list[Point]:
    """Return mel and then the others, or nothing if mel has no gap to reduce."""
    if BASELINE not in found.scores or not (mel_gap := found.scores[BASELINE].gap):
        return []
    sign = -1 if found.lower_is_better else 1
    mel_worst = min(sign * score.value for score in found.scores[BASELINE].groups.values())
    result = []
    for name in filter(found.scores.__contains__, costs):
        scores = found.scores[name]
        if scores.gap is None:
            continue
        group, worst = min(scores.groups.items(), key=lambda item: sign * item[1].value)
        reduction, change = Estimate(1 - scores.gap / mel_gap), scores.gap_against_mel
        if change and change.low is not None and change.high is not None:
            reduction = Estimate(reduction.value, -change.high / mel_gap, -change.low / mel_gap)
        levels_down = scores.gap < mel_gap and sign * worst.value <= mel_worst
        result.append(Point(name, costs[name], scores.gap, reduction, group, worst, levels_down))
    return result


def cost_finding(found: list[Point]) -> str:
    mel, *others = found
    start = f"Mel's gap is {100 * mel.gap:.1f} points."
    shown = [p for p in others if p.reduction.value > 0 and p.reduction.excludes_zero]
    if not (gains := [point for point in shown if not point.levels_down]):
        return f"{start} No front-end is shown to narrow it by serving the worst group better."
    best = max(gains, key=lambda point: point.reduction.value)
    cheapest = min(gains, key=lambda point: point.cost)
    text = f"{start} {LABELS[best.frontend]} closes the most, {_gain(best)}."
    if cheapest is not best:
        text += f" {LABELS[cheapest.frontend]} is the cheapest that narrows it: {_gain(cheapest)}."
    return text


def cost_table(found: list[Point], metric: str) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Front-end": LABELS[point.frontend],
            "Cost (× mel)": round(point.cost, 2),
            "Gap (points)": round(100 * point.gap, 1),
            "Gap reduction (%)": None
            if point.frontend == BASELINE
            else percent(point.reduction, "+"),
            "Worst group": point.worst_group,
            f"Its {metric} (%)": percent(point.worst),
        }
        for point in found
    )


def _trained_gap(benchmark: Benchmark, by: str, metric: str) -> WithinGap:
    found = standings_of(benchmark, by, metric)
    scores = {
        name: FrontendScores(
            one.overall,
            one.groups,
            one.gap.value if one.gap else None,
            one.against_mel,
            one.gap_against_mel,
        )
        for name, one in found.systems.items()
    }
    confounds, has_one_seed = confounds_of(benchmark), fewest_seeds(found) == 1
    return WithinGap(scores, metric, confounds, found.notes, found.lower_is_better, has_one_seed)


def _gain(point: Point) -> str:
    return f"{point.reduction.value:.0%} at {point.cost:.2f} times mel's cost"
