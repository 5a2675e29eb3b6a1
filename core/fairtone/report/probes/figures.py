"""Front-ends in rows, with a dot for each group: ABX, intervals, deficits and trained models."""

from collections.abc import Mapping

import plotly.graph_objects as go

from fairtone.frontends import LABELS
from fairtone.report.dots import error_bars, label_rows
from fairtone.report.estimates import PUBLISHED, percent
from fairtone.report.style import GREY, OUTSIDE_LABEL_PX, PALETTE, finish, group_colors, literal
from fairtone.stats.estimates import Estimate
from fairtone.studies.probes.deficit import Deficits
from fairtone.studies.scores import Scores

ALL = "all"
# More groups than colours could not be told apart.
MAX_GROUPS = len(PALETTE)
_ROW_SHARE = 0.7

Rows = Mapping[str, Mapping[str, Estimate]]
"""By the row's label, and then by group."""


def abx_figure(
    scores: Scores, by_group: Scores, published: Mapping[str, float] | None = None
) -> go.Figure:
    """Draw each front-end's score on all clips, and under it those of a few groups."""
    rows = {}
    for name, found in scores.items():
        groups = by_group[name].groups
        # The space keeps all clips apart from a group that is called "all".
        rows[LABELS[name]] = {f"{ALL} ": found.overall} | (
            groups if 1 < len(groups) <= MAX_GROUPS else {}
        )
    figure = dots_figure(rows, "ABX (% right)", lead=f"{ALL} ")
    add_chance(figure, 50)
    if shown := {name: score for name, score in (published or {}).items() if name in scores}:
        figure.add_scatter(
            x=list(shown.values()),
            y=[
                list(scores).index(name) + _lane(0, len(next(iter(rows.values()))))
                for name in shown
            ],
            name=PUBLISHED,
            mode="markers",
            marker={"color": GREY, "symbol": "diamond-open", "size": 10, "line_width": 2},
            hovertemplate=f"{PUBLISHED}: %{{x}}%<extra></extra>",
        )
    return figure


def dots_figure(
    rows: Rows, title: str, *, lead: str | None = None, colors: Mapping[str, str] | None = None
) -> go.Figure:
    """Draw fractions as percentages with their intervals. The ``lead`` group gets squares."""
    groups = list(dict.fromkeys(group for row in rows.values() for group in row))
    colors = {**group_colors(group for group in groups if group != lead), **(colors or {})}
    # Rows of one dot each need no lanes.
    lanes = len(groups) if any(len(row) > 1 for row in rows.values()) else 1
    figure = go.Figure()
    for lane, group in enumerate(groups):
        found = {at: row[group] for at, row in enumerate(rows.values()) if group in row}
        color = colors.get(group, GREY)
        figure.add_scatter(
            x=[100 * score.value for score in found.values()],
            y=[at + _lane(lane % lanes, lanes) for at in found],
            error_x=error_bars([(s.low, s.value, s.high) for s in found.values()], 100, color)
            | {"thickness": 1.5, "width": 0},
            name=literal(group),
            mode="markers",
            marker={"color": color, "size": 10, "symbol": "square" if group == lead else "circle"},
            hovertext=[f"{literal(group)}: {percent(score)}" for score in found.values()],
            hoverinfo="text",
        )
    figure.update_xaxes(title=literal(title), showgrid=True, zeroline=False)
    return _in_rows(figure, list(rows), lanes)


def deficit_figure(found: Deficits) -> go.Figure:
    """Draw Corollary 1's deficit. Of many groups, only the best and the worst served are drawn."""
    deficits = found.by_frontend
    first = next(iter(deficits.values()))
    ranked = sorted(first, key=lambda group: first[group].corollary)
    middle = ranked[MAX_GROUPS // 2 :][: max(len(ranked) - MAX_GROUPS, 0)]
    groups = [group for group in first if group not in middle]
    figure = go.Figure()
    for group, color in sorted(group_colors(groups).items(), key=lambda g: groups.index(g[0])):
        figure.add_bar(
            x=[bank[group].corollary for bank in deficits.values()],
            y=list(range(len(deficits))),
            orientation="h",
            name=literal(group),
            marker_color=color,
            texttemplate="%{x:.1f}",
            textposition="outside",
            cliponaxis=False,
            hovertemplate="%{x:.1f} steps",
        )
    figure.update_xaxes(title="Corollary 1's deficit (steps, lower is finer)", showgrid=True)
    _in_rows(figure, [LABELS[name] for name in deficits], len(groups))
    # Each bar must be as tall as its label, which lies past the longest one's end.
    height_px = 100 + len(deficits) * (16 + 13 * len(groups))
    return figure.update_layout(height=height_px, margin_r=OUTSIDE_LABEL_PX)


def add_chance(figure: go.Figure, level: float) -> None:
    figure.add_vline(
        level,
        line={"color": GREY, "dash": "dot", "width": 1.5},
        annotation={"text": "chance", "font_color": GREY},
        annotation_position="bottom right",
    )


def _in_rows(figure: go.Figure, labels: list[str], lanes: int) -> go.Figure:
    label_rows(figure, labels)
    for row in range(0, len(labels), 2):
        figure.add_hrect(
            row - 0.5, row + 0.5, fillcolor=GREY, opacity=0.08, line_width=0, layer="below"
        )
    figure.update_layout(showlegend=True)
    return finish(figure, height_px=100 + len(labels) * (12 + 8 * max(lanes, 2)))


def _lane(lane: int, lanes: int) -> float:
    return _ROW_SHARE * ((lane + 0.5) / lanes - 0.5)
