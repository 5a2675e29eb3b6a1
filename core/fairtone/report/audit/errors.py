"""Constant offsets, and the errors of recognisers and classifiers, in words."""

import pandas as pd

from fairtone.auditing.errors import OCTAVE, TIME, TUNING, Errors, Offset
from fairtone.stats.gaps import MetricGaps

_LISTED_FOR_A_GROUP = 5
CONFUSIONS_KEY = "Each row is a true class, and shows in percent what the model took it for."


def offset_warning(offset: Offset) -> str:
    size, side = abs(offset.size), "above" if offset.size > 0 else "below"
    where, advice = f"{size:.1f} semitones {side}", "the key in which the references are written"
    if offset.kind == TIME:
        where = f"{1000 * size:.0f} ms {'after' if offset.size > 0 else 'before'}"
        advice = "that the audio and the references start at the same moment"
    elif offset.kind == TUNING:
        where, advice = f"{100 * size:.0f} cents {side}", "the tuning of the references"
    elif offset.kind == OCTAVE:
        advice = "the octave in which the references are written"
    return (
        f"There is a constant offset for {offset.group}: estimates lie a median {where} their "
        f"references, and {offset.share_of_clips:.0%} of its clips are near that. Check {advice} "
        "before you blame the model."
    )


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
