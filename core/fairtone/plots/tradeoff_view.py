"""What is shown of a plane, and the traces and labels of its points."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

from fairtone.plots.gaps import error_bars
from fairtone.plots.style import GREY, literal
from fairtone.plots.tradeoff_marks import Curve, Trace, backdrop, faded, ring
from fairtone.tradeoffs.choosing import PAPER_TOLERANCES_POINTS
from fairtone.tradeoffs.contrasts import Estimate
from fairtone.tradeoffs.effects import LEVELS_DOWN, effect
from fairtone.tradeoffs.findings import fairness_meaning, with_interval
from fairtone.tradeoffs.plane import Plane
from fairtone.tradeoffs.points import Point

FAR_POINTS = max(PAPER_TOLERANCES_POINTS)
# About how much of the figure's width and height a label takes.
_LABEL_SHARES = (0.35, 0.22)


@dataclass(frozen=True)
class View:
    """``selected`` and ``chosen`` name points: the one looked at, and the rule's pick."""

    plane: Plane
    selected: str | None = None
    chosen: str | None = None
    lift: str | None = None
    as_changes: bool = False
    with_published: bool = False
    is_close_up: bool = False
    tolerance_points: float | None = None
    """Shades what the rule refuses, which makes sense on valid data alone."""

    @property
    def far_points(self) -> list[Point]:
        """Those that a close-up leaves out, since they lose more than the paper ever tolerates."""
        return [
            placed.point
            for name, placed in self.plane.placed.items()
            if 100 * placed.utility_change.value < -FAR_POINTS
            and name not in (self.selected, self.chosen)
        ]

    @property
    def framed_points(self) -> list[Point]:
        left_out = self.far_points if self.is_close_up else []
        return [point for point in self.plane.points if point not in left_out]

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
        if not lines:
            continue
        (x,), (y,) = view.places([point])
        right, up = _emptiest_corner(view, points, (x, y), ranges)
        found.append(
            {
                **{"x": x, "y": y, "xref": f"x{number}", "yref": f"y{number}"},
                **{"ax": 22 * right, "ay": -32 * up, "standoff": 12},
                "xanchor": "left" if right > 0 else "right",
                "yanchor": "bottom" if up > 0 else "top",
                "text": "<br>".join(lines),
                "arrowcolor": GREY,
                "arrowwidth": 1,
                "bgcolor": faded(GREY, 0.15),
            }
        )
    return found


def _emptiest_corner(
    view: View, points: Sequence[Point], place: tuple[float, float], ranges: list[list[float]]
) -> tuple[int, int]:
    """Return the signs of the way in which a label fits and covers the fewest points."""
    low, span = np.array(ranges)[:, 0], np.ptp(ranges, axis=1)
    offsets = (np.transpose(view.places(points)) - place) / span

    def cost(signs: tuple[int, int]) -> tuple[bool, int]:
        far_end = (place - low) / span + np.multiply(signs, _LABEL_SHARES)
        is_covered = (offsets * signs > 0) & (offsets * signs < _LABEL_SHARES)
        return bool(np.any((far_end < 0) | (far_end > 1))), int(is_covered.all(axis=1).sum())

    return min(product((-1, 1), (1, -1)), key=cost)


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
