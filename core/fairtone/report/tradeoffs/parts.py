"""A trade-off as tables, as a report and as JSON."""

from dataclasses import asdict
from functools import partial
from typing import Any

import pandas as pd

from fairtone.errors import Caveat, caveats_json
from fairtone.report import systems
from fairtone.report.blocks import Caption, Heading, NamedTable, Part, Plot, with_caveats
from fairtone.report.numbers import PUBLISHED, estimate_json, percent, points
from fairtone.report.studies import groups_parts
from fairtone.report.tradeoffs import findings
from fairtone.report.tradeoffs.figures import HEIGHTS, View, figure_key, tradeoff_figure
from fairtone.stats.systems import UNCHANGED
from fairtone.studies.tradeoffs.selection import RESAMPLES, Selection
from fairtone.studies.tradeoffs.tradeoff import Analysis, Tradeoff, published_points


def tradeoff_caveats(analysis: Analysis, selection: Selection | None) -> list[Caveat]:
    of_choice = selection.caveats(analysis.reported) if selection else ()
    return [*of_choice, *analysis.reported.caveats]


def tradeoff_parts(analysis: Analysis, selection: Selection | None) -> list[Part]:
    reported, chosen = analysis.reported, selection.point if selection else None
    parts: list[Part] = [
        findings.headline(reported, selection),
        findings.point_finding(reported, reported.baseline),
        " ".join(findings.choice_findings(analysis, selection)),
    ]
    if chosen and (change := reported.compared.by_candidate.get(chosen)):
        parts += [findings.point_finding(reported, chosen), findings.groups_finding(change)]
    parts.append(Heading(findings.evaluation_title(reported.evaluation)))
    views = [View(reported, chosen=chosen, height=height) for height in HEIGHTS]
    parts += [Plot(partial(tradeoff_figure, view), figure_key(view)) for view in views]
    parts += points_parts(reported)
    if len(reported.published):
        parts += [Heading(PUBLISHED), *published_parts(reported.published)]
    if selection:
        title = findings.evaluation_title(selection.valid.evaluation)
        parts += [Heading(f"The choice: {title}"), *selection_parts(selection)]
    return with_caveats(parts, tradeoff_caveats(analysis, selection))


def points_parts(tradeoff: Tradeoff) -> list[Part]:
    """Return the tables with a row for each point, and a figure of their changes."""
    changes, effects = tradeoff.compared.by_candidate, {}
    for name, change in changes.items():
        # F can change clearly while the gap does not, if the groups swap places.
        is_sure = change.effect == UNCHANGED or change.gap.is_significant
        effects[name] = change.effect if is_sure else f"{change.effect} (could be chance)"
    collapses = {
        name: f"{len(point.collapsed)} of {len(point.runs)}"
        for name, point in tradeoff.points.items()
        if point.collapsed
    }
    columns = {
        "Runs collapsed": collapses,
        "F": {name: points(tradeoff.fairness(name)) for name in tradeoff.points},
        "Change in F": {name: points(tradeoff.fairness_change(name)) for name in changes},
        "Gap": effects | dict.fromkeys(tradeoff.at_chance, "has not learned"),
        "Pareto": dict.fromkeys(tradeoff.pareto_front(), "yes"),
        "Probe (%)": {name: percent(probe["score"]) for name, probe in tradeoff.probes.items()},
    }
    key = (
        f"U is the overall {tradeoff.metric}, and F is {findings.fairness_meaning(tradeoff)}. "
        "Changes are from the baseline, on the same clips and seeds, with any 95% intervals. "
        + findings.probe_finding(tradeoff)
    )
    table = _points_table(tradeoff, columns)
    parts: list[Part] = [
        NamedTable(table, "points"),
        Caption(key),
        *groups_parts(tradeoff),
    ]
    rows = {
        findings.short_name(tradeoff, name): {
            "U": one.overall,
            "F": tradeoff.fairness_change(name),
        }
        for name, one in changes.items()
    }
    draw = partial(systems.rows_figure, rows, "Change (points)", points, are_changes=True)
    return [*parts, Plot(draw, findings.changes_key(tradeoff), "changes")] if rows else parts


def _points_table(tradeoff: Tradeoff, columns: systems.Columns) -> pd.DataFrame:
    """It has no p-values, which are not corrected here and would invite a pick by test scores."""
    table = systems.systems_table(tradeoff.compared).drop(columns="p of change", errors="ignore")
    return systems.with_columns(
        table.rename(columns={"Overall": "U", "Change": "Change in U"}), columns
    )


def published_parts(rows: pd.DataFrame | None = None) -> list[Part]:
    """Show some of the paper's points, or all."""
    everything, source = published_points()
    key = (
        f"{PUBLISHED} and with other models: {source}. U is in percent, and F is "
        "men's score minus women's, in points. The paper gives no intervals and no repeated seeds."
    )
    return [NamedTable(everything if rows is None else rows, "published"), Caption(key)]


def selection_parts(selection: Selection) -> list[Part]:
    """Return a table with a row for each point on the valid data."""
    valid = selection.valid
    refusals = {name: point.collapse or "no" for name, point in valid.points.items()}
    columns = {
        "F": {name: points(valid.fairness(name).value) for name in valid.points},
        "Eligible": refusals | dict.fromkeys(selection.eligible, "yes"),
        "Wins": {name: f"{share:.0%}" for name, share in selection.win_shares.items()},
    }
    key = f"Wins are shares of {RESAMPLES:,} resamples of each group's {valid.unit}s."
    table = NamedTable(_points_table(valid, columns), "selection")
    return [table, Caption(key)] if selection.win_shares else [table]


def tradeoff_json(analysis: Analysis, selection: Selection | None) -> dict[str, Any]:
    """Return what ``fairtone tradeoffs --json`` prints. Scores are fractions."""
    reported, choice = analysis.reported, None
    if selection:
        choice = {
            "point": selection.point,
            "chosen_on": asdict(selection.valid.evaluation),
            "tolerance": selection.tolerance_points / 100,
            "lift": selection.valid.lifted,
            "win_shares": selection.win_shares,
            "is_clear": selection.is_clear,
        }
    front, changes = reported.pareto_front(), reported.compared.by_candidate
    results = {
        name: {
            "method": point.method,
            "strength": point.strength,
            "runs": [run.id for run in point.runs.values()],
            "collapsed_runs": [point.runs[seed].id for seed in point.collapsed],
            "is_at_chance": name in reported.at_chance,
            "utility": estimate_json(reported.utility(name)),
            "fairness": estimate_json(reported.fairness(name)),
            "utility_change": estimate_json(reported.utility_change(name)),
            "fairness_change": estimate_json(reported.fairness_change(name)),
            "groups": {g: one.to_dict() for g, one in reported.group_changes(name).items()},
            "effect": changes[name].effect if name in changes else UNCHANGED,
            "is_on_front": name in front,
            "probe": reported.probes.get(name, {}).get("score"),
        }
        for name, point in reported.points.items()
    }
    return {
        "by": analysis.by,
        "reported_on": asdict(reported.evaluation),
        "choice": choice,
        "points": results,
        "caveats": caveats_json(tradeoff_caveats(analysis, selection)),
    }
