"""The paper's Table 4: errors by language, of the front-end studies and of an existing model."""

from collections.abc import Sequence

import pandas as pd

from fairtone.frontends import LABELS
from fairtone.report.cultures.findings import ONE_SEED, marked_if_synthetic
from fairtone.report.estimates import percent, points
from fairtone.report.numbers import p_equals
from fairtone.studies.cultures.published import paper
from fairtone.studies.recognition.catalogue import LANGUAGE, Benchmark
from fairtone.studies.recognition.results import BenchmarkScores, score_benchmark
from fairtone.studies.scores import MEL
from fairtone.tasks.base import TEXT


def recogniser_finding(by_language: BenchmarkScores, by_tonality: BenchmarkScores | None) -> str:
    [(name, scores)] = by_language.systems.items()
    groups = scores.groups
    best, *_, worst = sorted(groups, key=lambda language: groups[language].value)
    text = (
        f"{name}'s {by_language.metric} runs from {groups[best].value:.1%} in {best} to "
        f"{groups[worst].value:.1%} in {worst}."
    )
    if by_tonality is None:
        return text
    pooled = by_tonality.systems[name]
    means = " and ".join(f"{s.value:.1%} in {group} ones" for group, s in pooled.groups.items())
    test = "" if pooled.gaps.p_value is None else f" ({p_equals(pooled.gaps.p_value)})"
    return f"{text} Over languages, its mean is {means}{test}."


def language_table(benchmarks: Sequence[Benchmark], other: str, published: bool) -> pd.DataFrame:
    """Compare mel with one ``other`` front-end, in each language of each speech study."""
    rows = []
    for benchmark in benchmarks:
        if benchmark.task != TEXT or not {MEL, other} <= set(benchmark.systems):
            continue
        by = LANGUAGE if LANGUAGE in benchmark.groupings else None
        found = score_benchmark(benchmark, by, benchmark.lead_metric)
        before, after = found.systems[MEL], found.systems[other]
        for group, change in after.change.groups.items() if after.change else ():
            language = group if by else _only_language(benchmark)
            row = {
                "Language": language,
                "Study": marked_if_synthetic(benchmark.title or benchmark.name, benchmark),
                "Metric": found.metric,
                "Seeds": min(before.seeds, after.seeds),
                "Mel (%)": percent(before.groups[group]),
                f"{LABELS[other]} (%)": percent(after.groups[group]),
                "Change (points)": points(change),
                "Change (%)": _relative_change(change.before, change.after),
            }
            if published and other in (printed := paper().languages.get(language, {})):
                row["Published change (%)"] = _relative_change(printed[MEL], printed[other])
            rows.append(row)
    return pd.DataFrame(rows)


def language_finding(table: pd.DataFrame, other: str) -> str:
    changes = [f"{row['Change (points)']} in {row['Language']}" for _, row in table.iterrows()]
    text = f"From mel to {LABELS[other]}, the error changes by these points: {'; '.join(changes)}."
    return f"{text} {ONE_SEED}" if table["Seeds"].min() == 1 else text


def published_language_table() -> pd.DataFrame:
    table = pd.DataFrame.from_dict(paper().languages, orient="index")
    table["change"] = (100 * (table["leaf"] / table["mel"] - 1)).round(1)
    table.columns = ["Tones", "Error with mel (%)", "Error with LEAF (%)", "Change (%)"]
    return table.reset_index(names="Language")


def _only_language(benchmark: Benchmark) -> str:
    languages = set(benchmark.clips.get(LANGUAGE, ())) - {""}
    return languages.pop() if len(languages) == 1 else "not stated"


def _relative_change(before: float, after: float) -> str | None:
    return points(after / before - 1) if before else None
