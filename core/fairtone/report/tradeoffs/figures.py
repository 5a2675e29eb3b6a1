"""A trade-off's figures: overall score against fairness, and the changes as dots."""

# Annotations would load Plotly's figures, which a terminal does not need.
from __future__ import annotations

from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np
import plotly.graph_objects as go

from fairtone.mitigation.catalogue import METHODS, UNMITIGATED
from fairtone.report import style
from fairtone.report.dots import error_bars, rule
from fairtone.report.numbers import PUBLISHED, percent, points
from fairtone.report.style import BLUE, GREEN, GREY, OLIVE, ORANGE, PINK, RED, SKY, literal
from fairtone.report.systems import rows_figure
from fairtone.report.tradeoffs.findings import fairness_meaning, short_name
from fairtone.stats.estimates import Estimate
from fairtone.studies.tradeoffs.selection import PAPER_TOLERANCES_POINTS
from fairtone.studies.tradeoffs.tradeoff import Tradeoff

WORST, FAIRNESS = HEIGHTS = "Worst group", "The paper's U and F"
FAR_POINTS = max(PAPER_TOLERANCES_POINTS)

# There are more methods than colours that stay apart, so each also has a shape of its own.
_COLORS = (GREY, RED, SKY, BLUE, PINK, PINK, OLIVE, GREEN, OLIVE, ORANGE)
_SYMBOLS = (
    *("square", "triangle-up", "diamond", "circle", "triangle-left"),
    *("triangle-right", "pentagon", "triangle-down", "cross", "hexagon"),
)
_NCAL = "NCAL is an adversary that also sees the labels or the model's answers."
_ABBREVIATIONS = {
    UNMITIGATED: "ERM is plain training.",
    "ncal1": _NCAL,
    "ncal2": _NCAL,
    "group_dro": "Group DRO weights the groups that do worst.",
}
_HEIGHT_PX = 520
_FAINT = 0.35
_DOTTED = {"line": {"color": GREY, "width": 1, "dash": "dot"}, "layer": "below"}
_AXIS = {"zeroline": False, "showgrid": False, "ticks": "outside", "showline": True}


@dataclass(frozen=True)
class View:
    """``selected`` names the point that is looked at, and ``chosen`` the rule's pick."""

    tradeoff: Tradeoff
    selected: str | None = None
    chosen: str | None = None
    height: str = WORST
    is_close_up: bool = False

    @property
    def far_points(self) -> list[str]:
        """The points that a close-up leaves out, as they lose more than the paper tolerates."""
        changes = self.tradeoff.compared.overall_changes if self.is_close_up else {}
        far = [name for name, change in changes.items() if 100 * change.value < -FAR_POINTS]
        return [name for name in far if name not in (self.selected, self.chosen)]

    def height_of(self, point: str) -> Estimate:
        """Return a point's height, with the interval of its change around it."""
        tradeoff, gaps = self.tradeoff, self.tradeoff.gaps[point]
        if self.height == FAIRNESS:
            value, change = tradeoff.fairness(point).value, tradeoff.fairness_change(point)
        else:
            change = tradeoff.group_changes(point)[gaps.worst_group or ""]
            value = gaps.worst_score or 0
        if change.low is None or change.high is None:
            return Estimate(value)
        offset = value - change.value
        return Estimate(value, change.low + offset, min(change.high + offset, 1))


def figure_key(view: View) -> str:
    tradeoff, far, is_fairness = view.tradeoff, view.far_points, view.height == FAIRNESS
    sentences = ["A line joins one method's strengths, and larger marks are stronger."]
    if tradeoff.table.grouping.can_be_tested:
        sentences.append(
            "A bar is the 95% interval of the change from the baseline, so a bar that crosses "
            "the dotted line may be chance."
        )
    if any(point.collapsed for name, point in tradeoff.points.items() if name not in far):
        sentences.append("A × marks a point with a run that collapsed.")
    shown = {point.method for name, point in tradeoff.points.items() if name not in far}
    sentences += dict.fromkeys(_ABBREVIATIONS[m] for m in _ABBREVIATIONS if m in shown)
    if view.chosen:
        sentences.append("The star is the model that the valid data pick.")
    if is_fairness:
        sentences.append("F nearer zero is fairer, and the grey band is the Pareto front.")
    if is_fairness and len(tradeoff.published):
        sentences.append(
            "Open grey marks are published, with other models and training data. Each square "
            "is an unmitigated model, joined to its mitigated ones."
        )
    if far:
        sentences.append(f"Losing over {FAR_POINTS:g} points, and not drawn: {'; '.join(far)}.")
    return " ".join(sentences)


