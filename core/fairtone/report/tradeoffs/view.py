"""What a figure shows of a trade-off, and the traces of its points."""

from collections.abc import Sequence
from dataclasses import dataclass

from fairtone.report.dots import error_bars
from fairtone.report.estimates import percent, points
from fairtone.report.style import literal
from fairtone.report.tradeoffs.findings import fairness_meaning
from fairtone.report.tradeoffs.marks import Curve, Trace, backdrop, faded, ring
from fairtone.stats.estimates import Estimate
from fairtone.stats.systems import LEVELS_DOWN
from fairtone.studies.tradeoffs.points import SweepPoint
from fairtone.studies.tradeoffs.selection import PAPER_TOLERANCES_POINTS
from fairtone.studies.tradeoffs.tradeoff import Tradeoff

FAR_POINTS = max(PAPER_TOLERANCES_POINTS)


@dataclass(frozen=True)
class View:
    """``selected`` and ``chosen`` name points: the one looked at, and the rule's pick."""

    tradeoff: Tradeoff
    selected: str | None = None
    chosen: str | None = None
    lift: str | None = None
    as_changes: bool = False
    with_published: bool = False
    is_close_up: bool = False
    tolerance_points: float | None = None
    """Shades what the rule refuses, which makes sense on valid data alone."""

    @property
    def far_points(self) -> list[SweepPoint]:
        """The points that a close-up leaves out, as they lose more than the paper tolerates."""
        return [
            result.point
            for name, result in self.tradeoff.results.items()
            if 100 * result.utility_change.value < -FAR_POINTS
            and name not in (self.selected, self.chosen)
        ]

    @property
    def framed_points(self) -> list[SweepPoint]:
        left_out = self.far_points if self.is_close_up else []
        return [point for point in self.tradeoff.points if point not in left_out]

    def estimates(self, point: SweepPoint) -> tuple[Estimate, Estimate]:
        result = self.tradeoff.results[point.name]
        if self.as_changes:
            return result.utility_change, result.fairness_change
        return result.utility, result.fairness

    def coordinates(self, utility: float, fairness: float) -> tuple[float, float]:
        """Turn U and F, as fractions, into coordinates in the figure."""
        baseline = self.tradeoff.baseline
        if self.as_changes:
            return 100 * (utility - baseline.utility.value), 100 * (
                fairness - baseline.fairness.value
            )
        return 100 * utility, 100 * fairness

    def seed_coordinates(self, point: SweepPoint) -> list[tuple[float, float]]:
        result = self.tradeoff.results[point.name]
        figures = result.changes_by_seed if self.as_changes else result.by_seed
        return [(100 * utility, 100 * fairness) for utility, fairness in figures.values()]

    def all_coordinates(self, points: Sequence[SweepPoint]) -> tuple[list[float], list[float]]:
        pairs = [self.estimates(point) for point in points]
        return [100 * x.value for x, _ in pairs], [100 * y.value for _, y in pairs]

    @property
    def axis_titles(self) -> tuple[str, str]:
        metric, meaning = self.tradeoff.evaluation.metric, literal(fairness_meaning(self.tradeoff))
        if self.as_changes:
            return f"Change in utility U: {metric} (points)", f"Change in F: {meaning} (points)"
        return f"Utility U: {metric} (%)", f"Fairness F: {meaning} (points)"


def curve_traces(view: View, curve: Curve, barred: Sequence[SweepPoint]) -> list[Trace]:
    traces = []
    if barred:
        x_bars, y_bars = (
            error_bars([(e.low, e.value, e.high) for e in estimates], 100, faded(curve.color, 0.5))
            | {"thickness": 1.5, "width": 3}
            for estimates in zip(*map(view.estimates, barred), strict=True)
        )
        traces.append(
            backdrop(*view.all_coordinates(barred), mode="none", error_x=x_bars, error_y=y_bars)
        )
    seeds = [
        xy for found in map(view.seed_coordinates, curve.points) if len(found) > 1 for xy in found
    ]
    if seeds:
        marker = {"color": faded(curve.color, 0.5), "size": 5}
        traces.append(backdrop(*zip(*seeds, strict=True), mode="markers", marker=marker))
    line = curve.marks(
        *view.all_coordinates(curve.points), [_hover(view, p) for p in curve.points]
    )
    line["mode"] = "lines+markers" if len(curve.points) > 1 else "markers"
    line["line"] = {"color": faded(curve.color, 0.9 if barred else 0.35), "width": 1.5}
    return [trace | {"legendgroup": curve.name} for trace in (*traces, line)]


def highlights(view: View, points: Sequence[SweepPoint]) -> list[Trace]:
    """Ring the selected point and star the rule's pick. Their names go in the legend.

    A label beside a point would cover its neighbours at some width of the window.
    """
    traces = []
    for point in (point for point in points if point.name in (view.chosen, view.selected)):
        trace, role = ring(*view.all_coordinates([point])), "Selected"
        if point.name == view.chosen:
            trace["marker"] |= {"symbol": "star-open", "size": 28}
            role = "The rule's pick"
        name = f"{role}: {literal(point.name)}"
        if view.tradeoff.results[point.name].effect == LEVELS_DOWN:
            name += f" (▼ {LEVELS_DOWN})"
        traces.append(trace | {"name": name})
    return [trace | {"showlegend": True, "legendrank": 1003} for trace in traces]


def _hover(view: View, point: SweepPoint) -> str:
    result = view.tradeoff.results[point.name]
    lines = [
        f"<b>{literal(point.name)}</b>",
        f"U: {percent(result.utility)}",
        f"F: {points(result.fairness)}",
    ]
    if not result.is_baseline:
        lines.append(f"Change in U: {points(result.utility_change)}")
        lines.append(f"Change in F: {points(result.fairness_change)}")
    return "<br>".join([*lines, f"Seeds: {len(result.by_seed)}"])
