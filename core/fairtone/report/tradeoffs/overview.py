"""The first figure of a trade-off: the overall score against the worst group's, or the gap."""

from typing import Any

import numpy as np
import plotly.graph_objects as go
from scipy.optimize import isotonic_regression

from fairtone.report.dots import error_bars
from fairtone.report.estimates import percent, points
from fairtone.report.style import GREY, finish, literal, shortened
from fairtone.report.tradeoffs.findings import short_name
from fairtone.report.tradeoffs.marks import Curve, Trace, backdrop, curves, faded, ring
from fairtone.report.tradeoffs.view import View
from fairtone.stats.estimates import Estimate
from fairtone.studies.tradeoffs.points import SweepPoint
from fairtone.studies.tradeoffs.tradeoff import PointScores

_HEIGHT_PX, _LABEL_PX, _LABEL_CHARS, _CHARACTER_PX = 480, 21, 34, 6.6
_NARROWEST_POINTS = 2


def overview_key(view: View, *, shows_gap: bool) -> str:
    seeds = len(view.tradeoff.baseline.by_seed)
    sentences = [
        f"Each mark is the mean of {seeds} seeds." if seeds > 1 else "Each mark is one run.",
        "A line joins one method's strengths, and larger marks are stronger.",
        f"A bar is the 95% interval of the change in {'the gap' if shows_gap else 'that score'} "
        "from the baseline, so a bar that crosses the dotted line may be chance.",
    ]
    if far := [point.name for point in view.tradeoff.points if point not in view.framed_points]:
        sentences.append(f"Far below the others, and not drawn: {'; '.join(far)}.")
    return " ".join(sentences)


def overview_figure(view: View, *, shows_gap: bool = False) -> go.Figure:
    """Up and to the right is better. Each curve is named beside the plot, so none is covered."""
    tradeoff, framed = view.tradeoff, view.framed_points
    heights = {p: _height(tradeoff.results[p.name], shows_gap=shows_gap) for p in framed}
    places = {
        p: (100 * tradeoff.results[p.name].utility.value, 100 * heights[p].value) for p in framed
    }
    shown = [curve.only([point.name for point in framed]) for curve in curves(tradeoff.points)]
    shown = [curve for curve in shown if curve.points]
    pick = min if shows_gap else max
    named = [
        next(
            (p for p in c.points if p.name == view.chosen),
            pick(c.points, key=lambda p: places[p][1]),
        )
        for c in shown
    ]
    ends = [
        100 * end for p in named for end in (heights[p].low, heights[p].high) if end is not None
    ]
    x_range = _padded([x for x, _ in places.values()])
    y_range = _padded([y for _, y in places.values()] + ends)[:: -1 if shows_gap else 1]
    label_heights = _spread([places[point][1] for point in named], *y_range)

    traces, labels = list[Trace](), list[dict[str, Any]]()
    for curve, point, label_y in zip(shown, named, label_heights, strict=True):
        (x, y), height = places[point], heights[point]
        bar = error_bars([(height.low, height.value, height.high)], 100, faded(curve.color, 0.6))
        leader = {"color": faded(curve.color, 0.3), "width": 1}
        traces.append(backdrop([x, x_range[1]], [y, label_y], mode="lines", line=leader))
        traces.append(
            backdrop([x], [y], mode="none", error_y=bar | {"thickness": 1.5, "width": 3})
        )
        labels.append(_label(view, curve, point) | {"y": label_y})
    for curve in shown:
        x_values, y_values = zip(*(places[point] for point in curve.points), strict=True)
        hovers = [_hover(tradeoff.results[point.name]) for point in curve.points]
        line = {"mode": "lines+markers", "line": {"color": curve.color, "width": 2}}
        traces.append(curve.marks(x_values, y_values, hovers) | line)
    for point in (point for point in framed if point.name in (view.chosen, view.selected)):
        traces.append(mark := ring(*([value] for value in places[point])))
        if point.name == view.chosen:
            mark["marker"] |= {"symbol": "star-open", "size": 30}

    metric, (x, y) = tradeoff.evaluation.metric, places[tradeoff.points[0]]
    corner = {
        "x": 1,
        "y": 1,
        "xref": "paper",
        "yref": "paper",
        "xanchor": "right",
        "yanchor": "bottom",
    }
    labels.append(corner | {"text": "better ↗", "showarrow": False, "font": {"color": GREY}})
    figure = finish(go.Figure(traces, {"annotations": labels, "showlegend": False}), _HEIGHT_PX)
    dotted = {"line": {"color": GREY, "width": 1, "dash": "dot"}, "layer": "below"}
    figure.add_vline(x, **dotted).add_hline(y, **dotted)
    axis = {"zeroline": False, "showgrid": False, "ticks": "outside", "showline": True}
    y_title = f"Gap in {metric} (points)" if shows_gap else f"Worst group's {metric} (%)"
    return figure.update_layout(
        xaxis=axis | {"title": f"Overall {metric} (%)", "range": x_range},
        yaxis=axis | {"title": y_title, "range": y_range},
        margin={
            "r": _CHARACTER_PX * max(len(label["text"].replace("<b>", "")) for label in labels)
            + 16
        },
        hovermode="closest",
    )


def _height(result: PointScores, *, shows_gap: bool) -> Estimate:
    """Return the gap or the worst group's score, with the interval of its change around it."""
    if shows_gap:
        value = result.scores.gaps.gap or 0
        change: Estimate | None = result.scores.gap_change
    else:
        value = result.scores.groups[result.worst_group].value
        change = result.group_changes[result.worst_group]
    if change is None or change.low is None or change.high is None:
        return Estimate(value)
    return Estimate(value, value + change.low - change.value, value + change.high - change.value)


def _label(view: View, curve: Curve, point: SweepPoint) -> dict[str, Any]:
    is_chosen, tradeoff = point.name == view.chosen, view.tradeoff
    text = shortened(short_name(tradeoff, curve.name).partition(", no ")[0], _LABEL_CHARS)
    if point == tradeoff.points[0]:
        text += ", the baseline"
    return {
        "text": f"<b>★ {text}</b>" if is_chosen else text,
        "font": {"color": curve.color, "size": 13},
        **{"x": 1, "xref": "paper", "xanchor": "left", "showarrow": False},
    }


def _hover(result: PointScores) -> str:
    lines = [f"<b>{literal(result.point.name)}</b>", f"Overall: {percent(result.utility)}"]
    for name, change in result.group_changes.items():
        moved = "" if result.is_baseline else f", a change of {points(change)}"
        lines.append(f"{literal(name)}: {change.after:.1%}{moved}")
    return "<br>".join(lines)


def _padded(values: list[float]) -> list[float]:
    low, high = min(values), max(values)
    margin = max(0.08 * (high - low), (_NARROWEST_POINTS - (high - low)) / 2)
    return [low - margin, high + margin]


def _spread(heights: list[float], bottom: float, top: float) -> list[float]:
    """Move labels as little as possible, so that they keep their order and do not overlap."""
    step = min(_LABEL_PX / (_HEIGHT_PX - 90), 1 / len(heights))
    shares = (np.array(heights) - bottom) / (top - bottom)
    order, steps = shares.argsort(), step * np.arange(len(heights))
    lowest = isotonic_regression(shares[order] - steps).x.clip(step / 2, 1 - steps[-1] - step / 2)
    shares[order] = lowest + steps
    return (bottom + shares * (top - bottom)).tolist()
