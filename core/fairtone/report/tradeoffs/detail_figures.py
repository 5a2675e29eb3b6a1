"""Details of a trade-off: each point's probe, and each group's change at one point."""

import plotly.graph_objects as go

from fairtone.report.dots import error_bars, label_rows
from fairtone.report.estimates import points
from fairtone.report.style import GREY, finish, group_colors, literal
from fairtone.report.tradeoffs.marks import backdrop, curves, faded, ring
from fairtone.studies.tradeoffs.analysis import Analysis
from fairtone.studies.tradeoffs.tradeoff import PointScores, Tradeoff

_LANE_HEIGHT = 0.5


def probe_figure(analysis: Analysis, selected: str | None = None) -> go.Figure:
    """Draw a row for each method, in which λ grows downwards. It needs at least one probe."""
    probes = analysis.probes
    first, traces = next(iter(probes.values())), []
    names: list[str] = []
    for whole in curves(analysis.reported.points):
        if not (curve := whole.only(probes)).points:
            continue
        found = [probes[point.name] for point in curve.points]
        x, steps = [100 * probe.score for probe in found], len(found) - 1
        y = [
            len(names) + _LANE_HEIGHT * (at - steps / 2) / max(steps, 1) for at in range(steps + 1)
        ]
        names.append(curve.name)
        hovers = [
            f"<b>{literal(point.name)}</b><br>{probe.metric}: {probe.score:.1%}"
            for point, probe in zip(curve.points, found, strict=True)
        ]
        for point, probe, across, down in zip(curve.points, found, x, y, strict=True):
            if len(probe.by_seed) > 1:
                ends = [100 * min(probe.by_seed), 100 * max(probe.by_seed)]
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
    scores = [100 * score for probe in probes.values() for score in probe.by_seed]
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


def group_changes_figure(tradeoff: Tradeoff, result: PointScores) -> go.Figure:
    colors, traces = group_colors(result.group_changes), []
    for row, (name, change) in enumerate(result.group_changes.items()):
        traces.append(
            {
                "x": [100 * change.value],
                "y": [row],
                "mode": "markers+text",
                "text": [points(change.value)],
                # Away from the zero line, which would strike a small change through.
                "textposition": "top left" if change.value < 0 else "top right",
                "cliponaxis": False,
                "marker": {"color": colors[name], "size": 13},
                "error_x": error_bars(
                    [(change.low, change.value, change.high)], 100, colors[name]
                ),
                "hovertext": [f"{literal(name)}: {change.before:.1%} to {change.after:.1%}"],
                "hoverinfo": "text",
            }
        )
    figure = go.Figure(traces, {"showlegend": False})
    figure.update_xaxes(
        title=f"Change in {tradeoff.evaluation.metric} (points)",
        rangemode="tozero",
        zeroline=True,
        zerolinecolor=GREY,
    )
    label_rows(figure, list(result.group_changes))
    return finish(figure, height_px=100 + 50 * len(result.group_changes))


def _folded(label: str) -> str:
    """Break a long label after its method's name, to leave the marks some room."""
    return label.replace(" (", "<br>(", 1) if " (" in label else label.replace(", ", ",<br>", 1)
