"""The errors of recognisers and classifiers, in words."""

import pandas as pd

from fairtone.auditing.errors import Errors
from fairtone.stats.gaps import MetricGaps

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
