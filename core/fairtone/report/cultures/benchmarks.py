"""Benchmarks of trained models: their titles, their findings and their JSON."""

from typing import Any

from fairtone.errors import caveats_json
from fairtone.report.blocks import Part
from fairtone.report.numbers import estimate_json
from fairtone.report.studies import finding_within_groups, scores_parts, system_json
from fairtone.studies.benchmark import Benchmark, BenchmarkScores
from fairtone.studies.scores import Scores, disparate_impact


def title(benchmark: Benchmark) -> str:
    text = benchmark.title or f"{benchmark.name} on {', '.join(benchmark.corpora)}"
    return f"{text} (synthetic)" if benchmark.is_synthetic else text


def menu_title(benchmark: Benchmark) -> str:
    """Return a title that tells the stored studies from the user's own."""
    text = f"{'Stored' if benchmark.is_bundled else 'Yours'}: {title(benchmark)}"
    return f"{text}, matched" if benchmark.is_matched else text


def benchmark_parts(scores: BenchmarkScores) -> list[Part]:
    if scores.study.has_comparable_groups or not scores.by:
        return scores_parts(scores)
    return scores_parts(scores, finding_within_groups(scores), with_gaps=False)


def benchmark_json(scores: Scores) -> dict[str, Any]:
    """Return what ``fairtone benchmark --json`` prints for one benchmark."""
    return {
        "by": scores.by or None,
        "metric": scores.metric,
        "lower_is_better": scores.first.lower_is_better,
        "unit": scores.unit,
        "units": scores.group_sizes,
        "systems": {name: _system_json(scores, name) for name in scores.gaps},
        "notes": [caveat.text for caveat in scores.caveats],
        "caveats": caveats_json(scores.caveats),
    }


def _system_json(scores: Scores, name: str) -> dict[str, Any]:
    gaps, change = scores.gaps[name], scores.compared.by_candidate.get(name)
    gap_change, reduction = scores.compared.gap_changes.get(name), scores.gap_reductions.get(name)
    group_changes = change.groups if change and scores.by else {}
    return system_json(scores, name) | {
        "seeds": scores.compared.seeds[name],
        "worst_group": None if gaps.gap is None else gaps.worst_group,
        "gap": estimate_json(gaps.gap_estimate),
        "gap_p_value": gaps.p_value,
        "ratio": disparate_impact(gaps),
        "against_mel_p_value": change.overall.p_value if change else None,
        "groups_against_mel": {group: estimate_json(one) for group, one in group_changes.items()},
        "gap_against_mel_p_value": gap_change.p_value if gap_change else None,
        "gap_reduction": reduction.value if reduction else None,
    }
