"""The banks themselves: their filters' shapes, allocation, and resolution against the ear's."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import lru_cache, partial
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from fairtone.frontends.analysis import JND_SHARE, resolution_deficit
from fairtone.frontends.options import MATCHED_BANDS
from fairtone.report import style
from fairtone.report.blocks import Heading, NamedTable, Part, Plot
from fairtone.report.dots import Dot, dot_figure
from fairtone.stats.estimates import Estimate
from fairtone.studies.frontends.banks import (
    PAPER,
    PUBLISHED_MEL,
    Band,
    Bank,
    paper_bank,
    resolution_at,
    resolutions,
)

DESCRIPTIONS = {
    "mel": "triangular filters on the mel scale, the usual input of audio models",
    "erb": "triangles spaced by the widths of the ear's own filters",
    "bark": "triangles spaced by the critical bands of hearing",
    "cqt": "the constant-Q transform, with the same number of filters in every octave",
    "leaf": "learnable Gabor filters, shown as they start, before any training",
    "sincnet": "learnable band-pass filters, shown as they start, before any training",
    "mel_pcen": "the mel filters with per-channel energy normalisation, an automatic gain, in "
    "place of the logarithm",
    "dual": "Fairtone's own, and not the paper's: an 80 ms window for the bands below 550 Hz, and "
    "mel's 25 ms window for the rest",
}
MATCHED = (
    f"Matched front-ends all have {MATCHED_BANDS} bands over one range and a logarithm, so that "
    "only their filters differ. Mel + PCEN keeps PCEN. Unmatched, each has its published "
    "settings, and one may lead only because it has more bands."
)

_ALLOCATION_KEY = (
    "The share of a front-end's filters whose centre lies in the band. The pitch of most speech, "
    "of lexical tones and of low singing voices lies between 80 and 500 Hz."
)
_SHAPES_KEY = (
    "Each curve is one filter's response to a steady tone, in power, scaled to a peak of 1. It "
    "includes the blur of the analysis window. Width is measured at half power."
)
_RESOLUTION_KEY = (
    f"A just-noticeable difference (JND) is taken as {JND_SHARE:.0%} of the frequency. The "
    "deficit is the spacing of filter centres divided by it: at 1, filters are as close as the "
    "ear's smallest step. It is no hard limit, since a model can read a pitch between two "
    "overlapping filters from their ratio."
)
_AXIS_HZ = (25.0, 8000.0)
_HZ_AXIS = style.frequency_axis(*_AXIS_HZ) | {"title": "Frequency (note, Hz)"}
_FAINTEST_POWER = 0.01
_MAX_CURVE_POINTS = 48
_CURVE_HOVER = "Centre %{customdata:.0f} Hz<br>%{y:.2f} at %{x:.0f} Hz<extra></extra>"
_ROW_PX = 94
_DEFICIT_POINTS = 200
# These can share their centres with mel, and dashes let one line show through another.
_DASHES = {"leaf": "dash", "mel_pcen": "dot"}
_DEFICIT_TICKS = [0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 50, 100, 200, 500, 1000]


def shape_parts(banks: list[Bank], band: Band) -> list[Part]:
    at_hz = band.middle_hz
    widths = value_range({bank.label: _width_hz(bank, at_hz) for bank in banks}, "{:.0f} Hz")
    finding = f"The filter nearest to {at_hz:.0f} Hz is {widths} wide."
    return [
        finding if widths else _out_of_reach(at_hz),
        Plot(partial(_shapes_figure, banks, band), _SHAPES_KEY, "shapes"),
    ]


def allocation_parts(banks: list[Bank], band: Band) -> list[Part]:
    shares = {bank.label: 100 * bank.allocation(band).share for bank in banks}
    finding = f"This band gets {value_range(shares, '{:.1f}%')} of the filters."
    if not any(shares.values()):
        finding = f"No filter is centred in the band from {band.low_hz:g} to {band.high_hz:g} Hz."
    panel = {f"Filters centred in {band.low_hz:g}–{band.high_hz:g} Hz (%)": list(shares.values())}
    return [
        finding,
        Plot(partial(banks_figure, banks, panel, "{:.1f}"), _ALLOCATION_KEY, "allocation"),
        NamedTable(_allocation_table(banks, band), "allocation", decimals=1),
    ]


def resolution_parts(banks: list[Bank], band: Band) -> list[Part]:
    return [
        _resolution_finding(banks, band.middle_hz),
        Plot(partial(_resolution_figure, banks, band), _RESOLUTION_KEY, "resolution"),
        NamedTable(deficit_table(banks), "deficit", decimals=1),
    ]


def paper_parts() -> list[Part]:
    return [
        Heading("The published table, recomputed"),
        f"{paper_finding()} Published values are by others, from Table 1 of “{PAPER}”.",
        NamedTable(paper_table(), "published-table", decimals=1),
    ]


def paper_finding() -> str:
    ratios = [
        published.spacing_hz / ours.spacing_hz
        for published, ours in zip(PUBLISHED_MEL, resolutions(paper_bank()), strict=True)
        if published.spacing_hz and ours.spacing_hz
    ]
    return (
        f"For 40 mel filters from 0 to 8000 Hz, the paper's spacings are {min(ratios):.2f} to "
        f"{max(ratios):.2f} times those recomputed here."
    )


def paper_table() -> pd.DataFrame:
    rows = [
        {
            "Frequency (Hz)": ours.frequency_hz,
            "JND (Hz)": ours.jnd_hz,
            "Spacing (Hz)": ours.spacing_hz,
            "Published spacing (Hz)": published.spacing_hz,
            "Deficit (JNDs)": ours.deficit,
            "Published deficit (JNDs)": published.deficit,
        }
        for ours, published in zip(resolutions(paper_bank()), PUBLISHED_MEL, strict=True)
    ]
    return pd.DataFrame(rows).round(1)


def deficit_table(banks: list[Bank]) -> pd.DataFrame:
    """Return each bank's deficit, in just-noticeable differences, at the paper's frequencies."""
    table = pd.DataFrame(
        [[row.deficit for row in resolutions(bank)] for bank in banks],
        columns=[f"{row.frequency_hz:g} Hz" for row in PUBLISHED_MEL],
        dtype=float,
    )
    table.insert(0, "Deficit (JNDs)", [bank.label for bank in banks])
    return table.round(1)


def value_range(values: Mapping[str, float | None], template: str) -> str | None:
    """Give the lowest and the highest value, each with every bank that prints the same."""
    known = {label: value for label, value in values.items() if value is not None}
    if not known:
        return None

    def end(value: float) -> str:
        text = template.format(value)
        labels = [label for label in known if template.format(known[label]) == text]
        is_all = len(labels) == len(values) > 2
        return f"{text} ({'every front-end' if is_all else ', '.join(labels)})"

    low, high = end(min(known.values())), end(max(known.values()))
    return low if low == high else f"between {low} and {high}"


def joined(labels: list[str]) -> str:
    return labels[0] if len(labels) == 1 else f"{', '.join(labels[:-1])} and {labels[-1]}"


def banks_figure(
    banks: list[Bank], panels: Mapping[str, Sequence[float | None]], template: str
) -> go.Figure:
    """Draw a value for each bank, in a panel for each title, all on one scale."""
    dots = [
        Dot(
            row,
            Estimate(value),
            style.FRONTEND_COLORS[bank.name],
            label=template.format(value),
            panel=panel,
        )
        for panel, values in enumerate(panels.values())
        for row, (bank, value) in enumerate(zip(banks, values, strict=True))
        if value is not None
    ]
    labels = [bank.label for bank in banks]
    figure = dot_figure(dots, labels, list(panels), scale=1, has_zero_line=True, row_px=40)
    return figure.update_xaxes(matches="x")


def _shaded(band: Band) -> dict[str, Any]:
    place = {"x0": band.low_hz, "x1": band.high_hz, "yref": "paper", "y0": 0, "y1": 1}
    return place | {"fillcolor": style.SHADE, "line_width": 0, "layer": "below"}


def _out_of_reach(at_hz: float) -> str:
    return f"No front-end has filters on both sides of {at_hz:.0f} Hz."


def _width_hz(bank: Bank, at_hz: float) -> float | None:
    if not bank.center_hz[0] <= at_hz <= bank.center_hz[-1]:
        return None
    return float(bank.filters["bandwidth_hz"].iloc[np.abs(bank.center_hz - at_hz).argmin()])


def _resolution_finding(banks: list[Bank], at_hz: float) -> str:
    deficits = {bank.label: resolution_at(bank, at_hz).deficit for bank in banks}
    if not (steps := value_range(deficits, "{:.1f}")):
        return _out_of_reach(at_hz)
    as_fine = [label for label, deficit in deficits.items() if deficit and deficit <= 1]
    verdict = f"the ear is matched by {joined(as_fine)}" if as_fine else "the ear is finer"
    return (
        f"At {at_hz:.0f} Hz, neighbouring filters are {steps} just-noticeable differences (JNDs) "
        f"apart, so {verdict}."
    )


def _allocation_table(banks: list[Bank], band: Band) -> pd.DataFrame:
    rows = [
        {
            "Front-end": bank.label,
            "Filters": len(bank.center_hz),
            f"In {band.low_hz:g}–{band.high_hz:g} Hz": bank.allocation(band).count,
            "Share (%)": 100 * bank.allocation(band).share,
            "Lowest centre (Hz)": bank.center_hz[0],
            "Highest centre (Hz)": bank.center_hz[-1],
        }
        for bank in banks
    ]
    return pd.DataFrame(rows).round(1)


def _shapes_figure(banks: list[Bank], band: Band) -> go.Figure:
    """Draw every filter of each bank, in colour where its centre lies in the band."""
    layout: dict[str, Any] = {
        "grid": {"rows": len(banks), "columns": 1, "ygap": 0.32},
        "xaxis": _HZ_AXIS,
        "shapes": [_shaded(band)],
        "annotations": [],
        "showlegend": False,
    }
    traces = []
    for row, bank in enumerate(banks):
        layout[style.axis_id("yaxis", row)] = {
            "range": [0, 1.05],
            "tickvals": [0, 1],
            "title": {"text": "Power", "font_size": 12, "standoff": 4},
            "showgrid": False,
            "fixedrange": True,
        }
        y, inside = style.axis_id("y", row), band.holds(bank.center_hz)
        title = f"<b>{bank.label}</b>  {inside.sum()} of {len(inside)} filters in the band"
        layout["annotations"].append(style.panel_title(title, "x", y))
        curves = _curves(bank)
        is_inside = band.holds(curves[2])
        grey = {"color": style.GREY, "width": 0.7}
        colored = {"color": style.FRONTEND_COLORS[bank.name], "width": 1.4}
        for is_drawn, line in (~is_inside, grey), (is_inside, colored):
            frequency_hz, power, center_hz = curves[:, is_drawn].astype(np.float32)
            points = {"x": frequency_hz, "y": power, "customdata": center_hz, "yaxis": y}
            traces.append(points | {"mode": "lines", "line": line, "hovertemplate": _CURVE_HOVER})
    return style.finish(go.Figure(traces, layout), 96 + _ROW_PX * len(banks), l=48, b=76)


@lru_cache(maxsize=32)
def _curves(bank: Bank) -> np.ndarray:
    """Return rows of frequency, power and centre. A gap parts filters, so one trace holds many."""
    grid_hz, power = bank.shapes
    pieces = []
    for response, center_hz in zip(power, bank.center_hz, strict=True):
        first, last = np.flatnonzero(response >= _FAINTEST_POWER)[[0, -1]]
        span = np.linspace(max(first - 1, 0), min(last + 1, len(grid_hz) - 1), _MAX_CURVE_POINTS)
        points = np.union1d(span.round().astype(int), response.argmax())
        pieces.append([grid_hz[points], response[points], np.full(len(points), center_hz)])
        pieces.append([[np.nan], [np.nan], [center_hz]])
    return np.concatenate(pieces, axis=1)


def _resolution_figure(banks: list[Bank], band: Band) -> go.Figure:
    """Draw each bank's deficit between its outer centres, with the ear's and the paper's."""
    figure = go.Figure()
    for bank in banks:
        midpoints_hz = (bank.center_hz[:-1] + bank.center_hz[1:]) / 2
        grid_hz = np.geomspace(midpoints_hz[0], midpoints_hz[-1], _DEFICIT_POINTS)
        color = style.FRONTEND_COLORS[bank.name]
        figure.add_scatter(
            x=grid_hz,
            y=resolution_deficit(bank.frontend, grid_hz),
            name=bank.label,
            mode="lines",
            line={"color": color, "width": 2.5, "dash": _DASHES.get(bank.name)},
            hovertemplate="%{y:.1f} JNDs at %{x:.0f} Hz",
        )
    figure.add_scatter(
        x=[row.frequency_hz for row in PUBLISHED_MEL],
        y=[row.deficit for row in PUBLISHED_MEL],
        name="Mel-40, published by others",
        mode="markers",
        marker={"color": style.GREY, "symbol": "diamond-open", "size": 8, "line_width": 1.5},
        hovertemplate="%{y} JNDs at %{x} Hz, as published<extra></extra>",
    )
    ear = {"color": style.GREY, "width": 2, "dash": "longdash"}
    figure.add_scatter(
        x=_AXIS_HZ, y=[1, 1], mode="lines", line=ear, showlegend=False, hoverinfo="skip"
    )
    figure.update_layout(
        xaxis=_HZ_AXIS,
        yaxis={
            "title": "Deficit: filter spacing (JNDs)",
            "type": "log",
            "tickvals": _DEFICIT_TICKS,
        },
        shapes=[_shaded(band)],
        # On a logarithmic axis, an annotation's position is the exponent.
        annotations=[style.panel_title("The ear", "x", "y", x=1, xanchor="right", yref="y", y=0)],
    )
    return style.finish(figure, height_px=460)
