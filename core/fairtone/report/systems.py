"""Scores, gaps and changes as tables and figures, alike for audits and for every study.

``kind`` says what is set side by side: metrics, systems or conditions.
"""

# Annotations would load Plotly's figures, which a terminal does not need.
from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial

import pandas as pd
import plotly.graph_objects as go

from fairtone.report.blocks import Caption, NamedTable, Part, Plot
from fairtone.report.dots import Dot, axis_title, dot_figure, gap_title, scale_of
from fairtone.report.numbers import (
    MISSING,
    format_change,
    format_difference,
    format_estimate,
    format_interval,
    format_p,
    format_ratio,
    format_score,
    format_support,
)
from fairtone.report.style import GREY, PALETTE, PINK, group_colors
from fairtone.stats.estimates import Estimate
from fairtone.stats.gaps import MetricGaps
from fairtone.stats.systems import Comparison
from fairtone.stats.table import SideBySide
from fairtone.wording import plural

# More groups than colours could not be told apart.
MAX_DRAWN_GROUPS = len(PALETTE)
RATIO = "Lowest ÷ highest"
_SIGNED_GAP = "Men − women"
_OVERALL = "All clips"
_MOST_COLUMNS = 4
_CHANGES_KEY = (
    "Each change, with any 95% interval. A filled dot is one that chance is unlikely to explain. "
    "The worst and the best group are the baseline's. A gap may also change sides, so its "
    "interval need not be centred on the change."
)

Columns = Mapping[str, Mapping[str, object]]
"""Further columns of a table, each with its cells by system."""


def systems_table(compared: SideBySide, kind: str = "System") -> pd.DataFrame:
    """Return each system's score on all clips, and its change from the baseline."""
    table = pd.DataFrame(
        {
            kind: name,
            "Seeds": compared.seeds[name],
            "Overall": format_estimate(gaps, gaps.overall_estimate),
        }
        for name, gaps in compared.gaps.items()
    )
    if max(compared.seeds.values()) == 1:
        table = table.drop(columns="Seeds")
    return _with_changes(table, compared, "Change", lambda pair: pair.overall)


def gap_table(rows: Mapping[str, MetricGaps], kind: str = "Metric") -> pd.DataFrame:
    table = pd.DataFrame(
        {
            kind: name,
            "Overall": format_score(gaps, gaps.overall),
            "Worst group": "all equal" if gaps.is_tied else gaps.worst_group or MISSING,
            "Worst": format_score(gaps, gaps.worst_score),
            "Gap": format_difference(gaps, gaps.gap),
            "95% interval": format_interval(gaps, gaps.gap_estimate),
            "p": format_p(gaps.p_value),
            RATIO: format_ratio(gaps.ratio),
            _SIGNED_GAP: format_difference(gaps, gaps.signed_gap, sign="+"),
        }
        for name, gaps in rows.items()
    )
    has_signed_gap = any(gaps.signed_gap is not None for gaps in rows.values())
    return table if has_signed_gap else table.drop(columns=_SIGNED_GAP)


def gap_changes_table(compared: SideBySide, kind: str = "System") -> pd.DataFrame:
    table = gap_table(compared.gaps, kind).drop(columns="Overall")
    return _with_changes(table, compared, "Change in gap", lambda pair: pair.gap)


def _with_changes(
    table: pd.DataFrame, compared: SideBySide, title: str, figure: Callable[[Comparison], Estimate]
) -> pd.DataFrame:
    """Add a change to each candidate's row. One with several baselines gets a row for each."""
    if not compared.changes:
        return table
    kind = table.columns[0]
    changes = pd.DataFrame(
        {
            kind: pair.second,
            "Against": pair.first,
            title: format_change(compared.first, figure(pair)),
            "p of change": format_p(figure(pair).p_value),
        }
        for pair in compared.changes
    )
    if changes["Against"].nunique() == 1:
        changes = changes.drop(columns="Against")
    return table.merge(changes, how="left", on=kind).fillna("")


def with_columns(table: pd.DataFrame, columns: Columns) -> pd.DataFrame:
    """Add to a table whose first column names the systems. A column with no cell is left out."""
    names = table.iloc[:, 0]
    return table.assign(
        **{title: names.map(cells).fillna("") for title, cells in columns.items() if cells}
    )


def group_table(
    columns: Mapping[str, MetricGaps], by: str, sizes: Mapping[str, str]
) -> pd.DataFrame:
    """Return a row for each group: its sizes, and each metric or system with its interval.

    ``sizes`` has a heading for each attribute of a group that is shown, such as ``clips``.
    """
    rows = []
    for name in next(iter(columns.values())).groups_and_unknown:
        scores = [gaps.groups_and_unknown[name] for gaps in columns.values()]
        fullest = max(scores, key=lambda group: group.clips)
        counts = [getattr(fullest, size) for size in sizes]
        cells = [MISSING if count is None else str(count) for count in counts]
        cells += map(format_estimate, columns.values(), (group.estimate for group in scores))
        rows.append([name, *cells])
    header = [by, *sizes.values(), *columns]
    # A user's column may have the name of one of ours.
    distinct = [name.ljust(len(name) + header[:at].count(name)) for at, name in enumerate(header)]
    return pd.DataFrame(rows, columns=distinct)


