"""The paper's Figure 3 in words and as a table, and the gaps that it can be drawn for."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import pandas as pd

from fairtone.frontends import LABELS
from fairtone.report.cultures.findings import (
    ONE_SEED,
    confounds,
    menu_title,
    notes,
    unlearned_warning,
)
from fairtone.report.estimates import percent, points
from fairtone.studies.cultures.fairness_cost import CostPoint
from fairtone.studies.probes.abx import AbxTask
from fairtone.studies.probes.stored import StoredProbes
from fairtone.studies.recognition.catalogue import Benchmark
from fairtone.studies.recognition.results import score_benchmark
from fairtone.studies.scores import MEL, Scores
from fairtone.tasks.error_rates import TONE_ERROR


@dataclass(frozen=True, eq=False)
class DescribedGap:
    """One gap within one corpus under each front-end, with what a reader should know of it."""

    scores: Scores
    metric: str
    confounds: str
    notes: Sequence[str]
    has_one_seed: bool = False
    warning: str = ""


def probe_gaps(stored: StoredProbes) -> dict[str, DescribedGap]:
    """Return the gaps that need no training, by title."""
    gaps = {}
    for name, corpus in stored.corpora.items():
        if (run := corpus.run(AbxTask("tone"), matched=False)) and run.speakers > 1:
            gaps[f"Tone ABX between voices, on {name}"] = DescribedGap(
                run.over_syllables(),
                "ABX",
                corpus.confounds,
                ["Intervals are over syllables, and hold for these voices alone.", corpus.source],
            )
    gaps["Quarter-tone ABX between registers, on synthetic tones"] = DescribedGap(
        stored.interval_test(matched=False).scores["Quarter tone"],
        "ABX",
        "These are steady synthetic tones, and say nothing about any tradition.",
        ["Intervals are over trials."],
    )
    return gaps


def trained_gaps(benchmarks: Sequence[Benchmark]) -> dict[str, Callable[[], DescribedGap]]:
    """Return, by title, a function that measures each gap of each study.

    Matched banks are left out, since costs were measured on the banks as the paper sets them.
    """
    return {
        f"{metric} by {by}. {menu_title(benchmark)}": partial(_trained_gap, benchmark, by, metric)
        for benchmark in benchmarks
        if benchmark.has_comparable_groups and not benchmark.is_matched
        if MEL in benchmark.systems and len(benchmark.systems) > 1
        for by in benchmark.groupings
        for metric in benchmark.metrics
        if metric in (benchmark.lead_metric, TONE_ERROR)
    }


def cost_finding(found: list[CostPoint], *, has_one_seed: bool = False) -> str:
    mel, *others = found
    sentences, gap = [], f"mel's gap of {percent(mel.gap)} points"
    narrower = [p for p in others if p.reduction.value > 0 and p.reduction.is_significant]
    if gains := [point for point in narrower if not point.levels_down]:
        best = max(gains, key=lambda point: point.reduction.value)
        sentences.append(
            f"{LABELS[best.frontend]} closes the most of {gap}. It closes {_gain(best)}."
        )
        if (cheapest := min(gains, key=lambda point: point.cost)) is not best:
            name = LABELS[cheapest.frontend]
            sentences.append(f"{name} is the cheapest that narrows it: {_gain(cheapest)}.")
    else:
        sentences.append(f"No front-end clearly narrows {gap} by serving the worst group better.")
    return " ".join([*sentences, ONE_SEED] if has_one_seed else sentences)


def cost_table(found: list[CostPoint], metric: str) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Front-end": LABELS[point.frontend],
            "Cost (× mel)": round(point.cost, 2),
            "Gap (points)": round(100 * point.gap, 1),
            "Gap reduction (%)": None if point.frontend == MEL else points(point.reduction),
            "Worst group": point.worst_group,
            f"Its {metric} (%)": percent(point.worst),
        }
        for point in found
    )


def _trained_gap(benchmark: Benchmark, by: str, metric: str) -> DescribedGap:
    found = score_benchmark(benchmark, by, metric)
    return DescribedGap(
        found.systems,
        metric,
        confounds(benchmark),
        list(notes(found)),
        has_one_seed=found.fewest_seeds == 1,
        warning=unlearned_warning(found),
    )


def _gain(point: CostPoint) -> str:
    return f"{point.reduction.value:.0%} at {point.cost:.2f} times mel's cost"
