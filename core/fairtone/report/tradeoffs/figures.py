"""Fairness against utility: all methods together, or a panel for each."""

import math
from collections.abc import Sequence
from typing import Any

import plotly.graph_objects as go

from fairtone.report.style import GREY, finish, literal
from fairtone.report.tradeoffs.marks import Trace, backdrop, curves, faded
from fairtone.report.tradeoffs.published_figure import published_traces
from fairtone.report.tradeoffs.view import FAR_POINTS, View, curve_traces, highlights
from fairtone.wording import listed

_PANEL_COLUMNS = 3
_NARROWEST_POINTS = 2
_PANEL_PX, _PANEL_GAP_PX = 160, 62
# Along the top, Plotly's buttons would cover the legend or a panel's title.
_TOOLS = {"dragmode": "zoom", "modebar": {"orientation": "v"}, "margin": {"r": 34}}


def figure_key(view: View, *, in_panels: bool) -> str:
    runs = view.tradeoff.runs
    sentences = ["Further right is more accurate, and nearer 'no gap' is fairer."]
    if in_panels and view.chosen:
        sentences.append("A star is the rule's pick.")
    if any(point.strength for point in runs):
        sentences.append("Marks grow with the strength λ.")
    if any(len(seeds) > 1 for seeds in runs.values()):
        sentences.append("Small dots are single seeds.")
    paired = " (paired by speaker and seed)" if view.as_changes else ""
    whose = "" if in_panels else " for the selected point, and may run off the figure"
    sentences.append(f"Bars are 95% intervals{paired}{whose}.")
    sentences.append("Dotted lines cross at the unmitigated point.")
    if far := _off_the_figure(view, in_panels=in_panels):
        sentences.append(f"Off the close-up, losing over {FAR_POINTS:g} points: {listed(far)}.")
    return " ".join(sentences)


def tradeoff_figure(view: View) -> go.Figure:
    """Draw every method in one figure. Only the selected point has bars, to keep it legible."""
    front = view.all_coordinates(view.tradeoff.pareto_front(view.lift, by_changes=view.as_changes))
    band = {"color": faded(GREY, 0.22), "width": 12}
    dots = {"color": band["color"], "size": 22, "opacity": 1}
    traces = [
        backdrop(*front, mode="lines+markers", line=band, marker=dots, name="Pareto front")
        | {"showlegend": True, "legendrank": 1001}
    ]
    for curve in curves(view.tradeoff.points):
        barred = [point for point in curve.points if point.name == view.selected]
        traces += curve_traces(view, curve, barred)
    traces += highlights(view, view.tradeoff.points)
    overlay = _overlay(view)
    # The range is the points' own, since one wide interval would squeeze them into a blot.
    ranges = _ranges(view, overlay, with_bars=False)
    layout = _axes(view, "", ranges)
    layout["annotations"] = _no_gap_arrow(view, ranges[1])
    for name, title in zip(("xaxis", "yaxis"), view.axis_titles, strict=True):
        layout[name]["title"] = {"text": title}
    figure = finish(go.Figure(traces + overlay, layout), height_px=500)
    return figure.update_layout(_TOOLS, hovermode="closest")


def panels_figure(view: View) -> go.Figure:
    """Draw each method beside the unmitigated point, on shared axes and with every interval."""
    baseline, *others = curves(view.tradeoff.points)
    columns = min(max(len(others), 1), _PANEL_COLUMNS)
    rows = math.ceil(max(len(others), 1) / columns)
    inner_px = max(rows * (_PANEL_PX + _PANEL_GAP_PX) - _PANEL_GAP_PX, 2 * _PANEL_PX)
    traces, numbers = [], ["", *map(str, range(2, len(others) + 1))]
    for number, curve in zip(numbers, others or [baseline], strict=True):
        panel = curve_traces(view, baseline, [])
        panel += curve_traces(view, curve, curve.points)
        panel += highlights(view, curve.points + baseline.points)
        traces += [trace | {"xaxis": f"x{number}", "yaxis": f"y{number}"} for trace in panel]
    ranges = _ranges(view, [], with_bars=True)
    layout: dict[str, Any] = {"shapes": [], "annotations": [], "showlegend": False}
    for at, (number, curve) in enumerate(zip(numbers, others or [baseline], strict=True)):
        row, column = divmod(at, columns)
        gap, axes = _PANEL_GAP_PX / inner_px, _axes(view, number, ranges)
        top, height = 1 - row * (1 + gap) / rows, (1 + gap) / rows - gap
        x_domain = [column / columns + 0.03 * (column > 0), (column + 1) / columns]
        layout["shapes"] += axes["shapes"]
        layout[f"xaxis{number}"] = axes["xaxis"] | {"domain": x_domain, "anchor": f"y{number}"}
        layout[f"yaxis{number}"] = axes["yaxis"] | {
            "domain": [max(top - height, 0), top],
            "anchor": f"x{number}",
            "showticklabels": column == 0,
        }
        layout["annotations"].append(_label(literal(curve.name), x_domain[0], top, xanchor="left"))
    x_title, y_title = view.axis_titles
    layout["annotations"] += _no_gap_arrow(view, ranges[1])
    layout["annotations"] += [
        _label(x_title, 0.5, 0, yanchor="top", yshift=-28),
        _label(y_title, 0, 0.5, yanchor="middle", xanchor="right", xshift=-34, textangle=-90),
    ]
    size = {"height": inner_px + 92, "margin": {"l": 60, "t": 36, "b": 56}}
    return go.Figure(traces, layout | size).update_layout(_TOOLS)


