"""What is shown of a plane, and the traces of its points."""

from collections.abc import Sequence
from dataclasses import dataclass

from fairtone.report.audit.gap_figures import error_bars
from fairtone.report.style import literal
from fairtone.report.tradeoffs.findings import fairness_meaning, with_interval
from fairtone.report.tradeoffs.marks import Curve, Trace, backdrop, faded, ring
from fairtone.studies.tradeoffs.choosing import PAPER_TOLERANCES_POINTS
from fairtone.studies.tradeoffs.contrasts import Estimate
from fairtone.studies.tradeoffs.effects import LEVELS_DOWN, effect
from fairtone.studies.tradeoffs.plane import Plane
from fairtone.studies.tradeoffs.points import Point

FAR_POINTS = max(PAPER_TOLERANCES_POINTS)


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

    def seed_places(self, point: Point) -> list[tuple[float, float]]:
        placed = self.plane.placed[point.name]
        figures = placed.seed_changes if self.as_changes else placed.seed_figures
        return [(100 * utility, 100 * fairness) for utility, fairness in figures.values()]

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
    seeds = [xy for found in map(view.seed_places, curve.points) if len(found) > 1 for xy in found]
    if seeds:
        marker = {"color": faded(curve.color, 0.5), "size": 5}
        traces.append(backdrop(*zip(*seeds, strict=True), mode="markers", marker=marker))
    line = curve.marks(*view.places(curve.points), [_hover(view, p) for p in curve.points])
    line["mode"] = "lines+markers" if len(curve.points) > 1 else "markers"
    line["line"] = {"color": faded(curve.color, 0.9 if barred else 0.35), "width": 1.5}
    return [trace | {"legendgroup": curve.name} for trace in (*traces, line)]


def highlights(view: View, points: Sequence[Point]) -> list[Trace]:
    """Ring the selected point and star the rule's pick. Their names go in the legend.

    A label beside a point would cover its neighbours at some width of the window.
    """
    traces = []
    for point in (point for point in points if point.name in (view.chosen, view.selected)):
        trace, role = ring(*view.places([point])), "Selected"
        if point.name == view.chosen:
            trace["marker"] |= {"symbol": "star-open", "size": 28}
            role = "The rule's pick"
        is_down = effect(view.plane.placed[point.name]).kind == LEVELS_DOWN
        name = f"{role}: {literal(point.name)}" + f" (▼ {LEVELS_DOWN})" * is_down
        traces.append(trace | {"name": name})
    return [trace | {"showlegend": True, "legendrank": 1003} for trace in traces]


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
