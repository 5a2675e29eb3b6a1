"""What is shown of a plane, and the traces and labels of its points."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from fairtone.plots.gaps import error_bars
from fairtone.plots.style import GREY, literal
from fairtone.plots.tradeoff_marks import Curve, Trace, backdrop, faded, ring
from fairtone.tradeoffs.contrasts import Estimate
from fairtone.tradeoffs.effects import LEVELS_DOWN, effect
from fairtone.tradeoffs.findings import fairness_meaning, with_interval
from fairtone.tradeoffs.plane import Plane
from fairtone.tradeoffs.points import Point


@dataclass(frozen=True)
class View:
    """``selected`` and ``chosen`` name points: the one looked at, and the rule's pick."""

    plane: Plane
    selected: str | None = None
    chosen: str | None = None
    lift: str | None = None
    as_changes: bool = False
    with_published: bool = False
    tolerance_points: float | None = None
    """Shades what the rule refuses, which makes sense on valid data alone."""

    def estimates(self, point: Point) -> tuple[Estimate, Estimate]:
        placed = self.plane.placed[point.name]
        if self.as_changes:
            return placed.utility_change, placed.fairness_change
        return placed.utility, placed.fairness

    def place(self, utility: float, fairness: float) -> tuple[float, float]:
        """From U and F as fractions to a place in the figure."""
        start = self.plane.baseline
        if self.as_changes:
            return 100 * (utility - start.utility.value), 100 * (fairness - start.fairness.value)
        return 100 * utility, 100 * fairness

    def places(self, points: Sequence[Point]) -> tuple[list[float], list[float]]:
        pairs = [self.estimates(point) for point in points]
        return [100 * x.value for x, _ in pairs], [100 * y.value for _, y in pairs]

    @property
    def axis_titles(self) -> tuple[str, str]:
        metric, meaning = self.plane.basis.metric, literal(fairness_meaning(self.plane))
        if self.as_changes:
            return f"Change in utility U: {metric} (points)", f"Change in F: {meaning} (points)"
        return f"Utility U: {metric} (%)", f"Fairness F: {meaning} (points)"


def curve_traces(view: View, curve: Curve, barred: Sequence[Point]) -> list[Trace]:
    traces = []
    if barred:
        x_bars, y_bars = (
            error_bars([(e.low, e.value, e.high) for e in estimates], 100, faded(curve.color, 0.5))
            | {"thickness": 1.5, "width": 3}
            for estimates in zip(*map(view.estimates, barred), strict=True)
        )
        traces.append(backdrop(*view.places(barred), mode="none", error_x=x_bars, error_y=y_bars))
    seeds = [
        view.place(*figures)
        for point in curve.points
        if len(found := view.plane.placed[point.name].seed_figures) > 1
        for figures in found.values()
    ]
    if seeds:
        marker = {"color": faded(curve.color, 0.5), "size": 5}
        traces.append(backdrop(*zip(*seeds, strict=True), mode="markers", marker=marker))
    line = curve.marks(*view.places(curve.points), [_hover(view, p) for p in curve.points])
    line["mode"] = "lines+markers" if len(curve.points) > 1 else "markers"
    line["line"] = {"color": faded(curve.color, 0.9 if barred else 0.35), "width": 1.5}
    return [trace | {"legendgroup": curve.name} for trace in (*traces, line)]


def rings(view: View, points: Sequence[Point]) -> list[Trace]:
    return [ring(*view.places([point])) for point in points if point.name == view.selected]


def callouts(
    view: View, points: Sequence[Point], number: str, ranges: list[list[float]], *, is_named: bool
) -> list[dict[str, Any]]:
    """Name the selected point and the rule's pick, on the side that has room."""
    found = []
    for point in points:
        lines = ["★ the rule's pick"] * (point.name == view.chosen)
        if point.name == view.selected and is_named:
            is_down = effect(view.plane.placed[point.name]).kind == LEVELS_DOWN
            lines = [f"<b>{literal(point.name)}</b>", *lines, *[f"▼ {LEVELS_DOWN}"] * is_down]
        (x,), (y,) = view.places([point])
        across, up = (
            (value - low) / (high - low) for value, (low, high) in zip((x, y), ranges, strict=True)
        )
        is_below = up > 0.75 or (up > 0.25 and point.name != view.selected)
        callout = {
            **{"x": x, "y": y, "xref": f"x{number}", "yref": f"y{number}"},
            **{"ax": -18 if across > 0.5 else 18, "ay": 26 if is_below else -26, "standoff": 12},
            "xanchor": "right" if across > 0.5 else "left",
            "yanchor": "top" if is_below else "bottom",
            "text": "<br>".join(lines),
            "arrowcolor": GREY,
            "arrowwidth": 1,
            "bgcolor": faded(GREY, 0.15),
        }
        found += [callout] * bool(lines)
    return found


def _hover(view: View, point: Point) -> str:
    placed = view.plane.placed[point.name]
    lines = [
        f"<b>{literal(point.name)}</b>",
        f"U: {with_interval(placed.utility, sign='')}",
        f"F: {with_interval(placed.fairness)}",
    ]
    if placed is not view.plane.baseline:
        lines.append(f"Change in U: {with_interval(placed.utility_change)}")
        lines.append(f"Change in F: {with_interval(placed.fairness_change)}")
    return "<br>".join([*lines, f"Seeds: {len(placed.seed_figures)}"])
