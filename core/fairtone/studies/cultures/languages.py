"""The paper's Table 4: errors by language, of the front-end studies and of an existing model."""

from collections.abc import Sequence

import pandas as pd

from fairtone.frontends import LABELS
from fairtone.models.recognition.config import TEXT
from fairtone.report.cultures.standings import ONE_SEED, percent
from fairtone.report.numbers import p_equals
from fairtone.studies.cultures.published import paper
from fairtone.studies.cultures.trained import (
    LANGUAGE,
    TONALITY,
    fewest_seeds,
    group_changes,
    lead_metric,
    standings_of,
)
from fairtone.studies.recognition.benchmarks import Benchmark
from fairtone.studies.recognition.standings import BASELINE, Standings


def recogniser_finding(by_language: Standings, pooled: Standings | None) -> str:
    [(name, one)] = by_language.systems.items()
    best, *_, worst = sorted(one.groups, key=lambda language: one.groups[language].value)
    text = (
        f"{name}'s {by_language.metric} runs from {one.groups[best].value:.1%} in {best} to "
        f"{one.groups[worst].value:.1%} in {worst}."
    )
    if pooled is None:
        return text
    found = pooled.systems[name]
    means = " and ".join(f"{s.value:.1%} in {group} ones" for group, s in found.groups.items())
    test = "" if found.gap_p_value is None else f" ({p_equals(found.gap_p_value)})"
    return f"{text} Over languages, its mean is {means}{test}."


def metrics_for_all(benchmark: Benchmark) -> list[str]:
    """Leave out WER where a script without spaces keeps it from some languages."""
    lead = benchmark.metrics[lead_metric(benchmark)].is_scored.sum()
    return [name for name, found in benchmark.metrics.items() if found.is_scored.sum() >= lead]


def tonality_of(benchmark: Benchmark) -> dict[str, str]:
    clips = benchmark.clips
    return dict(zip(clips[LANGUAGE], clips.get(TONALITY, ()), strict=False))


def language_table(benchmarks: Sequence[Benchmark], other: str, published: bool) -> pd.DataFrame:
    """Table 4: mel against one ``other`` front-end, in each language of each study."""
    rows = []
    for benchmark in benchmarks:
        if benchmark.task != TEXT or not {BASELINE, other} <= set(benchmark.systems):
            continue
        by, metric = LANGUAGE if LANGUAGE in benchmark.groupings else None, lead_metric(benchmark)
        found = standings_of(benchmark, by, metric)
        for group in found.units:
            language = group if by else _only_language(benchmark)
            before, after = (found.systems[name].groups[group] for name in (BASELINE, other))
            changes = group_changes(benchmark, by, metric)[other] if by else {}
            change = changes.get(group, found.systems[other].against_mel)
            row = {
                "Language": language,
                "Study": benchmark.name + " (synthetic)" * benchmark.is_synthetic,
                "Metric": metric,
                "Seeds": fewest_seeds(found, BASELINE, other),
                "Mel (%)": percent(before),
                f"{LABELS[other]} (%)": percent(after),
                "Change (points)": percent(change, "+") if change else None,
                "Change (%)": _relative(before.value, after.value),
            }
            if published and other in (printed := paper().languages.get(language, {})):
                row["Published change (%)"] = _relative(printed[BASELINE], printed[other])
            rows.append(row)
    return pd.DataFrame(rows)


def language_finding(table: pd.DataFrame, other: str) -> str:
    changes = [f"{row['Change (points)']} in {row['Language']}" for _, row in table.iterrows()]
    text = f"From mel to {LABELS[other]}, the error changes by these points: {'; '.join(changes)}."
    return f"{text} {ONE_SEED}" if table["Seeds"].min() == 1 else text


def _only_language(benchmark: Benchmark) -> str:
    languages = set(benchmark.clips.get(LANGUAGE, ())) - {""}
    return languages.pop() if len(languages) == 1 else "not stated"


def _relative(before: float, after: float) -> str | None:
    return f"{100 * (after / before - 1):+z.1f}" if before else None