def tradeoff_figure(view: View) -> go.Figure:
    """Draw a curve for each method. Marks carry their points' names."""
    tradeoff, far = view.tradeoff, view.far_points
    heights = {name: view.height_of(name) for name in tradeoff.points if name not in far}
    x = {name: 100 * tradeoff.utility(name).value for name in heights}
    y = {name: 100 * height.value for name, height in heights.items()}

    def marks(names: list[str], **options: Any) -> dict[str, Any]:
        return {"x": [x[name] for name in names], "y": [y[name] for name in names], **options}

    # What takes no clicks can never hide a point.
    inert = {"hoverinfo": "skip", "showlegend": False}
    traces, y_title = [], f"Worst group's {tradeoff.metric} (%)"
    shapes = [
        rule("x", x[tradeoff.baseline], **_DOTTED),
        rule("y", y[tradeoff.baseline], **_DOTTED),
    ]
    if view.height == FAIRNESS:
        y_title = f"Fairness F: {literal(fairness_meaning(tradeoff))} (points)"
        front = [name for name in tradeoff.pareto_front() if name in heights]
        band = {"line": {"color": style.SHADE, "width": 12}, "marker": {"size": 22}}
        traces += [*_published_traces(tradeoff), marks(front, **band, **inert)]
        no_gap = {"text": "no gap", "textposition": "end", "yanchor": "bottom"}
        shapes.append(rule("y", 0, line={"color": GREY, "dash": "dash"}, label=no_gap))
    for curve, (color, symbol) in _styles(tradeoff).items():
        if not (names := [name for name in heights if tradeoff.points[name].curve == curve]):
            continue
        spans = [(heights[name].low, heights[name].value, heights[name].high) for name in names]
        symbols = ["x" if tradeoff.points[name].collapsed else symbol for name in names]
        sizes = np.linspace(8, 15, len(names)).tolist() if len(names) > 1 else 12
        trace = marks(
            names,
            error_y=error_bars(spans, 100, style.translucent(color, _FAINT))
            | {"thickness": 1, "width": 2},
            name=style.shortened(short_name(tradeoff, curve), 44),
            customdata=[[name] for name in names],
            line={"color": color, "width": 2},
            marker={"symbol": symbols, "size": sizes, "opacity": 1, "line": {"width": 0}},
            # After a click, Plotly would fade every other mark.
            unselected={"marker": {"opacity": 1}},
            hovertext=[_hover(tradeoff, name) for name in names],
            hoverinfo="text",
        )
        traces.append(trace)
    for name, symbol in {view.selected: "circle-open", view.chosen: "star-open"}.items():
        if name in heights:
            ring = {"symbol": symbol, "size": 28, "color": GREY, "line": {"width": 2}}
            traces.append(marks([str(name)], marker=ring, **inert))
    layout = {
        "xaxis": _AXIS | {"title": {"text": f"Utility U: overall {tradeoff.metric} (%)"}},
        "yaxis": _AXIS | {"title": {"text": y_title}},
        "shapes": shapes,
        "showlegend": True,
    }
    data = [trace | {"mode": "lines+markers"} for trace in traces]
    return style.finish(go.Figure(data, layout), _HEIGHT_PX, l=70, b=60)


def group_changes_figure(tradeoff: Tradeoff, point: str) -> go.Figure:
    rows = {group: {group: change} for group, change in tradeoff.group_changes(point).items()}
    return rows_figure(rows, f"Change in {tradeoff.metric} (points)", points, are_changes=True)


def _styles(tradeoff: Tradeoff) -> dict[str, tuple[str, str]]:
    """Return each curve's colour and symbol. A method or a front-end keeps its own everywhere."""
    curves = {point.curve: point for point in tradeoff.points.values()}
    first_curves = {point.method: name for name, point in reversed(curves.items())}
    places = {first_curves[m]: place for place, m in enumerate(METHODS) if m in first_curves}
    free = (place for place in count(1) if place not in places.values())
    frontends = {point.frontend for point in curves.values()} & style.FRONTEND_COLORS.keys()
    styles = {}
    for name, point in curves.items():
        place = (places[name] if name in places else next(free)) % len(_COLORS)
        color = _COLORS[place]
        if point.frontend and len(frontends) == len(curves) > 1:
            color = style.FRONTEND_COLORS[point.frontend]
        styles[name] = color, _SYMBOLS[place]
    return styles


def _hover(tradeoff: Tradeoff, point: str) -> str:
    lines = [
        f"{point}: {collapse}" if (collapse := tradeoff.points[point].collapse) else point,
        f"U: {percent(tradeoff.utility(point))}",
        f"F: {points(tradeoff.fairness(point))}",
    ]
    for name, change in tradeoff.group_changes(point).items():
        moved = "" if point == tradeoff.baseline else f", a change of {points(change)}"
        lines.append(f"{name}: {change.after:.1%}{moved}")
    return "<br>".join(map(literal, lines))


def _published_traces(tradeoff: Tradeoff) -> list[dict[str, Any]]:
    """Join each unmitigated model, an open square, to its mitigated ones, open circles."""
    by_corpus = tradeoff.published.groupby("train", sort=False)
    pairs = [rows.iloc[[0, at]] for _, rows in by_corpus for at in range(1, len(rows))]
    return [
        {
            "x": pair[f"{tradeoff.metric} U"].tolist(),
            "y": pair[f"{tradeoff.metric} F"].tolist(),
            "text": (pair["method"] + ", trained on " + pair["train"]).tolist(),
            "name": PUBLISHED,
            "legendgroup": PUBLISHED,
            "showlegend": pair is pairs[0],
            "line": {"color": style.translucent(GREY, _FAINT), "width": 1, "dash": "dashdot"},
            "marker": {"color": GREY, "size": 9, "symbol": ["square-open", "circle-open"]},
            "hovertemplate": "Published: %{text}<br>U: %{x:.2f}, F: %{y:+.2f}<extra></extra>",
        }
        for pair in pairs
    ]
