"""Fairness against utility: all methods together, or a panel for each."""

import math
from collections.abc import Sequence
from typing import Any

import plotly.graph_objects as go

from fairtone.plots.style import GREY, finish, literal
from fairtone.plots.tradeoff_marks import Trace, backdrop, curves, faded
from fairtone.plots.tradeoff_published import published_traces
from fairtone.plots.tradeoff_view import View, callouts, curve_traces, rings

_PANEL_COLUMNS = 3
_NARROWEST_POINTS = 2
_PANEL_PX, _PANEL_GAP_PX = 160, 62


def plane_key(view: View, *, in_panels: bool) -> str:
    whose = "" if in_panels else " of the ringed point"
    of_what = ", paired by speaker" * view.as_changes
    plane = view.plane
    return (
        "Further right is more accurate, and nearer the dashed line fairer."
        + " Marks grow with λ." * any(point.strength for point in plane.points)
        + " Small dots are single seeds." * any(len(seeds) > 1 for seeds in plane.seeds)
        + f" Bars are 95% intervals{whose}{of_what}. Dotted lines cross at the unmitigated point."
    )


def plane_figure(view: View) -> go.Figure:
    """Draw every method on one plane. Only the selected point has bars, to keep it legible."""
    front = view.places(view.plane.front(view.lift))
    band = {"color": faded(GREY, 0.22), "width": 12}
    dots = {"color": band["color"], "size": 22, "opacity": 1}
    traces = [
        backdrop(*front, mode="lines+markers", line=band, marker=dots, name="Pareto front")
        | {"showlegend": True, "legendrank": 1001}
    ]
    for curve in curves(view.plane.points):
        barred = [point for point in curve.points if point.name == view.selected]
        traces += curve_traces(view, curve, barred)
    traces += rings(view, view.plane.points)
    if view.with_published:
        traces += published_traces(view.plane.basis.metric, as_changes=view.as_changes)
    # The range is the points' own, since one wide interval would squeeze them into a blot.
    ranges = _ranges(view, traces, with_bars=False)
    layout = _axes(view, "", ranges)
    layout["annotations"] = callouts(view, view.plane.points, "", ranges, is_named=True)
    for name, title in zip(("xaxis", "yaxis"), view.axis_titles, strict=True):
        layout[name]["title"] = {"text": title}
    figure = finish(go.Figure(traces, layout), height_px=520)
    return figure.update_layout(dragmode="pan", hovermode="closest")


def panels_figure(view: View) -> go.Figure:
    """Draw each method beside the unmitigated point, on shared axes and with every interval."""
    start, *others = curves(view.plane.points)
    columns = min(max(len(others), 1), _PANEL_COLUMNS)
    rows = math.ceil(max(len(others), 1) / columns)
    inner_px = max(rows * (_PANEL_PX + _PANEL_GAP_PX) - _PANEL_GAP_PX, 2 * _PANEL_PX)
    traces, numbers = [], ["", *map(str, range(2, len(others) + 1))]
    for number, curve in zip(numbers, others or [start], strict=True):
        panel = curve_traces(view, start, [])
        panel += curve_traces(view, curve, curve.points)
        panel += rings(view, curve.points + start.points)
        traces += [trace | {"xaxis": f"x{number}", "yaxis": f"y{number}"} for trace in panel]
    ranges = _ranges(view, traces, with_bars=True)
    layout: dict[str, Any] = {"shapes": [], "annotations": [], "showlegend": False}
    for at, (number, curve) in enumerate(zip(numbers, others or [start], strict=True)):
        row, column = divmod(at, columns)
        gap, axes = _PANEL_GAP_PX / inner_px, _axes(view, number, ranges)
        top, height = 1 - row * (1 + gap) / rows, (1 + gap) / rows - gap
        x_domain = [column / columns + 0.03 * (column > 0), (column + 1) / columns]
        layout["shapes"] += axes["shapes"]
        layout["annotations"] += callouts(view, curve.points, number, ranges, is_named=False)
        layout[f"xaxis{number}"] = axes["xaxis"] | {"domain": x_domain, "anchor": f"y{number}"}
        layout[f"yaxis{number}"] = axes["yaxis"] | {
            "domain": [max(top - height, 0), top],
            "anchor": f"x{number}",
            "showticklabels": column == 0,
        }
        layout["annotations"].append(_label(literal(curve.name), x_domain[0], top, xanchor="left"))
    x_title, y_title = view.axis_titles
    layout["annotations"] += [
        _label(x_title, 0.5, 0, yanchor="top", yshift=-28),
        _label(y_title, 0, 0.5, yanchor="middle", xanchor="right", xshift=-34, textangle=-90),
    ]
    margin = {"l": 60, "r": 10, "t": 36, "b": 56}
    return go.Figure(
        traces, layout | {"height": inner_px + 92, "margin": margin, "dragmode": "pan"}
    )


def _label(text: str, x: float, y: float, **style: Any) -> dict[str, Any]:
    place = {"x": x, "y": y, "xref": "paper", "yref": "paper", "yanchor": "bottom"}
    return {"text": text, "showarrow": False, **place, **style}


def _ranges(view: View, traces: Sequence[Trace], *, with_bars: bool) -> list[list[float]]:
    """Cover the traces, the line of no gap and the tolerance."""
    start, ranges = view.plane.baseline.utility.value, []
    lines = view.place(start - (view.tolerance_points or 0) / 100, 0)
    for axis, line in zip("xy", lines, strict=True):
        values = [line]
        for trace in traces:
            values += trace[axis]
            if with_bars and (bars := trace.get(f"error_{axis}")):
                for value, up, down in zip(
                    trace[axis], bars["array"], bars["arrayminus"], strict=True
                ):
                    values += [] if math.isnan(up) else [value + up, value - down]
        margin = max(0.09 * (span := max(values) - min(values)), (_NARROWEST_POINTS - span) / 2)
        ranges.append([min(values) - margin, max(values) + margin])
    return ranges


def _axes(view: View, number: str, ranges: list[list[float]]) -> dict[str, Any]:
    """Return one pair of axes, with the lines through the unmitigated point and at no gap."""
    start = view.plane.baseline
    x, y = view.place(start.utility.value, start.fairness.value)
    upright = {"xref": f"x{number}", "yref": f"y{number} domain", "y0": 0, "y1": 1}
    level = {"xref": f"x{number} domain", "yref": f"y{number}", "x0": 0, "x1": 1}
    dotted = {"type": "line", "layer": "below", "line": {"color": GREY, "width": 1, "dash": "dot"}}
    no_gap = view.place(0, 0)[1]
    words = {"text": "no gap" * (not number), "textposition": "start", "font": {"size": 11}}
    shapes = [
        dotted | upright | {"x0": x, "x1": x},
        dotted | level | {"y0": y, "y1": y},
        dotted | level | {"y0": no_gap, "y1": no_gap, "label": words | {"yanchor": "bottom"}},
    ]
    shapes[-1]["line"] = {"color": GREY, "width": 1.5, "dash": "dash"}
    if view.tolerance_points is not None:
        shade = {"type": "rect", "layer": "below", "fillcolor": faded(GREY, 0.15)}
        edges = {"x0": x - 200, "x1": x - view.tolerance_points, "line": {"width": 0}}
        shapes.append(shade | upright | edges)
    plain = {"zeroline": False, "showgrid": False, "ticks": "outside", "showline": True}
    return {
        "xaxis": plain | {"range": ranges[0]},
        "yaxis": plain | {"range": ranges[1]},
        "shapes": shapes,
    }
