"""A trade-off as tables and as JSON."""

from dataclasses import asdict
from typing import Any

import pandas as pd

from fairtone.report.estimates import estimate_json, interval, points
from fairtone.report.tradeoffs.findings import effect_on_gap, fairness_meaning, unit
from fairtone.studies.tradeoffs.analysis import Analysis
from fairtone.studies.tradeoffs.selection import Selection
from fairtone.studies.tradeoffs.tradeoff import PointScores, Tradeoff


def points_key(tradeoff: Tradeoff) -> str:
    return (
        f"F is {fairness_meaning(tradeoff)}. Scores are in percent, and F and changes in points, "
        "with 95% intervals in brackets. Changes are from the unmitigated point, on the same "
        "speakers and seeds."
    )


def points_table(analysis: Analysis, lift: str | None = None) -> pd.DataFrame:
    """Return a row for each point, on the reported data."""
    front, rows = analysis.reported.pareto_front(lift), []
    for name, result in analysis.reported.results.items():
        row = {
            "Point": name,
            "Seeds": result.scores.seeds,
            "U (%)": 100 * result.utility.value,
            "F": points(result.fairness),
            "Change in U": "" if result.is_baseline else points(result.utility_change),
            "Change in F": "" if result.is_baseline else points(result.fairness_change),
            **{f"{group} (%)": 100 * one.value for group, one in result.scores.groups.items()},
            "Gap": "" if result.is_baseline else effect_on_gap(result),
            "Pareto": "yes" if result.point in front else "",
        }
        if probe := analysis.probes.get(name):
            row["Probe (%)"] = 100 * probe.score
        rows.append(row)
    return pd.DataFrame(rows).round(1)


def selection_table(selection: Selection) -> pd.DataFrame:
    """Return a row for each point on the valid data, with the rule's pick first."""
    valid = selection.valid
    utility, fairness = 100 * valid.utility_and_fairness(valid.mean_scores).T
    rows = [
        {
            "Point": point.name,
            "U (%)": utility[at],
            # Adding zero turns -0.0 into 0.0.
            "Change in U": round(utility[at] - utility[0], 1) + 0.0,
            "F": fairness[at],
            "Within δ": "yes" if point in selection.eligible else "no",
            "Wins (%)": round(100 * selection.win_shares.get(point.name, 0)),
        }
        for at, point in enumerate(valid.points)
    ]
    rows.sort(key=lambda row: (row["Point"] != selection.point.name, -row["Wins (%)"]))
    table = pd.DataFrame(rows).round(1)
    return table if selection.win_shares else table.drop(columns="Wins (%)")


def groups_table(tradeoff: Tradeoff, result: PointScores) -> pd.DataFrame:
    counts = tradeoff.speaker_counts
    table = pd.DataFrame(
        {
            "Group": name,
            f"{unit(tradeoff).capitalize()}s": counts[name],
            "Unmitigated": f"{change.before:.1%}",
            "This point": f"{change.after:.1%}",
            "Change": points(change.value),
            "95% interval": interval(change),
        }
        for name, change in result.group_changes.items()
    )
    return table.loc[:, :"Unmitigated"] if result.is_baseline else table


def tradeoff_json(
    analysis: Analysis, selection: Selection | None, lift: str | None = None
) -> dict[str, Any]:
    """Return what ``fairtone tradeoffs --json`` prints. Scores are fractions."""
    reported, choice = analysis.reported, None
    if selection:
        choice = {
            "point": selection.point.name,
            "chosen_on": asdict(selection.valid.evaluation),
            "tolerance": selection.tolerance_points / 100,
            "lift": selection.lift,
            "win_shares": selection.win_shares,
            "is_clear": selection.is_clear,
        }
    front = reported.pareto_front(lift)
    results = {
        name: {
            "method": result.point.method,
            "strength": result.point.strength,
            "runs": [run.id for run in result.point.runs],
            "utility": estimate_json(result.utility),
            "fairness": estimate_json(result.fairness),
            "utility_change": estimate_json(result.utility_change),
            "fairness_change": estimate_json(result.fairness_change),
            "groups": {group: change.to_dict() for group, change in result.group_changes.items()},
            "effect": result.effect,
            "is_on_front": result.point in front,
            "probe": analysis.probes[name].score if name in analysis.probes else None,
        }
        for name, result in reported.results.items()
    }
    reported_on = asdict(reported.evaluation)
    return {"by": analysis.by, "reported_on": reported_on, "choice": choice, "points": results}
