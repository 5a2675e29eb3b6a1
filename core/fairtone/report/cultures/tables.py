"""A recognition benchmark as tables and as JSON."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from fairtone.frontends import LABELS
from fairtone.report.cultures.findings import label, marked_if_synthetic, notes, unlearned_warning
from fairtone.report.estimates import estimate_json, percent, points
from fairtone.report.numbers import MISSING, format_p
from fairtone.studies.cultures.fairness_cost import gap_reduction
from fairtone.studies.cultures.published import Domain
from fairtone.studies.recognition.catalogue import COLLECTION, Benchmark
from fairtone.studies.recognition.results import BenchmarkScores, disparate_impact, score_benchmark
from fairtone.studies.scores import SystemScores

GAP_KEY = (
    "The gap is the best group's lead over the worst, in points. Disparate impact is the worst "
    "group's score over the best's, after an error rate is taken from 100%, so it differs from "
    "an audit's ratio."
)


def system_table(found: BenchmarkScores) -> pd.DataFrame:
    rows = []
    for name, one in found.systems.items():
        row = {"System": label(name), "Seeds": one.seeds, found.metric: percent(one.overall)}
        if change := one.overall_change:
            row |= {"Against mel": points(change), "Corrected p": format_p(change.p_value)}
        rows.append(row)
    return pd.DataFrame(rows).fillna("")


def gap_table(found: BenchmarkScores) -> pd.DataFrame:
    rows = []
    for name, one in found.systems.items():
        if one.gap is None:
            continue
        impact, reduction = disparate_impact(one), gap_reduction(one)
        row = {
            "System": label(name),
            "Worst group": f"{one.gaps.worst_group}, {percent(one.gaps.worst_score or 0)}",
            "Gap": percent(one.gap),
            "p": format_p(one.gap.p_value),
            "Disparate impact": MISSING if impact is None else f"{impact:.2f}",
        }
        if change := one.gap_change:
            row["Gap against mel"] = points(change)
            row["Reduction"] = MISSING if reduction is None else f"{reduction.value:z.0%}"
            row["Corrected p"] = format_p(change.p_value)
        rows.append(row)
    return pd.DataFrame(rows).fillna("")


def group_table(found: BenchmarkScores) -> pd.DataFrame:
    cells = {
        label(name): {group: percent(score) for group, score in one.groups.items()}
        for name, one in found.systems.items()
    }
    return _longer_side_down(cells, found.by)


def group_change_table(found: BenchmarkScores) -> pd.DataFrame:
    """Return each front-end's paired difference from mel within each group."""
    cells = {
        label(name): {group: points(change) for group, change in one.change.groups.items()}
        for name, one in found.systems.items()
        if one.change
    }
    return _longer_side_down(cells, found.by)


def overview_table(benchmarks: Sequence[Benchmark]) -> pd.DataFrame:
    """Table 2: a row a front-end, and a column for each corpus or, in music, each collection."""
    columns = {}
    for benchmark in benchmarks:
        by = COLLECTION if COLLECTION in benchmark.groupings else None
        found = score_benchmark(benchmark, by, benchmark.lead_metric)
        for group in found.group_sizes:
            study = benchmark.title or benchmark.name
            name = f"{study}, {group}" if by else study
            columns[f"{marked_if_synthetic(name, benchmark)}: {found.metric} (%)"] = {
                LABELS[system]: percent(one.groups[group]) for system, one in found.systems.items()
            }
    table = pd.DataFrame(columns)
    frontends = [name for name in LABELS.values() if name in table.index]
    return table.reindex(frontends).reset_index(names="Front-end")


def published_table(domain: Domain) -> pd.DataFrame:
    rows = [
        {
            domain.metric: LABELS[name],
            **groups,
            "Gap (points)": domain.gap(name),
            "Gap reduction (%)": 100 * domain.gap_reduction(name),
        }
        for name, groups in domain.scores.items()
    ]
    return pd.DataFrame(rows).round(1)


def benchmark_json(found: BenchmarkScores) -> dict[str, Any]:
    """Return what ``fairtone benchmark --json`` prints for one benchmark."""
    return {
        "by": found.by,
        "metric": found.metric,
        "lower_is_better": found.lower_is_better,
        "unit": found.unit,
        "units": found.group_sizes,
        "systems": {name: _system_json(one, found.by) for name, one in found.systems.items()},
        "notes": list(filter(None, [unlearned_warning(found), *notes(found)])),
    }


def _system_json(scores: SystemScores, by: str | None) -> dict[str, Any]:
    change, gap_change, reduction = scores.change, scores.gap_change, gap_reduction(scores)
    group_changes = change.groups if change and by else {}
    return {
        "seeds": scores.seeds,
        "overall": estimate_json(scores.overall),
        "groups": {name: estimate_json(score) for name, score in scores.groups.items()},
        "worst_group": scores.gaps.worst_group if scores.gap else None,
        "gap": estimate_json(scores.gap),
        "gap_p_value": scores.gaps.p_value,
        "ratio": disparate_impact(scores),
        "against_mel": estimate_json(scores.overall_change),
        "against_mel_p_value": change.overall.p_value if change else None,
        "groups_against_mel": {name: estimate_json(one) for name, one in group_changes.items()},
        "gap_against_mel": estimate_json(gap_change),
        "gap_against_mel_p_value": gap_change.p_value if gap_change else None,
        "gap_reduction": reduction.value if reduction else None,
    }


def _longer_side_down(cells: dict[str, dict[str, str]], by: str | None) -> pd.DataFrame:
    table = pd.DataFrame(cells)
    if len(table) > len(table.columns):
        return table.rename_axis(by).reset_index(allow_duplicates=True)
    return table.T.rename_axis("System").reset_index(allow_duplicates=True)
