"""A result in plain words and display tables, for the terminal, the app and the report."""

import re
from dataclasses import asdict

import pandas as pd

from fairtone.report.numbers import (
    MISSING,
    format_amount,
    format_difference,
    format_p,
    format_plain,
    format_score,
    p_equals,
)
from fairtone.stats.records import ALPHA, Gaps, GroupScore, MetricGaps
from fairtone.wording import counted, listed

FOUR_FIFTHS = 0.8
_METRIC_FIGURES = ("overall", "gap", "ratio", "p_value", "signed_gap")
_LOWER_IS_BETTER = re.compile(r"(?<![a-z])(wer|cer|eer|mae|r?mse|err|errors?|loss)(?![a-z])")


def finding(result: Gaps, metric: str) -> str:
    """Say who is served worse, by how much, and whether the data can tell."""
    found = result.metrics[metric]
    worst, best = found.worst_group, found.best_group
    if found.overall is None:
        return f"{metric} is not available for any clip."
    if worst is None or best is None:
        return f"No clip with a known {' and '.join(result.by)} has a score for {metric}."
    worst_score = format_score(found, found.worst_score)
    if found.gap is None:
        return f"Only {worst} has scores for {metric} ({worst_score}), so there is no gap to show."
    if found.is_tied:
        return f"Every group has the same {metric}, {worst_score}."
    best_score = format_score(found, found.groups[best].score)
    extreme = "highest" if found.lower_is_better else "lowest"
    return (
        f"{metric} is {extreme} for {worst}: {worst_score} against {best_score} for {best}, a gap "
        f"of {format_amount(found, found.gap)}. {_verdict(result, found, worst, best)}"
    )


def caveats(result: Gaps, metric: str) -> list[str]:
    """List what a reader should know before quoting the finding."""
    found = result.metrics[metric]
    if found.overall is None:
        return []
    notes = [_support_note(result, found), _ratio_note(found), *table_notes(result, found, metric)]
    return [note for note in (direction_note(found, metric), *notes) if note]


def table_notes(result: Gaps, found: MetricGaps, metric: str) -> list[str]:
    """List the caveats that come from what the table holds and lacks."""
    notes = [*found.notes, *_speaker_notes(result, found)]
    if found.unknown and found.unknown.clips:
        notes.append(
            f"{' or '.join(result.by)} is unknown for {counted(found.unknown.clips, 'clip')}. "
            "Such clips count in the overall score, but not in the gap."
        )
    if found.unscored_clips:
        notes.append(
            f"{metric} is not available for {counted(found.unscored_clips, 'clip')}. "
            "Such clips are left out, not counted as zero."
        )
    return notes


def group_table(result: Gaps) -> pd.DataFrame:
    """Return a row for each group: its size, and each metric with its 95% interval."""
    by_metric = {name: found.groups_and_unknown for name, found in result.metrics.items()}
    rows = []
    for group in next(iter(by_metric.values())):
        fullest = max((groups[group] for groups in by_metric.values()), key=lambda g: g.clips)
        speakers = MISSING if fullest.speakers is None else str(fullest.speakers)
        scores = [
            _with_interval(result.metrics[name], by_metric[name][group]) for name in by_metric
        ]
        rows.append([group, str(fullest.clips), speakers, *scores])
    header = [", ".join(result.by), "Clips", "Speakers", *result.metrics]
    return pd.DataFrame(rows, columns=_distinct(header))


def gap_table(result: Gaps) -> pd.DataFrame:
    """Return a row for each metric: overall score, worst group, gap, ratio and p-value."""
    table = pd.DataFrame(
        {
            "Metric": name,
            "Overall": format_score(found, found.overall),
            "Worst group": "all equal" if found.is_tied else found.worst_group or MISSING,
            "Worst": format_score(found, found.worst_score),
            "Gap": format_difference(found, found.gap),
            "Ratio": _ratio(found.ratio),
            "p": format_p(found.p_value),
            "F (m-f)": format_difference(found, found.signed_gap, sign="+"),
        }
        for name, found in result.metrics.items()
    )
    has_signed_gap = any(found.signed_gap is not None for found in result.metrics.values())
    return table if has_signed_gap else table.drop(columns="F (m-f)")


def results_table(result: Gaps) -> pd.DataFrame:
    """Return a row for each metric and group, in the JSON's numbers and under its keys.

    The figures of the whole metric, from ``overall`` on, are repeated in each of its rows.
    """
    rows = [
        {"metric": name, "group": group_name, **asdict(group)}
        | {key: getattr(found, key) for key in _METRIC_FIGURES}
        for name, found in result.metrics.items()
        for group_name, group in found.groups_and_unknown.items()
    ]
    fractions = dict.fromkeys(("score", "low", "high", *_METRIC_FIGURES), float)
    return pd.DataFrame(rows).astype(fractions | {"speakers": "Int64"})


