"""A gap's breakdown by pitch, by kind of error and by transposition, in words."""

import pandas as pd

from fairtone.auditing.breakdowns import Breakdown, Errors
from fairtone.pitch import note_name
from fairtone.stats.estimates import Estimate
from fairtone.stats.gaps import MetricGaps
from fairtone.stats.pitch_matching import MIN_COVERAGE, MIN_SPEAKERS, MatchedGap
from fairtone.tasks.note_errors import ERROR_MEANINGS
from fairtone.tasks.notes import OUT_OF_RANGE
from fairtone.wording import plural

KIND_MEANINGS = ERROR_MEANINGS | {OUT_OF_RANGE: "a reference note that the model cannot give"}
PITCH_KEY = (
    "Above, the score in bands of two semitones; hollow dots rest on one speaker. "
    "Below, where each group sings."
)
SHIFT_KEY = (
    "Lines follow the recordings as they are moved, and any bands are 95% intervals. Crosses are "
    "the control: moved that far and back, they show what the moving itself costs."
)


def pitch_finding(found: Breakdown, unit: str) -> str:
    if found.matched is None and found.pair:
        return "Whether pitch explains the gap cannot be tested without each group's speakers."
    if found.matched is None:
        return "There is no gap between two groups for pitch to explain."
    return matched_finding(found.matched, unit)


def transposition_finding(found: Breakdown, curves: pd.DataFrame) -> str:
    finding, mean_midi = shift_finding(curves, found.metric), found.mean_pitch_midi
    if not found.pair or not set(found.pair) <= set(mean_midi.index):
        return finding
    worst, best = found.pair
    meeting = _meeting_finding(curves, worst, best, mean_midi[best] - mean_midi[worst])
    return f"{finding} {meeting}".strip()


def errors_finding(found: Breakdown) -> str:
    rates = 100 * found.error_rates[list(ERROR_MEANINGS)]
    if not rates.any(axis=None):
        return "No note has an error."
    finding = f"The commonest kind of error is '{rates.mean().idxmax()}'."
    if found.pair and set(found.pair) <= set(rates.index):
        worst, best = (rates.loc[group] for group in found.pair)
        kind = (worst - best).idxmax()
        finding += (
            f" The worst group's excess is largest in '{kind}': {worst[kind]:.1f} per 100 "
            f"reference notes for {found.pair[0]}, against {best[kind]:.1f} for {found.pair[1]}."
        )
    return finding


def error_table(found: Breakdown) -> pd.DataFrame:
    return (100 * found.error_rates).round(1).rename_axis("Errors per 100 notes").reset_index()


def shift_finding(curves: pd.DataFrame, metric: str) -> str:
    """Say what the furthest shifts do to the mean of the groups, beside their control."""
    means = 100 * curves.groupby(["round_trip", "semitones"])["score"].mean()
    shifts = curves["semitones"]
    if ("no", 0) not in means or not (ends := sorted({shifts.min(), shifts.max()} - {0})):
        return f"{metric} needs both unshifted and shifted clips to show a change."
    changes = means - means["no", 0]
    parts = [
        f"{changes['no', end]:+z.1f} points at {end:+d} semitones"
        + (f" ({changes['yes', end]:+z.1f} there and back)" if ("yes", end) in changes else "")
        for end in ends
        if ("no", end) in changes
    ]
    over = " on average over the groups" if curves["group"].nunique() > 1 else ""
    return f"{metric} changes by {' and by '.join(parts)}{over}."


def _meeting_finding(curves: pd.DataFrame, worst: str, best: str, apart_semitones: float) -> str:
    """Say what is left of the gap once the worst group is moved to the best group's pitch."""
    scores = 100 * curves[curves["round_trip"] == "no"].set_index(["group", "semitones"])["score"]
    if (worst, 0) not in scores or (best, 0) not in scores:
        return ""
    shift = min(scores[worst].index, key=lambda semitones: abs(semitones - apart_semitones))
    if not shift:
        return ""
    before, after = (scores[best, 0] - scores[worst, at] for at in (0, shift))
    return (
        f"Moving {worst} by {shift:+d} semitones, towards the mean pitch of {best} "
        f"({apart_semitones:+.0f}), takes the gap from {before:z.1f} to {after:z.1f} points. "
        "Such a change means little unless it is well beyond the control's."
    )


