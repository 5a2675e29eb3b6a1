"""A trade-off's figures: overall score against fairness, and the changes as dots."""

from dataclasses import dataclass
from functools import partial
from itertools import count
from typing import Any

import numpy as np
import plotly.graph_objects as go
from scipy.optimize import isotonic_regression

from fairtone.mitigation.catalogue import METHODS
from fairtone.report.blocks import Plot
from fairtone.report.dots import Dot, dot_figure, error_bars, mark_level
from fairtone.report.numbers import PUBLISHED, percent, points
from fairtone.report.style import (
    BLUE,
    FRONTEND_COLORS,
    GREEN,
    GREY,
    OLIVE,
    ORANGE,
    PINK,
    RED,
    SKY,
    finish,
    group_colors,
    literal,
    shortened,
)
from fairtone.report.tradeoffs.findings import fairness_meaning, short_name
from fairtone.stats.estimates import Estimate
from fairtone.studies.tradeoffs.analysis import Analysis
from fairtone.studies.tradeoffs.selection import PAPER_TOLERANCES_POINTS
from fairtone.studies.tradeoffs.tradeoff import Tradeoff, published_points

WORST, GAP, FAIRNESS = HEIGHTS = "Worst group", "Gap", "The paper's U and F"
FAR_POINTS = max(PAPER_TOLERANCES_POINTS)

# There are more methods than colours that stay apart, so each also has a shape of its own.
_COLORS = (GREY, RED, SKY, BLUE, PINK, PINK, OLIVE, GREEN, ORANGE, ORANGE)
_SYMBOLS = (
    *("square", "triangle-up", "diamond", "circle", "triangle-left"),
    *("triangle-right", "pentagon", "triangle-down", "cross", "hexagon"),
)
_HEIGHT_PX, _LABEL_PX, _LABEL_CHARS, _CHARACTER_PX = 480, 21, 34, 6.6
_NARROWEST_POINTS = 2
_DOTTED = {"line": {"color": GREY, "width": 1, "dash": "dot"}, "layer": "below"}


@dataclass(frozen=True)
class View:
    """``selected`` names the point that is looked at, and ``chosen`` the rule's pick."""

    tradeoff: Tradeoff
    selected: str | None = None
    chosen: str | None = None
    lift: str | None = None
    height: str = WORST
    with_published: bool = False
    is_close_up: bool = False
    tolerance_points: float | None = None
    """Shades what the rule refuses, which makes sense on valid data alone."""

    @property
    def far_points(self) -> list[str]:
        """The points that a close-up leaves out, as they lose more than the paper tolerates."""
        changes = self.tradeoff.compared.overall_changes if self.is_close_up else {}
        far = [name for name, change in changes.items() if 100 * change.value < -FAR_POINTS]
        return [name for name in far if name not in (self.selected, self.chosen)]

    def height_of(self, point: str) -> Estimate:
        """Return a point's height, with the interval of its change around it."""
        tradeoff, gaps = self.tradeoff, self.tradeoff.compared.gaps[point]
        if self.height == FAIRNESS:
            value, change = tradeoff.fairness(point).value, tradeoff.fairness_change(point)
        elif self.height == GAP:
            value, change = gaps.gap or 0, tradeoff.compared.gap_changes.get(point, Estimate(0))
        else:
            change = tradeoff.group_changes(point)[gaps.worst_group or ""]
            value = gaps.worst_score or 0
        if change.low is None or change.high is None:
            return Estimate(value)
        offset = value - change.value
        return Estimate(value, change.low + offset, change.high + offset)


@dataclass(frozen=True)
class _Curve:
    name: str
    points: list[str]
    color: str
    symbol: str


def report_plots(analysis: Analysis, chosen: str | None, lift: str | None) -> list[Plot]:
    views = [View(analysis.reported, chosen, chosen, lift, height) for height in (WORST, FAIRNESS)]
    plots = [Plot(partial(tradeoff_figure, view), figure_key(view)) for view in views]
    return [*plots, *changes_plots(analysis.reported), *probe_plots(analysis)]


