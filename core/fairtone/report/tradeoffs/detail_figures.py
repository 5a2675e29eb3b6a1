"""Beside the plane: what a probe still reads, and how each group fares at one point."""

import plotly.graph_objects as go

from fairtone.report.audit.gap_figures import error_bars, label_rows
from fairtone.report.style import GREY, finish, group_colors, literal
from fairtone.report.tradeoffs.findings import points
from fairtone.report.tradeoffs.marks import backdrop, curves, faded, ring
from fairtone.studies.tradeoffs.analysis import Analysis
from fairtone.studies.tradeoffs.plane import Placed, Plane

_LANE_HEIGHT = 0.5


def probe_figure(analysis: Analysis, selected: str | None = None) -> go.Figure:
    """Draw a row for each method, in which λ grows downwards. It needs at least one reading."""
    readings = analysis.readings
    first, traces = next(iter(readings.values())), []
    names: list[str] = []
    for whole in curves(analysis.plane.points):
        if not (curve := whole.only(readings)).points:
            continue
        found = [readings[point.name] for point in curve.points]
        x, steps = [100 * reading.score for reading in found], len(found) - 1
        y = [
            len(names) + _LANE_HEIGHT * (at - steps / 2) / max(steps, 1) for at in range(steps + 1)
        ]
        names.append(curve.name)
        hovers = [
            f"<b>{literal(point.name)}</b><br>{reading.metric}: {reading.score:.1%}"
            for point, reading in zip(curve.points, found, strict=True)
        ]
        for point, reading, across, down in zip(curve.points, found, x, y, strict=True):
            if len(reading.scores) > 1:
                ends = [100 * min(reading.scores), 100 * max(reading.scores)]
                spread = {"color": faded(curve.color, 0.5), "width": 3}
                traces.append(backdrop(ends, [down] * 2, mode="lines", line=spread))
            if point.name == selected:
                traces.append(ring([across], [down]))
        line = {"color": faded(curve.color, 0.35), "width": 1.5}
        traces.append(curve.marks(x, y, hovers) | {"mode": "lines+markers", "line": line})
    figure = go.Figure(traces, {"showlegend": False, "dragmode": False})
    if first.from_pitch is not None:
        figure.add_vline(
            100 * first.from_pitch,
            line={"color": GREY, "width": 1.5, "dash": "dot"},
            annotation={"text": "pitch alone", "yanchor": "bottom", "xanchor": "center"},
        )
    figure.add_vline(
        100 * first.chance,
        line={"color": GREY, "width": 1.5, "dash": "dash"},
        annotation={"text": "chance", "yanchor": "bottom", "xanchor": "center", "yshift": 14},
    )
    scores = [100 * score for reading in readings.values() for score in reading.scores]
    marked = [*scores, 100 * first.chance, 100 * (first.from_pitch or first.chance)]
    figure.update_xaxes(
        title=f"Probe's {first.metric} (%)",
        range=[min(marked) - 4, max(marked) + 6],
        showgrid=True,
        zeroline=False,
    )
    label_rows(figure, names)
    figure.update_yaxes(ticktext=[_folded(text) for text in figure.layout.yaxis.ticktext])
    return finish(
        figure, height_px=min(max(130 + 60 * len(names), 260), max(520, 30 * len(names)))
    )


def group_changes_figure(plane: Plane, placed: Placed) -> go.Figure:
    colors, traces = group_colors(placed.groups), []
    for row, (name, change) in enumerate(placed.groups.items()):
        traces.append(
            {
                "x": [100 * change.change],
                "y": [row],
                "mode": "markers+text",
                "text": [points(change.change)],
                # Away from the zero line, which would strike a small change through.
                "textposition": "top left" if change.change < 0 else "top right",
                "cliponaxis": False,
                "marker": {"color": colors[name], "size": 13},
                "error_x": error_bars(
                    [(change.low, change.change, change.high)], 100, colors[name]
                ),
                "hovertext": [f"{literal(name)}: {change.before:.1%} to {change.after:.1%}"],
                "hoverinfo": "text",
            }
        )
    figure = go.Figure(traces, {"showlegend": False})
    figure.update_xaxes(
        title=f"Change in {plane.basis.metric} (points)",
        rangemode="tozero",
        zeroline=True,
        zerolinecolor=GREY,
    )
    label_rows(figure, list(placed.groups))
    return finish(figure, height_px=100 + 50 * len(placed.groups))


def _folded(label: str) -> str:
    """Break a long label after its method's name, to leave the marks some room."""
    return label.replace(" (", "<br>(", 1) if " (" in label else label.replace(", ", ",<br>", 1)
