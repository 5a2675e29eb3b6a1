"""A trade-off as tables and as JSON."""

from dataclasses import asdict
from typing import Any

import pandas as pd

from fairtone.report.tradeoffs.findings import interval, points, with_interval
from fairtone.studies.tradeoffs.analysis import Analysis
from fairtone.studies.tradeoffs.choosing import Choice
from fairtone.studies.tradeoffs.contrasts import Estimate
from fairtone.studies.tradeoffs.effects import effect
from fairtone.studies.tradeoffs.plane import Placed, Plane

POINTS_KEY = (
    "Scores are in percent, and F and changes in points, with 95% intervals in brackets. "
    "Changes are from the unmitigated point, on the same speakers and seeds."
)


def points_table(analysis: Analysis, lift: str | None = None) -> pd.DataFrame:
    """Return a row for each point, on the reported data."""
    plane, rows = analysis.plane, []
    front = plane.front(lift)
    for name, placed in plane.placed.items():
        is_start, reading = placed is plane.baseline, analysis.readings.get(name)
        groups = {
            f"{group} (%)": round(100 * change.after, 1) for group, change in placed.groups.items()
        }
        rows.append(
            {
                "Point": name,
                "Seeds": len(placed.seed_figures),
                "U (%)": round(100 * placed.utility.value, 1),
                "F": with_interval(placed.fairness),
                "Change in U": "" if is_start else with_interval(placed.utility_change),
                "Change in F": "" if is_start else with_interval(placed.fairness_change),
                **groups,
                "Gap": "" if is_start else effect(placed).kind,
                "Pareto": "yes" * (placed.point in front),
                **({"Probe (%)": round(100 * reading.score, 1)} if reading else {}),
            }
        )
    return pd.DataFrame(rows)


def choice_table(valid: Plane, choice: Choice) -> pd.DataFrame:
    """Return what the rule saw: a row for each point on the valid data, the pick first."""
    utility, fairness = valid.figures
    rows = [
        {
            "Point": point.name,
            "U (%)": round(100 * utility[at], 1),
            "Change in U": round(100 * (utility[at] - utility[0]), 1),
            "F": round(100 * fairness[at], 1),
            "Within δ": "yes" if point in choice.eligible else "no",
            "Wins (%)": round(100 * choice.win_shares.get(point.name, 0)),
        }
        for at, point in enumerate(valid.points)
    ]
    rows.sort(key=lambda row: (row["Point"] != choice.point.name, -row["Wins (%)"]))
    table = pd.DataFrame(rows)
    return table if choice.win_shares else table.drop(columns="Wins (%)")


def groups_table(plane: Plane, placed: Placed) -> pd.DataFrame:
    counts = plane.speaker_counts
    return pd.DataFrame(
        {
            "Group": name,
            f"{plane.unit.capitalize()}s": counts[name],
            "Unmitigated": f"{change.before:.1%}",
            "This point": f"{change.after:.1%}",
            "Change": points(change.change),
            "95% interval": interval(Estimate.of_change(change)),
        }
        for name, change in placed.groups.items()
    )


def to_dict(analysis: Analysis, choice: Choice | None, lift: str | None = None) -> dict[str, Any]:
    """Return plain Python values, in fractions: what ``--json`` prints."""
    plane = analysis.plane
    front = plane.front(lift)
    found: dict[str, Any] = {"by": analysis.by, "reported_on": asdict(plane.basis), "choice": None}
    if choice and analysis.chooser:
        found["choice"] = {
            "point": choice.point.name,
            "chosen_on": asdict(analysis.chooser.plane.basis),
            "tolerance": choice.tolerance_points / 100,
            "lift": choice.lift,
            "win_shares": choice.win_shares,
            "is_clear": choice.is_clear,
        }
    found["points"] = {
        name: {
            "method": placed.point.method,
            "strength": placed.point.strength,
            "runs": [run.id for run in placed.point.runs],
            "utility": asdict(placed.utility),
            "fairness": asdict(placed.fairness),
            "utility_change": asdict(placed.utility_change),
            "fairness_change": asdict(placed.fairness_change),
            "groups": {group: change.to_dict() for group, change in placed.groups.items()},
            "effect": effect(placed).kind,
            "is_on_front": placed.point in front,
            "probe": analysis.readings[name].score if name in analysis.readings else None,
        }
        for name, placed in plane.placed.items()
    }
    return found