def _overlay(view: View) -> list[Trace]:
    if not view.with_published:
        return []
    return published_traces(view.tradeoff.evaluation.metric, as_changes=view.as_changes)


def _off_the_figure(view: View, *, in_panels: bool) -> list[str]:
    """Bars and published points widen the axes, and can bring a far point back into view."""
    (left, right), (bottom, top) = _ranges(view, _overlay(view), with_bars=in_panels)
    return [
        point.name
        for point, x, y in zip(
            view.far_points, *view.all_coordinates(view.far_points), strict=True
        )
        if not (left <= x <= right and bottom <= y <= top)
    ]


def _label(text: str, x: float, y: float, **style: Any) -> dict[str, Any]:
    position = {"x": x, "y": y, "xref": "paper", "yref": "paper", "yanchor": "bottom"}
    return {"text": text, "showarrow": False, **position, **style}


def _ranges(view: View, overlay: Sequence[Trace], *, with_bars: bool) -> list[list[float]]:
    """Cover the points and their seeds, and the lines of the tolerance and of no gap if near."""
    baseline, points = view.tradeoff.baseline.utility.value, view.framed_points
    lines = view.coordinates(baseline - (view.tolerance_points or 0) / 100, 0)
    seeds = [xy for point in points for xy in view.seed_coordinates(point)]
    ranges = []
    for axis, line in enumerate(lines):
        values = [xy[axis] for xy in seeds] + view.all_coordinates(points)[axis]
        values += [value for trace in overlay for value in trace["xy"[axis]]]
        if with_bars:
            bars = (view.estimates(point)[axis] for point in points)
            values += [100 * end for bar in bars for end in (bar.low, bar.high) if end is not None]
        low, high = min(*values, line), max(*values, line)
        # A distant line of no gap would take the room that the points need.
        if axis == 1 and view.is_close_up and high - low > 2 * (max(values) - min(values)):
            low, high = min(values), max(values)
        margin = max(0.09 * (high - low), (_NARROWEST_POINTS - (high - low)) / 2)
        ranges.append([low - margin, high + margin])
    return ranges


def _no_gap_arrow(view: View, y_range: list[float]) -> list[dict[str, Any]]:
    """SweepPoint to the line of no gap, if it lies off the figure."""
    no_gap = view.coordinates(0, 0)[1]
    if y_range[0] <= no_gap <= y_range[1]:
        return []
    is_above = no_gap > y_range[1]
    text = f"{'↑' if is_above else '↓'} no gap at {no_gap:+.1f}".replace("+0.0", "0")
    side = "top" if is_above else "bottom"
    return [_label(text, 0, 1 if is_above else 0, xanchor="left", yanchor=side, font={"size": 11})]


def _axes(view: View, number: str, ranges: list[list[float]]) -> dict[str, Any]:
    """Return one pair of axes, with the lines through the unmitigated point and at no gap."""
    baseline = view.tradeoff.baseline
    x, y = view.coordinates(baseline.utility.value, baseline.fairness.value)
    upright = {"xref": f"x{number}", "yref": f"y{number} domain", "y0": 0, "y1": 1}
    level = {"xref": f"x{number} domain", "yref": f"y{number}", "x0": 0, "x1": 1}
    dotted = {"type": "line", "layer": "below", "line": {"color": GREY, "width": 1, "dash": "dot"}}
    no_gap = view.coordinates(0, 0)[1]
    words = {"text": "" if number else "no gap", "textposition": "start", "font": {"size": 11}}
    shapes = [
        dotted | upright | {"x0": x, "x1": x},
        dotted | level | {"y0": y, "y1": y},
        dotted | level | {"y0": no_gap, "y1": no_gap, "label": words | {"yanchor": "top"}},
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
