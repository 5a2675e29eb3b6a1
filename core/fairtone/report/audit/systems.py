"""A comparison of systems in plain words and tables."""

import pandas as pd

from fairtone.report.audit.gaps import direction_note, gap_table, group_table, table_notes, unit_of
from fairtone.report.numbers import (
    MISSING,
    format_amount,
    format_difference,
    format_p,
    format_score,
    p_equals,
)
from fairtone.stats.changes import Change
from fairtone.stats.records import MetricGaps
from fairtone.stats.systems import PairComparison, SystemComparison
from fairtone.wording import counted, listed


def comparison_findings(comparison: SystemComparison) -> list[str]:
    """Say for each pair whether the gap really changed, and which end of it moved."""
    return [_finding(comparison, pair) for pair in comparison.pairs]


def comparison_caveats(comparison: SystemComparison) -> list[str]:
    """List what a reader should know before quoting the findings."""
    pairs, unit = comparison.pairs, unit_of(comparison.gaps)
    notes = [
        "Worst and best are those of the system that a change starts from. A gap may also change "
        "sides, so its interval need not be centred on the change."
    ]
    single = [name for name, seeds in comparison.seeds.items() if seeds == 1]
    if len(single) < len(comparison.seeds):
        notes.append(
            f"Changes count the spread over {unit}s and over seeds. "
            f"A system's own intervals are over {unit}s only, with its seeds pooled."
        )
    if single:
        whose = "Each system has" if len(single) == len(comparison.seeds) else f"{listed(single)}:"
        notes.append(
            f"{whose} one run, so the luck of training is not counted. "
            "The findings hold for these models, and not for the methods that made them."
        )
    if len(pairs) > 1:
        notes.append(
            f"p-values are corrected for the {len(pairs)} pairs (Holm). Intervals are not."
        )
    if unequal := [_title(pair) for pair in pairs if not pair.has_same_clips]:
        notes.append(
            f"Not every run scored the same clips ({listed(unequal)}). Only {unit}s that all "
            "runs of a pair share are compared, and missing clips may flatter a system."
        )
    if groups := list(dict.fromkeys(name for pair in pairs for name in pair.left_out_groups)):
        notes.append(
            f"Groups with fewer than two shared {unit}s are left out of the changes: "
            f"{listed(groups)}."
        )
    for found in comparison.gaps.metrics.values():
        notes += table_notes(comparison.gaps, found, comparison.metric)
    direction = direction_note(comparison.gaps.metrics[pairs[0].first], comparison.metric)
    return list(dict.fromkeys(filter(None, [direction, *notes])))


def comparison_table(comparison: SystemComparison) -> pd.DataFrame:
    """Return three rows for each pair: the gap, the worst group and the best."""
    rows = []
    for pair in comparison.pairs:
        found = comparison.gaps.metrics[pair.first]
        for name, change in pair_changes(pair).items():
            write = format_difference if change is pair.gap else format_score
            rows.append(
                {
                    "From": pair.first,
                    "To": pair.second,
                    "Figure": name,
                    "Before": write(found, change.before),
                    "After": write(found, change.after),
                    "Change": format_difference(found, change.change, sign="+"),
                    "95% interval": format_interval(found, change),
                    "p": format_p(change.p_value),
                }
            )
    return pd.DataFrame(rows)


def systems_table(comparison: SystemComparison) -> pd.DataFrame:
    """Return a row for each system: its overall score, worst group, gap, ratio and p-value."""
    table = gap_table(comparison.gaps).rename(columns={"Metric": "System"})
    if max(comparison.seeds.values()) > 1:
        table.insert(1, "Seeds", list(map(str, comparison.seeds.values())))
    return table


def groups_table(comparison: SystemComparison) -> pd.DataFrame:
    """Return a row for each group: its size, and each system's score with its 95% interval."""
    table = group_table(comparison.gaps)
    has_seeds = max(comparison.seeds.values()) > 1
    return table.rename(columns={"Clips": "Clips × seeds"}) if has_seeds else table


def pair_changes(pair: PairComparison) -> dict[str, Change]:
    return {
        "Gap": pair.gap,
        f"Worst group ({pair.worst_group})": pair.worst,
        f"Best group ({pair.best_group})": pair.best,
    }


def format_interval(found: MetricGaps, change: Change) -> str:
    if change.low is None or change.high is None:
        return MISSING
    ends = (format_difference(found, end, sign="+", unit="") for end in (change.low, change.high))
    return " to ".join(ends)


def _finding(comparison: SystemComparison, pair: PairComparison) -> str:
    found, gap = comparison.gaps.metrics[pair.first], pair.gap
    start = f"From {_title(pair)}, the gap in {comparison.metric}"
    before, after = format_difference(found, gap.before, unit=""), format_amount(found, gap.after)
    sample = counted(pair.speakers, unit_of(comparison.gaps))
    if max(comparison.seeds[pair.first], comparison.seeds[pair.second]) > 1:
        sample += " and these seeds"

    if gap.change == 0:
        about_gap = f"{start} stays at {after}."
    elif gap.is_shown:
        verb = "shrinks" if gap.change < 0 else "grows"
        about_gap = (
            f"{start} {verb} from {before} to {after}, which chance is unlikely to explain "
            f"({p_equals(gap.p_value)})."
        )
    elif gap.p_value is None:
        about_gap = f"{start} goes from {before} to {after}."
    else:
        about_gap = (
            f"{start} goes from {before} to {after}, which {sample} cannot tell from chance "
            f"({p_equals(gap.p_value)})."
        )
    if gap.p_value is None:
        return (
            f"{about_gap} With one {unit_of(comparison.gaps)} in a group, nothing can be tested."
        )
    return f"{about_gap} {_about_groups(found, pair)}"


def _about_groups(found: MetricGaps, pair: PairComparison) -> str:
    sign = -1 if found.lower_is_better else 1

    def describe(change: Change) -> str:
        if change.change == 0:
            return "does not move"
        if not change.is_shown:
            amount = format_difference(found, change.change, sign="+", unit=" points")
            return f"shows no clear change ({amount}, {p_equals(change.p_value)})"
        verb = "improves" if sign * change.change > 0 else "gets worse"
        return f"{verb} by {format_amount(found, abs(change.change))} ({p_equals(change.p_value)})"

    text = (
        f"The worst group, {pair.worst_group}, {describe(pair.worst)}; "
        f"the best, {pair.best_group}, {describe(pair.best)}."
    )
    if sign * pair.worst.after > sign * pair.best.after:
        text += f" Under {pair.second}, {pair.worst_group} is ahead of {pair.best_group}."
    has_worst_gained = pair.worst.is_shown and sign * pair.worst.change > 0
    has_best_lost = pair.best.is_shown and sign * pair.best.change < 0
    if pair.gap.is_shown and pair.gap.change < 0 and has_best_lost and not has_worst_gained:
        text += " So the only clear cause of the smaller gap is the best group's loss."
    return text


def _title(pair: PairComparison) -> str:
    return f"{pair.first} to {pair.second}"