def figure_key(view: View) -> str:
    seeds = view.tradeoff.compared.seeds[view.tradeoff.baseline]
    sentences = [
        f"Each mark is the mean of {seeds} seeds." if seeds > 1 else "Each mark is one run.",
        "A line joins one method's strengths, and larger marks are stronger.",
        "A bar is the 95% interval of the change from the baseline, so a bar that crosses the "
        "dotted line may be chance.",
    ]
    if view.height == FAIRNESS:
        sentences.append("F nearer zero is fairer, and the grey band is the Pareto front.")
    if view.with_published:
        sentences.append(
            "Open grey marks are published, on other data and with other models. Each square "
            "is an unmitigated model, joined to its mitigated ones."
        )
    if view.tolerance_points is not None:
        sentences.append("The rule refuses the shaded points, which lose δ or more.")
    if view.far_points:
        sentences.append(
            f"Losing over {FAR_POINTS:g} points, and not drawn: {'; '.join(view.far_points)}."
        )
    return " ".join(sentences)


def tradeoff_figure(view: View) -> go.Figure:
    """Each curve is named beside the plot, so none is covered. Marks carry their points' names."""
    tradeoff, metric, far = view.tradeoff, view.tradeoff.evaluation.metric, view.far_points
    heights = {name: view.height_of(name) for name in tradeoff.points if name not in far}
    x = {name: 100 * tradeoff.utility(name).value for name in heights}
    y = {name: 100 * height.value for name, height in heights.items()}
    curves = _curves(tradeoff, list(heights))
    named = [_point_to_name(view, curve) for curve in curves]
    barred = [name for name in heights if name in (*named, view.selected)]

    figure = go.Figure(_published_traces(metric) if view.with_published else [])
    ends = [
        100 * end for n in barred for end in (heights[n].low, heights[n].high) if end is not None
    ]
    x_range = _padded([*x.values(), *(value for trace in figure.data for value in trace.x)])
    y_range = _padded([*y.values(), *ends, *(value for trace in figure.data for value in trace.y)])
    if view.height == GAP:
        y_range.reverse()

    def backdrop(names: list[str], **style: Any) -> None:
        """Draw what takes no clicks, so that it never hides a point."""
        place = {"x": [x[name] for name in names], "y": [y[name] for name in names]}
        figure.add_scatter(**(place | style), hoverinfo="skip")

    if view.height == FAIRNESS:
        front = [name for name in tradeoff.pareto_front(view.lift) if name in heights]
        band = {"color": _faded(GREY, 0.22), "width": 12}
        backdrop(front, mode="lines+markers", line=band, marker_size=22)
        figure.add_hline(0, line={"color": GREY, "dash": "dash"}, annotation_text="no gap")
    label_heights = _spread([y[name] for name in named], *y_range)
    for curve, point, label_y in zip(curves, named, label_heights, strict=True):
        leader = {"color": _faded(curve.color, 0.3), "width": 1}
        backdrop([], x=[x[point], x_range[1]], y=[y[point], label_y], mode="lines", line=leader)
        figure.add_annotation(_label(view, curve), y=label_y)
        own = [name for name in curve.points if name in barred]
        spans = [(heights[name].low, heights[name].value, heights[name].high) for name in own]
        bars = error_bars(spans, 100, _faded(curve.color, 0.6)) | {"thickness": 1.5, "width": 3}
        backdrop(own, mode="none", error_y=bars)
    for curve in curves:
        sizes = np.linspace(8, 15, len(curve.points)).tolist() if len(curve.points) > 1 else 12
        figure.add_scatter(
            x=[x[name] for name in curve.points],
            y=[y[name] for name in curve.points],
            name=literal(curve.name),
            customdata=[[name] for name in curve.points],
            mode="lines+markers",
            line={"color": curve.color, "width": 2},
            marker={"symbol": curve.symbol, "size": sizes, "opacity": 1, "line_width": 0},
            hovertext=[_hover(tradeoff, name) for name in curve.points],
            hoverinfo="text",
        )
    for name in heights.keys() & {view.chosen, view.selected}:
        symbol = "star-open" if name == view.chosen else "circle-open"
        ring = {"symbol": symbol, "size": 28, "color": GREY, "line_width": 2}
        backdrop([name], mode="markers", marker=ring)

    figure.add_vline(x[tradeoff.baseline], **_DOTTED).add_hline(y[tradeoff.baseline], **_DOTTED)
    if view.tolerance_points is not None:
        edge = x[tradeoff.baseline] - view.tolerance_points
        figure.add_vrect(
            edge - 200, edge, fillcolor=_faded(GREY, 0.15), line_width=0, layer="below"
        )
    y_title = {
        WORST: f"Worst group's {metric} (%)",
        GAP: f"Gap in {metric} (points, up is smaller)",
        FAIRNESS: f"Fairness F: {literal(fairness_meaning(tradeoff))} (points)",
    }
    axis = {"zeroline": False, "showgrid": False, "ticks": "outside", "showline": True}
    label_chars = max(len(one.text.replace("<b>", "")) for one in figure.layout.annotations)
    # After a click, Plotly would fade every other mark.
    figure.update_traces(unselected_marker_opacity=1)
    return finish(figure, _HEIGHT_PX).update_layout(
        xaxis=axis | {"title": f"Utility U: overall {metric} (%)", "range": x_range},
        yaxis=axis | {"title": y_title[view.height], "range": y_range},
        margin_r=_CHARACTER_PX * label_chars + 16,
        hovermode="closest",
        showlegend=False,
    )


