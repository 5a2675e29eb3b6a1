"""Changes from a baseline to a candidate, in sentences."""

from fairtone.auditing.comparisons import DIGEST_COLUMNS
from fairtone.auditing.result import Result
from fairtone.report.numbers import (
    format_amount,
    format_number,
    p_equals,
)
from fairtone.stats.estimates import Change
from fairtone.stats.gaps import MetricGaps
from fairtone.stats.systems import LEVELS_DOWN, Comparison
from fairtone.stats.table import SideBySide
from fairtone.wording import listed


def not_compared_note(audit: Result) -> str:
    if not set(DIGEST_COLUMNS) <= set(audit.clips):
        return f"{audit.title} is not compared, as it does not record the content of its clips."
    return (
        f"{audit.title} is not compared: it lacks some of these clips, or its recordings or "
        "references are not the same."
    )


def changes_headline(compared: SideBySide) -> str:
    """Say in one sentence where the gap clearly shrinks or grows."""
    if all(pair.gap.p_value is None for pair in compared.changes):
        return "These clips cannot test a change in the gap."
    clear = [pair for pair in compared.changes if pair.gap.is_significant]
    moves = {
        "shrinks": [_title(pair) for pair in clear if pair.gap.value < 0],
        "grows": [_title(pair) for pair in clear if pair.gap.value > 0],
    }
    clauses = [f"{verb} from {listed(titles)}" for verb, titles in moves.items() if titles]
    if not clauses:
        return "No change in the gap is larger than chance could explain."
    rest = "; the other changes could be chance" if len(clear) < len(compared.changes) else ""
    return f"The gap clearly {', and '.join(clauses)}{rest}."


def change_finding(result: Result, found: MetricGaps, pair: Comparison) -> str:
    """Say whether the gap really changed, and which end of it moved."""
    gap = pair.gap
    start = (
        f"From {_title(pair)}, {result.lead_metric} over all clips {_moves(found, pair.overall)}."
    )
    span = f"from {format_number(found, gap.before)} to {format_amount(found, gap.after)}"
    if gap.p_value is None:
        lack = f"one {result.unit} in a group" if result.grouping.can_be_tested else "no speakers"
        return f"{start} The gap goes {span}. With {lack}, that cannot be tested."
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
    amount = format_amount(found, change.value, "+")
    if change.p_value is None:
        return f"changes by {amount}"
    if not change.is_significant:
        return f"shows no clear change ({amount}, {p_equals(change.p_value)})"
    verb = "improves" if (change.value < 0) == found.lower_is_better else "gets worse"
    return f"{verb} by {format_amount(found, abs(change.value))} ({p_equals(change.p_value)})"


def _title(pair: Comparison) -> str:
    return f"{pair.first} to {pair.second}"
