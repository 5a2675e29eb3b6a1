"""Several systems side by side, as figures."""

import numpy as np
import plotly.graph_objects as go
from plotly.subplots import make_subplots

from fairtone.report.audit.gap_figures import axis_title, error_bars, label_rows
from fairtone.report.audit.systems import pair_changes
from fairtone.report.numbers import format_difference, format_interval, format_score, p_equals
from fairtone.report.style import GREY, PINK, finish, group_colors, literal
from fairtone.stats.table import SideBySide


def systems_figure(compared: SideBySide, metric: str) -> go.Figure:
    """Draw a row for each system, with each group's score and 95% interval."""
    systems = compared.gaps
    first = next(iter(systems.values()))
    scale = 100 if first.is_fraction else 1
    colors = group_colors(first.groups_and_unknown)
    reach = min(0.12 * (len(first.groups) - 1), 0.33)
    figure = go.Figure()
    for name, lane in zip(
        first.groups, np.linspace(-reach, reach, len(first.groups)), strict=True
    ):
        scores = [found.groups[name] for found in systems.values()]
        figure.add_scatter(
            x=[None if group.score is None else scale * group.score for group in scores],
            y=np.arange(len(systems)) + lane,
            name=literal(name),
            mode="markers",
            marker={"color": colors[name], "size": 11},
            error_x=error_bars([(g.low, g.score, g.high) for g in scores], scale, colors[name]),
            hovertext=[
                f"{literal(system)}, {literal(name)}: {format_score(first, group.score)}"
                for system, group in zip(systems, scores, strict=True)
            ],
            hoverinfo="text",
        )
    figure.update_xaxes(title=axis_title(metric, first), showgrid=True, zeroline=False)
    label_rows(figure, list(systems))
    return finish(figure, height_px=110 + len(systems) * max(60, 30 + 14 * len(first.groups)))


def changes_figure(compared: SideBySide) -> go.Figure:
    """Draw a row for each pair, with the change in the gap, the worst group and the best."""
    pairs = compared.changes
    found = compared.gaps[pairs[0].first]
    scale = 100 if found.is_fraction else 1
    colors = group_colors(found.groups_and_unknown)
    figure = make_subplots(cols=3, shared_yaxes=True, horizontal_spacing=0.05)
    for row, pair in enumerate(pairs):
        shades = PINK, colors[pair.worst_group], colors[pair.best_group]
        for column, (name, change) in enumerate(pair_changes(pair).items()):
            amount = format_difference(found, change.value, sign="+")
            dot = go.Scatter(
                x=[scale * change.value],
                y=[row],
                mode="markers+text",
                text=[amount],
                textposition="top center",
                cliponaxis=False,
                marker={
                    "color": shades[column],
                    "size": 12,
                    "symbol": "circle" if change.is_significant else "circle-open",
                    "line": {"width": 0 if change.is_significant else 2},
                },
                error_x=error_bars(
                    [(change.low, change.value, change.high)], scale, shades[column]
                ),
                hovertext=[
                    f"{literal(name)}: {amount}"
                    f"<br>95% interval: {format_interval(found, change, '+')}"
                    f"<br>{literal(p_equals(change.p_value))}"
                ],
                hoverinfo="text",
            )
            figure.add_trace(dot, row=1, col=column + 1)
    unit = "(points)" if found.is_fraction else literal(found.unit and f"({found.unit})")
    for column, title in enumerate(("gap", "worst group", "best group"), start=1):
        figure.update_xaxes(title=f"Change in<br>{title}<br>{unit}", col=column)
    figure.update_xaxes(matches="x", rangemode="tozero", zeroline=True, zerolinecolor=GREY)
    label_rows(figure, [f"{pair.first} → {pair.second}" for pair in pairs], max_chars=60)
    figure.update_layout(showlegend=False)
    return finish(figure, height_px=160 + 50 * len(pairs))