def changes_plots(tradeoff: Tradeoff) -> list[Plot]:
    """Draw every point's changes in U and in F, if there is any but the unmitigated one."""
    if not (names := list(tradeoff.compared.by_candidate)):
        return []
    colors = _point_colors(tradeoff, names)
    dots = [
        Dot(row, one, colors[name], hover=[points(one)], is_filled=one.is_significant, panel=panel)
        for row, name in enumerate(names)
        for panel, one in enumerate(
            [tradeoff.utility_change(name), tradeoff.fairness_change(name)]
        )
    ]
    rows = [short_name(tradeoff, name) for name in names]
    titles = ["Change in U (points)", "Change in F (points)"]
    key = "Bars are 95% intervals. A filled dot is one that chance is unlikely to explain."
    return [Plot(partial(dot_figure, dots, rows, titles, has_zero_line=True, row_px=26), key)]


def group_changes_figure(tradeoff: Tradeoff, point: str) -> go.Figure:
    changes = tradeoff.group_changes(point)
    colors = group_colors(changes)
    dots = [
        Dot(row, one, colors[name], label=points(one.value), hover=[f"{name}: {points(one)}"])
        for row, (name, one) in enumerate(changes.items())
    ]
    title = f"Change in {tradeoff.evaluation.metric} (points)"
    return dot_figure(dots, list(changes), [title], has_zero_line=True)


def probe_plots(analysis: Analysis) -> list[Plot]:
    """Draw each point's probe, if the runs probed their features."""
    if not (probes := analysis.probes):
        return []
    first, colors = next(iter(probes.values())), _point_colors(analysis.reported, list(probes))

    def draw() -> go.Figure:
        dots = []
        for row, (name, probe) in enumerate(probes.items()):
            score = Estimate(probe.score, min(probe.by_seed), max(probe.by_seed))
            dots.append(Dot(row, score, colors[name], hover=[f"{probe.score:.1%}"]))
        rows = [short_name(analysis.reported, name) for name in probes]
        figure = dot_figure(dots, rows, [f"Probe's {first.metric} (%)"], row_px=26)
        if first.from_pitch is not None:
            mark_level(figure, 100 * first.from_pitch, "pitch alone")
        return mark_level(figure, 100 * first.chance, "chance")

    key = (
        "A probe is a small network that guesses the attribute from a model's features. "
        "Further left, it does worse. A bar spans a point's seeds."
    )
    return [Plot(draw, key)]


