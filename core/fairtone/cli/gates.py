"""``--max-gap`` and ``--min-ratio``: exit with 1 when a system serves its groups too unevenly."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from fairtone.cli.output import tell
from fairtone.errors import InputError

if TYPE_CHECKING:
    from fairtone.stats import Gaps, MetricGaps

# 0.8 - 0.7 is a hair over 0.1 in floating point, and must pass a limit of 0.1.
_ROUNDING = 1e-9


def _checked_gap(value: float | None) -> float | None:
    if value is not None and not 0 <= value < math.inf:
        raise InputError(f"--max-gap must be 0 or more, not {value:g}. Write 0.05 for 5 points.")
    return value


def _checked_ratio(value: float | None) -> float | None:
    if value is not None and not 0 <= value <= 1:
        raise InputError(
            f"--min-ratio must be from 0 to 1, not {value:g}. Write 0.8 for four fifths, or 80%."
        )
    return value


MaxGap = Annotated[
    float | None,
    typer.Option(
        "--max-gap",
        metavar="X",
        callback=_checked_gap,
        help="Exit with 1 if the gap is larger; 0.05 is 5 points.",
    ),
]
MinRatio = Annotated[
    float | None,
    typer.Option(
        "--min-ratio",
        metavar="X",
        callback=_checked_ratio,
        help="Exit with 1 if the lowest group score over the highest is smaller, such as 0.8.",
    ),
]


def enforce_gates(
    result: "Gaps", metric: str | Sequence[str], max_gap: float | None, min_ratio: float | None
) -> None:
    """Say how each gate went, and exit with 1 if one failed. Call it after all other output."""
    verdicts = []
    for name in [metric] if isinstance(metric, str) else metric:
        found = result.metrics[name]
        if max_gap is not None:
            verdicts.append(_gap_verdict(name, found, max_gap))
        if min_ratio is not None:
            verdicts.append(_ratio_verdict(name, found, min_ratio))
    for has_passed, reason in verdicts:
        tell(f"{'Passed' if has_passed else 'Failed'} {reason}")
    if not all(has_passed for has_passed, _ in verdicts):
        raise typer.Exit(1)


def check_fraction_gap(limit: float | None) -> None:
    if limit is not None and limit >= 1:
        raise InputError(
            f"--max-gap {limit:g} looks like points, but these gaps are fractions. "
            f"Write --max-gap {limit / 100:g} for {limit:g} points."
        )


def _gap_verdict(name: str, found: "MetricGaps", limit: float) -> tuple[bool, str]:
    if found.is_fraction:
        check_fraction_gap(limit)
    gate = f"--max-gap {limit:g}"
    if reason := _why_incomplete(found):
        return False, f"{gate}: the gap in {name} cannot be computed, as {reason}."
    assert found.gap is not None
    has_passed = found.gap <= limit + _ROUNDING
    return has_passed, f"{gate}: the gap in {name} is {found.gap:.6g}{_between(found)}."


def _ratio_verdict(name: str, found: "MetricGaps", limit: float) -> tuple[bool, str]:
    gate = f"--min-ratio {limit:g}"
    reason = _why_incomplete(found)
    if reason or found.ratio is None:
        reason = reason or "scores are negative or all zero. Use --max-gap"
        return False, f"{gate}: the ratio in {name} cannot be computed, as {reason}."
    has_passed = found.ratio >= limit - _ROUNDING
    return has_passed, f"{gate}: the ratio in {name} is {found.ratio:.6g}{_between(found)}."


def _why_incomplete(found: "MetricGaps") -> str | None:
    """A group with no score at all may be the one that the system fails."""
    if unscored := [name for name, group in found.groups.items() if group.score is None]:
        return f"no clip of {unscored[0]} has a score"
    return "there is only one group" if found.gap is None else None


def _between(found: "MetricGaps") -> str:
    return "" if found.is_tied else f" (worst: {found.worst_group}; best: {found.best_group})"
