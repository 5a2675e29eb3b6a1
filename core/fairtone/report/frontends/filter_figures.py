"""The banks themselves: filter shapes, allocation, and resolution against the ear's."""

from typing import Any

import numpy as np
import plotly.graph_objects as go

from fairtone.frontends.analysis import resolution_deficit
from fairtone.report.frontends.layout import (
    COLORS,
    SHADE,
    axis_id,
    bank_axis,
    frequency_axis,
    row_domain,
    title_above,
)
from fairtone.report.style import GREY, finish
from fairtone.studies.frontends.banks import Band, Bank
from fairtone.studies.frontends.resolution import PUBLISHED_MEL

_AXIS_HZ = (25.0, 8000.0)
_FAINTEST_POWER = 0.01
_MAX_CURVE_POINTS = 80
_ROW_PX, _GAP_PX = 64, 30
_DEFICIT_POINTS = 200
# These can share their centres with mel, and dashes let one line show through another.
_DASHES = {"leaf": "dash", "mel_pcen": "dot"}
_DEFICIT_TICKS = [0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 50, 100, 200, 500, 1000]


def shapes_figure(banks: list[Bank], band: Band) -> go.Figure:
    """Draw every filter of each bank, in colour where its centre lies in the band."""
    rows = len(banks)
    layout: dict[str, Any] = {
        "xaxis": _frequency_axis() | {"anchor": axis_id("y", rows - 1)},
        "shapes": [_shaded(band)],
        "annotations": [],
        "showlegend": False,
    }
    traces = []
    for row, bank in enumerate(banks):
        domain = row_domain(row, rows, _GAP_PX / _ROW_PX)
        layout[axis_id("yaxis", row)] = {
            "domain": domain,
            "range": [0, 1.05],
            "tickvals": [0, 1],
            "title": {"text": "Power", "font": {"size": 12}, "standoff": 4},
            "showgrid": False,
            "fixedrange": True,
        }
        inside = band.holds(bank.center_hz)
        title = f"<b>{bank.label}</b>  {inside.sum()} of {len(inside)} filters in the band"
        layout["annotations"].append(title_above(title, 0, domain[1]))
        for chosen, color, width in ((~inside, GREY, 0.7), (inside, COLORS[bank.name], 1.4)):
            line = {"yaxis": axis_id("y", row), "line": {"color": color, "width": width}}
            traces.append(_curves(bank, np.flatnonzero(chosen)) | line)
    return finish(go.Figure(traces, layout), height_px=80 + rows * (_ROW_PX + _GAP_PX))


def allocation_figure(banks: list[Bank], band: Band) -> go.Figure:
    found = [bank.allocation(band) for bank in banks]
    percents = [100 * allocation.share for allocation in found]
    bars = go.Bar(
        x=percents,
        y=list(range(len(banks))),
        orientation="h",
        marker_color=[COLORS[bank.name] for bank in banks],
        text=[f"{allocation.count} of {allocation.total}" for allocation in found],
        textposition="outside",
        cliponaxis=False,
        hovertemplate="%{text} filters: %{x:.1f}%<extra></extra>",
    )
    figure = go.Figure(bars).update_layout(
        xaxis={
            "title": f"Filters centred in {band.low_hz:g}–{band.high_hz:g} Hz (%)",
            "range": [0, 1.18 * max(*percents, 1)],
            "showgrid": True,
        },
        yaxis=bank_axis([bank.label for bank in banks]),
        bargap=0.35,
    )
    return finish(figure, height_px=90 + 34 * len(banks)).update_layout(margin_t=10)


def resolution_figure(banks: list[Bank], band: Band) -> go.Figure:
    """Draw each bank's deficit between its outer centres, with the ear's and the paper's."""
    figure = go.Figure()
    for bank in banks:
        midpoints_hz = (bank.center_hz[:-1] + bank.center_hz[1:]) / 2
        grid_hz = np.geomspace(midpoints_hz[0], midpoints_hz[-1], _DEFICIT_POINTS)
        figure.add_scatter(
            x=grid_hz,
            y=resolution_deficit(bank.frontend, grid_hz),
            name=bank.label,
            mode="lines",
            line={"color": COLORS[bank.name], "width": 2.5, "dash": _DASHES.get(bank.name)},
            hovertemplate="%{y:.1f} JNDs at %{x:.0f} Hz",
        )
    figure.add_scatter(
        x=[row.frequency_hz for row in PUBLISHED_MEL],
        y=[row.deficit for row in PUBLISHED_MEL],
        name="Mel-40, published by others",
        mode="markers",
        marker={"color": GREY, "symbol": "diamond-open", "size": 8, "line_width": 1.5},
        hovertemplate="%{y} JNDs at %{x} Hz, as published<extra></extra>",
    )
    figure.add_scatter(
        x=_AXIS_HZ,
        y=[1, 1],
        name="The ear",
        mode="lines",
        line={"color": GREY, "width": 2, "dash": "longdash"},
        showlegend=False,
        hoverinfo="skip",
    )
    # On a logarithmic axis, an annotation's position is the exponent.
    figure.add_annotation(title_above("The ear", 1, 0, xanchor="right", yref="y"))
    figure.update_layout(
        xaxis=_frequency_axis(),
        yaxis={
            "title": "Deficit: filter spacing (JNDs)",
            "type": "log",
            "tickvals": _DEFICIT_TICKS,
        },
        shapes=[_shaded(band)],
    )
    return finish(figure, height_px=460)


def _frequency_axis() -> dict[str, Any]:
    return frequency_axis(*_AXIS_HZ, between="<br>") | {"title": "Frequency (note, Hz)"}


def _shaded(band: Band) -> dict[str, Any]:
    return {
        "type": "rect",
        "x0": band.low_hz,
        "x1": band.high_hz,
        "y0": 0,
        "y1": 1,
        "yref": "paper",
        "fillcolor": SHADE,
        "line": {"width": 0},
        "layer": "below",
    }


def _curves(bank: Bank, filters: np.ndarray) -> dict[str, Any]:
    """Join many filters in one trace, with gaps between: a trace each would draw slowly."""
    grid_hz, power = bank.shapes
    pieces = [np.zeros((3, 0))]
    for index in filters:
        first, last = np.flatnonzero(power[index] >= _FAINTEST_POWER)[[0, -1]]
        span = np.linspace(max(first - 1, 0), min(last + 1, len(grid_hz) - 1), _MAX_CURVE_POINTS)
        points = np.union1d(span.round().astype(int), power[index].argmax())
        center_hz = np.full(len(points), bank.center_hz[index])
        pieces += [
            np.stack([grid_hz[points], power[index, points], center_hz]),
            np.full((3, 1), np.nan),
        ]
    x, y, center_hz = np.concatenate(pieces, axis=1, dtype=np.float32)
    return {
        "type": "scatter",
        "x": x,
        "y": y,
        "customdata": center_hz,
        "mode": "lines",
        "hovertemplate": "Centre %{customdata:.0f} Hz<br>%{y:.2f} at %{x:.0f} Hz<extra></extra>",
    }