def _curves(tradeoff: Tradeoff, shown: list[str]) -> list[_Curve]:
    """A method keeps its style from study to study, and so does a front-end's colour."""
    firsts = {point.curve: point for point in tradeoff.points.values()}
    styles: dict[str, int] = {}
    for name, point in firsts.items():
        usual = list(METHODS).index(point.method) if point.method in METHODS else None
        if usual is not None and usual not in styles.values():
            styles[name] = usual
    free = (style for style in count(1) if style not in styles.values())
    styles |= {name: next(free) for name in firsts if name not in styles}
    colors = {name: _COLORS[style % len(_COLORS)] for name, style in styles.items()}
    frontends = {
        name: one.frontend for name, one in firsts.items() if one.frontend in FRONTEND_COLORS
    }
    if len(firsts) > 1 and len(set(frontends.values())) == len(firsts):
        colors = {
            name: FRONTEND_COLORS[frontend] for name, frontend in frontends.items() if frontend
        }
    return [
        _Curve(name, own, colors[name], _SYMBOLS[styles[name] % len(_SYMBOLS)])
        for name in firsts
        if (own := [point for point in shown if tradeoff.points[point].curve == name])
    ]


def _point_colors(tradeoff: Tradeoff, names: list[str]) -> dict[str, str]:
    return {name: curve.color for curve in _curves(tradeoff, names) for name in curve.points}


def _point_to_name(view: View, curve: _Curve) -> str:
    """Return the point that a curve's label leads to: the rule's pick, or else its fairest."""
    if view.chosen in curve.points:
        return view.chosen
    if view.height == WORST:
        return max(curve.points, key=lambda name: view.height_of(name).value)
    return min(curve.points, key=lambda name: abs(view.height_of(name).value))


def _label(view: View, curve: _Curve) -> dict[str, Any]:
    text = shortened(short_name(view.tradeoff, curve.name).partition(", no ")[0], _LABEL_CHARS)
    if view.tradeoff.baseline in curve.points:
        text += ", the baseline"
    return {
        "text": f"<b>★ {text}</b>" if view.chosen in curve.points else text,
        "font": {"color": curve.color, "size": 13},
        **{"x": 1, "xref": "paper", "xanchor": "left", "showarrow": False},
    }


def _hover(tradeoff: Tradeoff, point: str) -> str:
    lines = [
        point,
        f"U: {percent(tradeoff.utility(point))}",
        f"F: {points(tradeoff.fairness(point))}",
    ]
    for name, change in tradeoff.group_changes(point).items():
        moved = "" if point == tradeoff.baseline else f", a change of {points(change)}"
        lines.append(f"{name}: {change.after:.1%}{moved}")
    return "<br>".join(map(literal, lines))


def _published_traces(metric: str) -> list[go.Scatter]:
    """Join each unmitigated model, an open square, to its mitigated ones, open circles."""
    traces = []
    for (train, test), rows in published_points()[0].groupby(["train", "test"], sort=False):
        for at in range(1, len(rows)):
            pair = rows.iloc[[0, at]]
            trace = go.Scatter(
                x=pair[f"{metric} U"].tolist(),
                y=pair[f"{metric} F"].tolist(),
                text=pair["method"].tolist(),
                name=PUBLISHED,
                mode="lines+markers",
                line={"color": _faded(GREY, 0.4), "width": 1, "dash": "dashdot"},
                marker={"color": GREY, "size": 9, "symbol": ["square-open", "circle-open"]},
                hovertemplate=f"{PUBLISHED}: %{{text}}<br>Trained on {train}, tested on {test}"
                "<br>U: %{x:.2f}, F: %{y:+.2f}<extra></extra>",
            )
            traces.append(trace)
    return traces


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


def _faded(color: str, opacity: float) -> str:
    red, green, blue = bytes.fromhex(color.removeprefix("#"))
    return f"rgba({red},{green},{blue},{opacity})"
