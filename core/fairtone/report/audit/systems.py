"""A comparison of systems in sentences and a table. Each takes the result of their joint table."""

import pandas as pd

from fairtone.auditing.result import Result
from fairtone.auditing.systems import DIGEST_COLUMNS
from fairtone.report.audit.caveats import table_notes
from fairtone.report.audit.findings import unit_of
from fairtone.report.numbers import (
    format_amount,
    format_difference,
    format_interval,
    format_number,
    format_p,
    format_score,
    p_equals,
)
from fairtone.stats.estimates import Change
from fairtone.stats.gaps import MetricGaps
from fairtone.stats.systems import LEVELS_DOWN, Comparison
from fairtone.wording import counted, listed, plural


def comparison_findings(result: Result) -> list[str]:
    """Say for each pair whether the gap really changed, and which end of it moved."""
    return [_finding(result, pair) for pair in result.comparisons]


def comparison_caveats(result: Result) -> list[str]:
    pairs, units = result.comparisons, plural(unit_of(result))
    notes = [
        f"From {_title(pair)}, the recording or the reference differs for "
        f"{counted(pair.unlike_clips, 'clip')}, or only one system scored it. Such clips are left "
        "out of the changes."
        for pair in pairs
        if pair.unlike_clips
    ]
    notes.append(
        "Worst and best are those of the system that a change starts from. A gap may also change "
        "sides, so its interval need not be centred on the change."
    )
    seeds = {n: c for p in pairs for n, c in zip((p.first, p.second), p.seeds, strict=True)}
    single = [name for name, count in seeds.items() if count == 1]
    if len(single) < len(seeds):
        notes.append(f"Intervals and p-values count the spread over {units} and over seeds.")
    if single:
        whose = "Each system has" if len(single) == len(seeds) else f"{listed(single)}:"
        notes.append(
            f"{whose} one run, so the luck of training is not counted. "
            "The findings hold for these models, and not for the methods that made them."
        )
    if len(pairs) > 1:
        notes.append(
            f"The changes' p-values are corrected for the {len(pairs)} pairs (Holm), and their "
            "intervals are not."
        )
    if unequal := [_title(pair) for pair in pairs if not pair.has_same_clips]:
        notes.append(
            f"Not every run scored the same clips ({listed(unequal)}). Only {units} that all "
            "runs of a pair share are compared, and missing clips may flatter a system."
        )
    if groups := list(dict.fromkeys(name for pair in pairs for name in pair.left_out_groups)):
        notes.append(
            f"These groups have too few shared {units} to count in the changes: {listed(groups)}."
        )
    for found in result.metrics.values():
        notes += table_notes(result, found, result.lead_metric)
    return list(dict.fromkeys(notes))


def changed_clips_note(audit: Result) -> str:
    if not set(DIGEST_COLUMNS) <= set(audit.clips):
        return f"{audit.title} is not compared, as it does not record the content of its clips."
    return (
        f"{audit.title} is not compared: its files have the same names, but its recordings or "
        "references are not the same."
    )


def comparison_table(result: Result) -> pd.DataFrame:
    """Return four rows for each pair: all clips, the gap, the worst group and the best."""
    rows = []
    for pair in result.comparisons:
        found = result.metrics[pair.first]
        for name, change in {"Overall": pair.overall, **pair_changes(pair)}.items():
            write = format_difference if change is pair.gap else format_score
            rows.append(
                {
                    "From": pair.first,
                    "To": pair.second,
                    "Figure": name,
                    "Before": write(found, change.before),
                    "After": write(found, change.after),
                    "Change": format_difference(found, change.value, sign="+"),
                    "95% interval": format_interval(found, change, sign="+"),
                    "p": format_p(change.p_value),
                }
            )
    return pd.DataFrame(rows)


def pair_changes(pair: Comparison) -> dict[str, Change]:
    return {
        "Gap": pair.gap,
        f"Worst group ({pair.worst_group})": pair.worst,
        f"Best group ({pair.best_group})": pair.best,
    }


def _finding(result: Result, pair: Comparison) -> str:
    found, gap, unit = result.metrics[pair.first], pair.gap, unit_of(result)
    start = (
        f"From {_title(pair)}, {result.lead_metric} over all clips {_moves(found, pair.overall)}."
    )
    span = f"from {format_number(found, gap.before)} to {format_amount(found, gap.after)}"
    if gap.p_value is None:
        return f"{start} The gap goes {span}. With one {unit} in a group, that cannot be tested."
    if gap.value == 0:
        about_gap = f"The gap stays at {format_amount(found, gap.after)}."
    elif gap.is_significant:
        verb = "shrinks" if gap.value < 0 else "grows"
        support = p_equals(gap.p_value)
        about_gap = f"The gap {verb} {span}, which chance is unlikely to explain ({support})."
    else:
        about_gap = f"The gap goes {span}, which could be chance ({p_equals(gap.p_value)})."
    sentences = [
        start,
        about_gap,
        f"The worst group, {pair.worst_group}, {_moves(found, pair.worst)}; "
        f"the best, {pair.best_group}, {_moves(found, pair.best)}.",
    ]
    sign = -1 if found.lower_is_better else 1
    if sign * pair.worst.after > sign * pair.best.after:
        sentences.append(f"Under {pair.second}, {pair.worst_group} is ahead of {pair.best_group}.")
    if gap.is_significant and pair.effect == LEVELS_DOWN:
        sentences.append("That is levelling down: the best group loses more than the worst gains.")
    return " ".join(sentences)


def _moves(found: MetricGaps, change: Change) -> str:
    if change.value == 0:
        return "does not move"
    if not change.is_significant:
        p = "" if change.p_value is None else f", {p_equals(change.p_value)}"
        return f"shows no clear change ({format_amount(found, change.value, '+')}{p})"
    verb = "improves" if (change.value < 0) == found.lower_is_better else "gets worse"
    return f"{verb} by {format_amount(found, abs(change.value))} ({p_equals(change.p_value)})"


def _title(pair: Comparison) -> str:
    return f"{pair.first} to {pair.second}"