def sounds_like_errors(metric: str) -> bool:
    return bool(_LOWER_IS_BETTER.search(metric.lower()))


def _verdict(result: Gaps, found: MetricGaps, worst: str, best: str) -> str:
    unit, evidence, p = unit_of(result), found.evidence, p_equals(found.p_value)
    if evidence and evidence.gap_p_value is not None and evidence.gap_p_value < ALPHA:
        return f"Chance differences between {unit}s are unlikely to explain it ({p})."
    if evidence and evidence.p_value < ALPHA:
        worse, better = evidence.clearest_pair
        return (
            f"The data cannot confirm that gap, but {unit} for {unit}, {worse} does worse than "
            f"{better} ({p})."
        )
    if evidence and evidence.gap_p_value is not None:
        return f"These {unit}s cannot tell that from chance ({p})."
    alone = worst if _size(found.groups[worst]) == 1 else best
    return f"With one {unit} in {alone}, the data cannot tell that from chance."


def direction_note(found: MetricGaps, metric: str) -> str | None:
    if found.lower_is_better or not sounds_like_errors(metric):
        return None
    return (
        f"Higher scores are taken as better. If {metric} measures errors, the group with the "
        "highest score is the one served worst: say that lower is better (--lower-is-better)."
    )


def _support_note(result: Gaps, found: MetricGaps) -> str | None:
    evidence, worst, best = found.evidence, found.worst_group, found.best_group
    if not (evidence and evidence.detectable_gap and worst and best and found.gap is not None):
        return None
    unit = unit_of(result)
    sample = (
        f"{counted(_size(found.groups[worst]), unit)} in {worst} and "
        f"{_size(found.groups[best]):,} in {best}"
    )
    note = f"{sample} cannot show a gap under {format_amount(found, evidence.detectable_gap)}"
    if found.gap < evidence.detectable_gap and evidence.speakers_needed:
        needed = int(float(f"{evidence.speakers_needed:.2g}"))
        observed = format_amount(found, found.gap)
        note += f"; about {needed:,} {unit}s a group would show one of {observed}"
    return f"{note}."


def _ratio_note(found: MetricGaps) -> str | None:
    if found.ratio is None:
        return None
    side = "below" if _is_below_line(found.ratio) else "not below"
    lowest, highest = ("best", "worst") if found.lower_is_better else ("worst", "best")
    return (
        f"The {lowest} group scores {_ratio(found.ratio)} of the {highest}, {side} the "
        "four-fifths line (0.80). That line is a reference, not a legal verdict."
    )


def _speaker_notes(result: Gaps, found: MetricGaps) -> list[str]:
    notes = []
    if result.speaker is None:
        notes.append(
            "No speakers are given, so clips were taken as independent. If clips share a speaker, "
            "the intervals are too narrow and p is too small: name the speaker column."
        )
    elif result.clips_without_speaker:
        notes.append(
            f"No speaker is given for {counted(result.clips_without_speaker, 'clip')}. Such clips "
            "were taken as independent, each as one more speaker."
        )
    if shared := result.speakers_in_several_groups:
        notes.append(
            f"More than one group holds clips of {counted(shared, 'speaker')}. "
            "The test takes one name as one person, and compares that person with themselves."
        )
    if alone := [name for name, group in found.groups.items() if _size(group) == 1]:
        notes.append(
            f"One {unit_of(result)} gives no interval and takes no part in p: {listed(alone)}."
        )
    return notes


def unit_of(result: Gaps) -> str:
    return "clip" if result.speaker is None else "speaker"


def _size(group: GroupScore) -> int:
    return group.clips if group.speakers is None else group.speakers


def _with_interval(found: MetricGaps, group: GroupScore) -> str:
    score = format_score(found, group.score)
    if group.low is None or group.high is None:
        return score
    if not found.is_fraction:
        return f"{score} ({format_plain(group.low)} to {format_plain(group.high)})"
    digits = 0 if group.high - group.low >= 0.05 else 1
    return f"{score} ({100 * group.low:.{digits}f}–{100 * group.high:.{digits}f})"


def _is_below_line(ratio: float) -> bool:
    return round(ratio, 9) < FOUR_FIFTHS


def _ratio(ratio: float | None) -> str:
    if ratio is None:
        return MISSING
    # Rounding must not carry a ratio over the line.
    return f"{min(ratio, FOUR_FIFTHS - 0.01) if _is_below_line(ratio) else ratio:.2f}"


def _distinct(header: list[str]) -> list[str]:
    """Keep a user's column apart from one of ours that has the same name."""
    return [name + " " * header[:position].count(name) for position, name in enumerate(header)]
