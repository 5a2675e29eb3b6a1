"""The one figure for scores and changes: rows of dots, each with its 95% interval."""

# Annotations would load Plotly's figures, which a terminal does not need.
from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import plotly.graph_objects as go

from fairtone.report.style import GREY, axis_id, finish, literal, shortened
from fairtone.stats.estimates import Estimate
from fairtone.stats.gaps import MetricGaps

_PANEL_GAP = 0.05
_STRIPE: dict[str, Any] = {"type": "rect", "xref": "paper", "x0": 0, "x1": 1, "layer": "below"}
_STRIPE |= {"fillcolor": GREY, "opacity": 0.08, "line": {"width": 0}}


@dataclass(frozen=True)
class Dot:
    """``row`` and ``panel`` count from 0. Its texts are plain, and are escaped when drawn."""

    row: int
    estimate: Estimate
    color: str
    series: str = ""
    """Where a row has several series, each gets a lane and stands in the legend."""
    label: str = ""
    hover: Sequence[str] = ()
    is_filled: bool = True
    panel: int = 0


def dot_figure(
    dots: Sequence[Dot],
    rows: Sequence[str],
    titles: Sequence[str],
    *,
    scale: float = 100,
    has_zero_line: bool = False,
    row_px: int = 50,
    max_chars: int = 40,
) -> go.Figure:
    """Draw a panel for each of ``titles``, which may hold Plotly's markup."""
    series = list(dict.fromkeys(dot.series for dot in dots))
    has_lanes = len({(dot.panel, dot.row) for dot in dots}) < len(dots)
    reach = min(0.12 * (len(series) - 1), 0.33) if has_lanes else 0
    lanes = dict(zip(series, np.linspace(-reach, reach, len(series)), strict=True))
    traces = defaultdict(list)
    for dot in dots:
        traces[dot.panel, dot.series, dot.color].append(dot)

    # Plotly checks every update to a figure, so this one is described whole and built once.
    data = [
        _trace(own, lanes[name], scale) | {"xaxis": axis_id("x", panel), "showlegend": panel == 0}
        for (panel, name, _), own in traces.items()
    ]
    layout: dict[str, Any] = {"showlegend": has_lanes}
    layout["yaxis"] = {
        "tickvals": list(range(len(rows))),
        "ticktext": [shortened(label, max_chars) for label in rows],
        "range": [len(rows) - 0.4, -0.6],
        "showgrid": False,
        "zeroline": False,
    }
    step = (1 + _PANEL_GAP) / len(titles)
    for panel, title in enumerate(titles):
        layout[axis_id("xaxis", panel)] = {
            "title": {"text": title},
            "anchor": "y",
            "domain": [panel * step, min((panel + 1) * step - _PANEL_GAP, 1)],
            "showgrid": True,
            "zeroline": has_zero_line,
            "zerolinecolor": GREY,
            "rangemode": "tozero" if has_zero_line else "normal",
        }
    if has_lanes:
        layout["shapes"] = [
            _STRIPE | {"y0": row - 0.5, "y1": row + 0.5} for row in range(0, len(rows), 2)
        ]
    title_px = 18 * max(title.count("<br>") for title in titles)
    # The margin starts wide enough for short labels, and grows only for long ones.
    label_px = 16 + 7 * min(max(map(len, rows), default=0), 12)
    height_px = 110 + title_px + row_px * len(rows)
    return finish(go.Figure(data, layout), height_px, l=label_px, b=60 + title_px)


def _trace(dots: Sequence[Dot], lane: float, scale: float) -> dict[str, Any]:
    """The dots are of one series and one colour."""
    series, color = dots[0].series, dots[0].color
    spans = [(dot.estimate.low, dot.estimate.value, dot.estimate.high) for dot in dots]
    return {
        "x": [scale * dot.estimate.value for dot in dots],
        "y": [dot.row + lane for dot in dots],
        "name": literal(series),
        "legendgroup": series,
        "mode": "markers+text",
        "text": [literal(dot.label) for dot in dots],
        "textposition": "top center",
        "cliponaxis": False,
        "marker": {
            "color": color,
            "size": 12,
            "symbol": ["circle" if dot.is_filled else "circle-open" for dot in dots],
            "line": {"width": [0 if dot.is_filled else 2 for dot in dots]},
        },
        "error_x": error_bars(spans, scale, color),
        "hovertext": ["<br>".join(map(literal, dot.hover)) for dot in dots],
        "hoverinfo": "text",
    }


def axis_title(metric: str, gaps: MetricGaps) -> str:
    unit = "%" if gaps.is_fraction else gaps.unit
    title = literal(f"{metric} ({unit})" if unit else metric)
    return f"{title}, lower is better" if gaps.lower_is_better else title


def gap_title(text: str, gaps: MetricGaps) -> str:
    """Title an axis of differences."""
    unit = "points" if gaps.is_fraction else gaps.unit
    return literal(f"{text} ({unit})" if unit else text)


def scale_of(gaps: MetricGaps) -> int:
    return 100 if gaps.is_fraction else 1


def mark_level(figure: go.Figure, level: float, text: str) -> go.Figure:
    """Draw an upright line that dots are read against, such as chance."""
    label = {"text": text, "font": {"color": GREY}, "textposition": "start", "textangle": 0}
    label |= {"xanchor": "left", "yanchor": "bottom"}
    line = {"color": GREY, "dash": "dot"}
    return figure.add_shape(rule("x", level, line=line, label=label))


def rule(axis: str, level: float, **style: Any) -> dict[str, Any]:
    """Return a shape that crosses the whole plot at one ``level`` of the axis x or y."""
    across = "y" if axis == "x" else "x"
    ends = {f"{axis}0": level, f"{axis}1": level, f"{across}0": 0, f"{across}1": 1}
    return {"type": "line", f"{across}ref": "paper"} | ends | style


def error_bars(
    spans: Sequence[tuple[float | None, float | None, float | None]], scale: float, color: str
) -> dict[str, Any]:
    """Return Plotly's bars for each (low, value, high). A missing end draws none."""
    low, value, high = scale * np.array(spans, dtype=float).T
    return {
        "array": np.where(np.isnan(high), np.array(None), high - value).tolist(),
        "arrayminus": np.where(np.isnan(low), np.array(None), value - low).tolist(),
        "visible": bool(np.isfinite(low).any()),
        "color": color,
        "thickness": 2.5,
        "width": 5,
    }
