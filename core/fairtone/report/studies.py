"""Front-ends against mel in words, tables and JSON, alike for benchmarks and probes."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import pandas as pd

from fairtone.report import systems
from fairtone.report.blocks import Caption, NamedTable, Part
from fairtone.report.dots import mark_level
from fairtone.report.numbers import METRICS_IN_WORDS, estimate_json, format_ratio, percent
from fairtone.report.style import spelt_out
from fairtone.stats.estimates import Estimate
from fairtone.studies.scores import MEL, Scores, disparate_impact, label
from fairtone.wording import plural

GAP_KEY = (
    "The gap is the best group's lead over the worst. Any reduction is the part of mel's gap "
    "that is closed. Disparate impact is the worst group's score over the best's, after an error "
    "rate is taken from 100%, so it differs from an audit's ratio."
)


def scores_parts(scores: Scores, text: str = "", *, with_gaps: bool = True) -> list[Part]:
    """Show front-ends against mel. ``text`` stands in for the finding."""
    compared = scores.compared.renamed(label)
    plot = systems.systems_plot(compared, scores.metric)
    if scores.metric == "ABX":
        draw = plot.draw
        plot = replace(plot, draw=lambda: mark_level(draw(), 50, "chance"))
    parts: list[Part] = [
        text or finding(scores),
        plot,
        NamedTable(systems.systems_table(compared), "systems"),
        Caption(f"Each system's {scores.metric}. {systems.changes_key(compared, scores.unit)}"),
        *groups_parts(scores),
    ]
    if with_gaps and len(scores.group_sizes) > 1:
        parts += [NamedTable(gaps_table(scores), "gaps"), Caption(GAP_KEY)]
    return parts


def groups_parts(scores: Scores) -> list[Part]:
    sizes = {"size": plural(scores.unit).capitalize()}
    return systems.groups_parts(scores.compared.renamed(label), scores.metric, scores.by, sizes)


def gaps_table(scores: Scores) -> pd.DataFrame:
    """Give the paper's ratio in place of an audit's, and the paper's reduction."""
    table = systems.gap_changes_table(scores.compared.renamed(label))
    impacts = {label(n): format_ratio(disparate_impact(gaps)) for n, gaps in scores.gaps.items()}
    reductions = {label(n): f"{share.value:z.0%}" for n, share in scores.gap_reductions.items()}
    columns = {"Reduction": reductions, "Disparate impact": impacts}
    return systems.with_columns(table.drop(columns=systems.RATIO), columns)


def best_system(scores: Scores) -> str:
    pick = min if scores.first.lower_is_better else max
    return pick(scores.gaps, key=lambda name: scores.gaps[name].overall_estimate.value)


def finding(scores: Scores, subject: str = "") -> str:
    """Say which front-ends differ from mel by more than chance, and which change its gap."""
    compared, first, best = scores.compared, scores.first, best_system(scores)
    shown = {name: f"{gaps.overall:.1%}" for name, gaps in scores.gaps.items()}
    metric = METRICS_IN_WORDS.get(scores.metric, scores.metric)
    subject = _capitalised(f"{subject}: {metric}" if subject else metric)
    text = f"{subject} is {shown.get(MEL)} with mel"
    if not compared.changes:
        text = f"{subject} is {', '.join(f'{shown[n]} with {label(n)}' for n in shown)}"
    elif best != MEL:
        tied = " and ".join(spelt_out(name) for name in shown if shown[name] == shown[best])
        doubt = "" if compared.overall_changes[best].is_significant else ", which could be chance"
        text += f", and at best {shown[best]} with {tied}{doubt}"
    sentences = [
        f"{text}.",
        clear_changes(compared.overall_changes, scores.metric, _words(scores)),
    ]
    if first.gap and first.best_group:
        sentences += [
            f"{label(scores.baseline)}'s gap by {scores.by} is {percent(first.gap)} points: "
            f"{first.worst_score:.1%} for {first.worst_group}, and "
            f"{first.groups[first.best_group].score:.1%} for {first.best_group}.",
            clear_changes(compared.gap_changes, "the gap", ("narrower", "wider")),
        ]
    return " ".join(filter(None, sentences))


def finding_within_groups(scores: Scores) -> str:
    """For groups whose scores cannot be compared with each other."""
    sentences = []
    for group, score in scores.first.group_estimates.items():
        changes = {name: one.groups[group] for name, one in scores.compared.by_candidate.items()}
        sentences.append(f"In {group}, {scores.metric} is {score.value:.1%} with mel.")
        sentences.append(clear_changes(changes, "it", _words(scores)))
    return " ".join(filter(None, sentences))


def clear_changes(changes: Mapping[str, Estimate], subject: str, words: tuple[str, str]) -> str:
    """``words`` are those for a fall and for a rise. Where nothing was tested, nothing is said."""
    if all(change.p_value is None for change in changes.values()):
        return ""
    clear = {label(name): one.value for name, one in changes.items() if one.is_significant}
    lower, higher = [n for n in clear if clear[n] < 0], [n for n in clear if clear[n] > 0]
    sentences = [
        f"{_capitalised(subject)} is {word} with {', '.join(names)}."
        for word, names in zip(words, (lower, higher), strict=True)
        if names
    ]
    return " ".join(sentences) or f"No front-end clearly changes {subject}."


def _words(scores: Scores) -> tuple[str, str]:
    return ("better", "worse") if scores.first.lower_is_better else ("worse", "better")


def _capitalised(text: str) -> str:
    return text[0].upper() + text[1:]


def system_json(scores: Scores, name: str) -> dict[str, Any]:
    """Return the keys that the commands of all studies of front-ends share."""
    gaps, compared = scores.gaps[name], scores.compared
    return {
        "overall": estimate_json(gaps.overall_estimate),
        "groups": {group: estimate_json(score) for group, score in gaps.group_estimates.items()},
        "gap": gaps.gap,
        "against_mel": estimate_json(compared.overall_changes.get(name)),
        "gap_against_mel": estimate_json(compared.gap_changes.get(name)),
    }
