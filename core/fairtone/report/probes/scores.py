"""Front-ends' ABX scores, on syllables or on synthetic tones, in words, tables and JSON."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from fairtone.frontends import LABELS
from fairtone.report.estimates import estimate_json, percent, points
from fairtone.studies.probes.intervals import SNR_DB, IntervalTest
from fairtone.studies.scores import MEL, Scores, SystemScores
from fairtone.wording import listed

MEASURE_NOTE = (
    "ABX measures distances between features, and chance is 50%. LEAF and SincNet are untrained "
    "here, and a trained model may find what a distance misses."
)
PCEN_NOTE = "PCEN, in Mel + PCEN and the paper's LEAF, suppresses steady sound by design."
INTERVAL_NOTES = (
    f"The tones are synthetic. X has A's pitch in another timbre and level, and noise lies "
    f"{SNR_DB[0]} to {SNR_DB[1]} dB below each tone. The shruti is the smallest, 21.5 cents.",
    "In brackets are 95% intervals over trials, not corrected for the number of front-ends.",
    MEASURE_NOTE,
    PCEN_NOTE,
)
_MAX_GROUP_COLUMNS = 4


def best_frontend(scores: Scores) -> str:
    return max(scores, key=lambda name: scores[name].overall.value)


def ranking(scores: Scores) -> str:
    """Say which front-end scores highest, and by how much it leads mel."""
    best = best_frontend(scores)
    score, lead = scores[best].overall.value, scores[best].overall_change
    if len(scores) == 1:
        return f"{LABELS[best]} scores {score:.1%}."
    if len({round(other.overall.value, 9) for other in scores.values()}) == 1:
        return f"every front-end scores {score:.1%}."
    tied = [n for n in scores if n != best and f"{scores[n].overall.value:.1%}" == f"{score:.1%}"]
    level = f" (level with {listed([LABELS[name] for name in tied])})" if tied else ""
    text = f"{LABELS[best]} scores highest{level}, {score:.1%}"
    if lead is None:
        return f"{text}."
    doubt = "" if lead.is_significant else ", which could be chance"
    return f"{text} against mel's {lead.before:.1%}{doubt}. The lead is {points(lead)} points."


def group_finding(scores: Scores) -> str:
    name = MEL if MEL in scores else best_frontend(scores)
    if not scores[name].gaps.gap:
        return ""
    groups = scores[name].groups
    worst, *_, best = sorted(groups, key=lambda group: groups[group].value)
    return (
        f"With {LABELS[name]}, {worst} scores {groups[worst].value:.1%} and {best} "
        f"{groups[best].value:.1%}."
    )


def interval_finding(interval: str, scores: Scores) -> str:
    return f"{interval}, on synthetic tones: {ranking(scores)} {group_finding(scores)}".strip()


def frontend_table(scores: Scores, by_group: Scores | None = None) -> pd.DataFrame:
    """Return a row a front-end. The gaps are those of ``by_group``, if it is given."""
    rows = []
    for name, one in scores.items():
        grouped = (by_group or scores)[name]
        rows.append(
            {
                "Front-end": LABELS[name],
                "ABX (%)": percent(one.overall),
                "Against mel (points)": one.overall_change and points(one.overall_change),
                "Gap (points)": grouped.gap and percent(grouped.gap),
                "Gap against mel's": grouped.gap_change and points(grouped.gap_change),
            }
        )
    return pd.DataFrame(rows).dropna(axis=1, how="all")


def group_table(scores: Scores) -> pd.DataFrame:
    """Return each group's score. A few groups go across the page, and many go down."""
    table = pd.DataFrame(
        {
            LABELS[name]: {group: percent(score) for group, score in one.groups.items()}
            for name, one in scores.items()
        }
    )
    table = table.T if len(table) <= _MAX_GROUP_COLUMNS else table
    return table.reset_index(names="ABX (%)", allow_duplicates=True)


def overview_table(
    tests: dict[str, Scores], published: Mapping[str, Mapping[str, float]] | None = None
) -> pd.DataFrame:
    """Return a row a front-end and a column a test, with any published percentage beside it."""
    columns: dict[str, dict[str, str]] = {}
    for title, scores in tests.items():
        columns[title] = {LABELS[name]: percent(one.overall) for name, one in scores.items()}
        if printed := (published or {}).get(title):
            shown = {LABELS[name]: f"{value:.1f}" for name, value in printed.items()}
            columns[f"{title}, published"] = shown
    return pd.DataFrame(columns).reset_index(names="ABX (%)")


def scores_json(scores: SystemScores) -> dict[str, Any]:
    return {
        "overall": estimate_json(scores.overall),
        "groups": {name: estimate_json(score) for name, score in scores.groups.items()},
        "gap": scores.gaps.gap,
        "against_mel": estimate_json(scores.overall_change),
        "gap_against_mel": estimate_json(scores.gap_change),
    }


def intervals_json(test: IntervalTest) -> dict[str, Any]:
    """Return what ``fairtone probe intervals --json`` prints."""
    intervals = {
        interval: {name: scores_json(one) for name, one in scores.items()}
        for interval, scores in test.scores.items()
    }
    trials = int(test.trials["trial"].nunique())
    return {"intervals": intervals, "matched": test.matched, "trials": trials, "synthetic": True}
