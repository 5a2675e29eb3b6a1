"""How a method is drawn, in every figure of a trade-off."""

from collections.abc import Container, Sequence
from dataclasses import dataclass, replace
from itertools import count
from typing import Any

from fairtone.mitigation.catalogue import METHODS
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
    literal,
)
from fairtone.studies.tradeoffs.points import SweepPoint

Trace = dict[str, Any]

# There are more methods than colours that stay apart, so each also has a shape of its own.
_COLORS = (GREY, RED, SKY, BLUE, PINK, PINK, OLIVE, GREEN, ORANGE, ORANGE)
_SYMBOLS = (
    *("square", "triangle-up", "diamond", "circle", "triangle-left"),
    *("triangle-right", "pentagon", "triangle-down", "cross", "hexagon"),
)
_SMALLEST_PX, _USUAL_PX, _LARGEST_PX = 8, 12, 15
# After a click, Plotly would fade every other mark.
UNDIMMED = {"unselected": {"marker": {"opacity": 1}}}


@dataclass(frozen=True)
class Curve:
    name: str
    points: list[SweepPoint]
    color: str
    symbol: str

    @property
    def sizes_px(self) -> list[float]:
        """Marks grow with λ."""
        if (steps := len(self.points) - 1) == 0:
            return [_USUAL_PX]
        return [
            _SMALLEST_PX + (_LARGEST_PX - _SMALLEST_PX) * at / steps for at in range(steps + 1)
        ]

    def only(self, names: Container[str]) -> "Curve":
        return replace(self, points=[point for point in self.points if point.name in names])

    def marks(self, x: Sequence[float], y: Sequence[float], hovers: Sequence[str]) -> Trace:
        """Return marks that carry their points' names, for a click to report."""
        return {
            "x": list(x),
            "y": list(y),
            "name": literal(self.name),
            "legendgroup": self.name,
            "customdata": [[point.name] for point in self.points],
            "marker": {
                "color": self.color,
                "symbol": self.symbol,
                "size": self.sizes_px,
                "opacity": 1,
                "line": {"width": 0},
            },
            **UNDIMMED,
            "hovertext": list(hovers),
            "hoverinfo": "text",
        }


def curves(points: Sequence[SweepPoint]) -> list[Curve]:
    """A method keeps its style from study to study, and so does a front-end's colour."""
    methods = {point.curve: point.method for point in points}
    styles: dict[str, int] = {}
    for name, method in methods.items():
        if method in METHODS and (style := list(METHODS).index(method)) not in styles.values():
            styles[name] = style
    free = (style for style in count(1) if style not in styles.values())
    styles |= {name: next(free) for name in methods if name not in styles}
    colors = {name: _COLORS[style % len(_COLORS)] for name, style in styles.items()}
    frontends = {
        point.curve: point.frontend for point in points if point.frontend in FRONTEND_COLORS
    }
    if len(set(frontends.values())) == len(methods) > 1:
        colors = {
            name: FRONTEND_COLORS[frontend] for name, frontend in frontends.items() if frontend
        }
    return [
        Curve(
            name,
            [point for point in points if point.curve == name],
            colors[name],
            _SYMBOLS[styles[name] % len(_SYMBOLS)],
        )
        for name in methods
    ]


def backdrop(x: Sequence[float | None], y: Sequence[float | None], **style: Any) -> Trace:
    """Return a trace that takes no clicks, so that it never hides a point."""
    return (
        {"x": list(x), "y": list(y), "hoverinfo": "skip", "showlegend": False} | UNDIMMED | style
    )


def ring(x: Sequence[float], y: Sequence[float]) -> Trace:
    marker = {"symbol": "circle-open", "size": 25, "color": GREY, "line": {"width": 2}}
    return backdrop(x, y, mode="markers", marker=marker)


def faded(color: str, opacity: float) -> str:
    red, green, blue = bytes.fromhex(color.removeprefix("#"))
    return f"rgba({red},{green},{blue},{opacity})"