def groups_parts(
    compared: SideBySide, metric: str, by: str, sizes: Mapping[str, str], kind: str = "System"
) -> list[Part]:
    """Give each group's scores, and their changes from the baseline."""
    if len(compared.first.groups) < 2:
        return []
    scores = group_table(compared.gaps, by, sizes)
    parts: list[Part] = [
        NamedTable(_upright(scores, compared, kind), f"{kind.lower()}-groups"),
        Caption(f"Each {kind.lower()}'s {metric}, by {by}."),
    ]
    if not compared.changes:
        return parts
    changes = {
        _pair_title(compared, pair): {
            group: format_change(compared.first, change)
            for group, change in pair.group_changes.items()
        }
        for pair in compared.changes
    }
    table = pd.DataFrame(changes).reset_index(names=by, allow_duplicates=True)
    parts.append(NamedTable(_upright(table, compared, kind), f"{kind.lower()}-group-changes"))
    return [*parts, Caption("The change from the baseline within each group.")]


def _upright(table: pd.DataFrame, compared: SideBySide, kind: str) -> pd.DataFrame:
    """Let the systems go down a table of groups, if they are many and the groups are fewer."""
    if len(compared.gaps) <= max(len(table), _MOST_COLUMNS):
        return table
    turned = table.iloc[:, 1:].T.set_axis(table.iloc[:, 0].tolist(), axis="columns")
    return turned.reset_index(names=kind, allow_duplicates=True)


def changes_key(compared: SideBySide, unit: str) -> str:
    """Say how to read `systems_table` and `gap_changes_table`."""
    if compared.first.overall_low is None and not compared.first.evidence:
        return "Changes are from the baseline."
    seeds = " and over seeds" if max(compared.seeds.values()) > 1 else ""
    text = f"Changes are from the baseline. Brackets are 95% intervals over {plural(unit)}{seeds}."
    if len(compared.changes) > 1:
        text += (
            " The p-values of changes are corrected for their number (Holm). Intervals are not, "
            "so one can leave out zero where p is above 0.05."
        )
    return text


def systems_plot(compared: SideBySide, metric: str, caption: str = "") -> Plot:
    return Plot(partial(systems_figure, compared, metric), caption, "scores")


def changes_plots(compared: SideBySide) -> list[Plot]:
    """There is none unless there is a gap that could change."""
    has_gaps = any(len(pair.groups) > 1 for pair in compared.changes)
    return [Plot(partial(_changes_figure, compared), _CHANGES_KEY, "changes")] if has_gaps else []


def systems_figure(compared: SideBySide, metric: str) -> go.Figure:
    """Draw each system's score on all clips and in a few groups, or one system's groups."""
    first = compared.first
    rows = {name: {_OVERALL: gaps.overall_estimate} for name, gaps in compared.gaps.items()}
    if len(rows) == 1 and len(first.groups) > 1:
        ranked = sorted(first.group_estimates.items(), key=lambda item: item[1].value)
        rows = {group: {_OVERALL: score} for group, score in ranked}
    elif 1 < len(first.groups) <= MAX_DRAWN_GROUPS:
        rows = {name: rows[name] | gaps.group_estimates for name, gaps in compared.gaps.items()}
    write = partial(format_estimate, first)
    return rows_figure(rows, axis_title(metric, first), write, scale_of(first))


def _changes_figure(compared: SideBySide) -> go.Figure:
    """Draw a row for each pair, with the change in the gap, the worst group and the best."""
    gaps = compared.first
    colors, dots = group_colors(gaps.groups), []
    for row, pair in enumerate(compared.changes):
        panels = [
            ("Gap", pair.gap, PINK),
            (f"Worst group ({pair.worst_group})", pair.worst, colors[pair.worst_group]),
            (f"Best group ({pair.best_group})", pair.best, colors[pair.best_group]),
        ]
        for panel, (name, change, color) in enumerate(panels):
            amount = format_difference(gaps, change.value, sign="+")
            hover = [f"{name}: {amount}{format_support(gaps, change)}"]
            dots.append(Dot(row, change, color, "", amount, hover, change.is_significant, panel))
    titles = [
        gap_title(f"Change in\n{what}\n", gaps).replace("\n", "<br>")
        for what in ("gap", "worst group", "best group")
    ]
    rows = [_pair_title(compared, pair) for pair in compared.changes]
    figure = dot_figure(dots, rows, titles, scale=scale_of(gaps), has_zero_line=True, max_chars=60)
    return figure.update_xaxes(matches="x")


def _pair_title(compared: SideBySide, pair: Comparison) -> str:
    """The baseline goes without saying where many candidates share it."""
    is_shared = len(compared.changes) > 1 and len({one.first for one in compared.changes}) == 1
    return pair.second if is_shared else f"{pair.first} → {pair.second}"


def rows_figure(
    rows: Mapping[str, Mapping[str, Estimate]],
    title: str,
    write: Callable[[Estimate], str],
    scale: float = 100,
    *,
    are_changes: bool = False,
) -> go.Figure:
    """``rows`` is by the row's label, and then by series. A doubtful change is hollow."""
    colors = group_colors({name for row in rows.values() for name in row} - {_OVERALL})
    dots = [
        Dot(
            at,
            score,
            colors.get(name, GREY),
            series=name,
            hover=[f"{name}: {write(score)}"],
            is_filled=score.is_significant or not are_changes,
        )
        for at, row in enumerate(rows.values())
        for name, score in row.items()
    ]
    row_px = 18 + 12 * max(map(len, rows.values()))
    return dot_figure(
        dots, list(rows), [title], scale=scale, has_zero_line=are_changes, row_px=row_px
    )