def matched_finding(found: MatchedGap, unit: str) -> str:
    units = plural(unit)
    pair = f"{found.worst} and {found.best}"
    if found.explained is None or found.remaining is None:
        return (
            f"Whether pitch explains the gap cannot be told from the recordings as they are. "
            f"{_obstacle(found, unit)} That is why the experiments move the pitch."
        )
    verdict = {
        "pitch": f"Pitch explains the gap, as far as these {units} can show.",
        "group": "Pitch does not explain the gap.",
        "both": "Pitch explains part of the gap.",
        "unclear": f"These {units} cannot show either part to be above zero.",
    }[found.verdict]
    shared = f"{note_name(found.shared_midi[0])} to {note_name(found.shared_midi[-1])}"
    return (
        f"{verdict} Of the {100 * found.gap:.1f} points between {pair}, pitch accounts for "
        f"{_points(found.explained)}, and {_points(found.remaining)} remain at equal pitch "
        f"({shared})."
    )


def _obstacle(found: MatchedGap, unit: str) -> str:
    units = plural(unit)
    fewest = min(found.speakers, key=found.speakers.__getitem__)
    if (count := found.speakers[fewest]) < MIN_SPEAKERS:
        return f"That takes {MIN_SPEAKERS} {units} in each group, and {fewest} has {count}."
    if not found.shared_midi:
        return f"No note is sung by {MIN_SPEAKERS} or more {units} in each of the two groups."
    least = min(found.coverage, key=found.coverage.__getitem__)
    return (
        f"Only {found.coverage[least]:.0%} of the singing in {least} is on notes that "
        f"{MIN_SPEAKERS} or more {units} in each group sing, and {MIN_COVERAGE:.0%} is needed."
    )


def _points(found: Estimate) -> str:
    value, low, high = (100 * (figure or 0) for figure in (found.value, found.low, found.high))
    return f"{value:z.1f} ({low:z.1f} to {high:z.1f})"


_LISTED_FOR_A_GROUP = 5
CONFUSIONS_KEY = "Each row is a true class, and shows in percent what the model took it for."


def string_errors_finding(found: Errors, gaps: MetricGaps) -> str:
    worst, best, mistakes = gaps.worst_group, gaps.best_group, _mistakes(found)
    sentences = []
    if worst != best and {worst, best} <= set(found.rates.dropna().index):
        own, other = (100 * found.rates.loc[group] for group in (worst, best))
        kind = (own - other).idxmax()
        sentences.append(
            f"The worst group's excess is largest in {kind}: {own[kind]:.1f} per 100 for {worst}, "
            f"against {other[kind]:.1f} for {best}."
        )
    for pair in mistakes[mistakes["group"] == worst].head(1).to_dict("records"):
        sentences.append(
            f"For {worst}, the commonest confusion is '{pair['reference']}' taken for "
            f"'{pair['estimate']}' ({pair['count']:,} in all)."
        )
    return " ".join(sentences)


def rates_table(found: Errors) -> pd.DataFrame:
    return (100 * found.rates).round(1).rename_axis("Errors per 100 tokens").reset_index()


def confusions_table(found: Errors) -> pd.DataFrame:
    commonest = _mistakes(found).groupby("group").head(_LISTED_FOR_A_GROUP)
    return commonest.set_axis(["Group", "Reference", "Taken for", "Count"], axis=1)


def _mistakes(found: Errors) -> pd.DataFrame:
    return found.confusions[found.confusions["reference"] != found.confusions["estimate"]]
