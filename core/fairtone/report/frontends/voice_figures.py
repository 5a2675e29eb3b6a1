"""What each front-end offers one voice: filters in its range, and response to a quarter tone."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go

from fairtone.report.frontends.layout import (
    COLORS,
    SHADE,
    axis_id,
    bank_axis,
    column_domain,
    frequency_axis,
    name_above,
    title_above,
)
from fairtone.report.style import GREY, finish
from fairtone.studies.frontends.banks import Band, Bank
from fairtone.studies.frontends.voices import Shifts, Voice

_MARGIN_RATIO = 1.5
_ROW_PX = 32


def coverage_figure(banks: list[Bank], voices: Sequence[Voice]) -> go.Figure:
    """Mark every filter's centre against each voice's range, on one scale for all voices."""
    ranges = [voice.pitch.band for voice in voices if voice.pitch] or [Band()]
    shown = Band(
        min(band.low_hz for band in ranges) / _MARGIN_RATIO,
        max(band.high_hz for band in ranges) * _MARGIN_RATIO,
    )
    # The counts stand in a strip to the right, a fixed share of the axis.
    strip = (shown.high_hz / shown.low_hz) ** 0.1
    count_hz = shown.high_hz * strip
    axis = frequency_axis(shown.low_hz, count_hz * strip, between="<br>", ticks=7)
    figure = _panels(banks, voices, axis | {"title": "Filter centre (note, Hz)"}, name_shift_px=20)
    for column, voice in enumerate(voices):
        x = axis_id("x", column)
        if not voice.pitch:
            _say_empty(figure, x, "No sung pitch")
            continue
        band = voice.pitch.band
        figure.add_shape(
            {"x0": band.low_hz, "x1": band.high_hz, "y0": 0, "y1": 1, "xref": x, "yref": "paper"},
            fillcolor=SHADE,
            line_width=0,
            layer="below",
        )
        # On a logarithmic axis, an annotation's position is the exponent.
        for text, at_hz in (("Sung range", band.middle_hz), ("Filters", count_hz)):
            figure.add_annotation(title_above(text, np.log10(at_hz), 1, xref=x, xanchor="center"))
        centers_hz = [bank.center_hz[shown.holds(bank.center_hz)] for bank in banks]
        rows = np.repeat(np.arange(len(banks)), [len(found) for found in centers_hz])
        inside = band.holds(np.concatenate(centers_hz))
        colors = np.where(inside, np.array([COLORS[bank.name] for bank in banks])[rows], GREY)
        figure.add_scatter(
            x=np.concatenate(centers_hz),
            y=rows,
            xaxis=x,
            mode="markers",
            marker={
                "symbol": "line-ns",
                "size": np.where(inside, 14, 7),
                "opacity": 1,
                "line": {"color": colors.tolist(), "width": np.where(inside, 2.5, 1)},
            },
            hovertemplate="Filter at %{x:.0f} Hz<extra></extra>",
        )
        figure.add_scatter(
            x=[count_hz] * len(banks),
            y=list(range(len(banks))),
            xaxis=x,
            mode="text",
            text=[str(voice.filters_in_range(bank)) for bank in banks],
            textfont={"size": 14, "weight": 600},
            cliponaxis=False,
            hovertemplate="Filters in the sung range: %{text}<extra></extra>",
        )
    return figure


def shift_figure(banks: list[Bank], measured: Sequence[tuple[Voice, Shifts]]) -> go.Figure:
    """Draw each bank's response to a quarter tone, on one scale for all voices."""
    changes_db = [[shifts[bank.name] for bank in banks] for _, shifts in measured]
    top_db = max((change for row in changes_db for change in row if change), default=1.0)
    axis = {"range": [0, 1.2 * top_db], "title": "Mean change (dB)", "showgrid": True}
    figure = _panels(banks, [voice for voice, _ in measured], axis)
    for column, row in enumerate(changes_db):
        x = axis_id("x", column)
        if all(change is None for change in row):
            _say_empty(figure, x, "Too little sound")
            continue
        figure.add_bar(
            x=row,
            y=list(range(len(banks))),
            xaxis=x,
            orientation="h",
            marker_color=[COLORS[bank.name] for bank in banks],
            texttemplate="%{x:.1f}",
            textposition="outside",
            cliponaxis=False,
            hovertemplate="%{x:.2f} dB<extra></extra>",
        )
    return figure


def _panels(
    banks: list[Bank], voices: Sequence[Voice], axis: dict[str, Any], name_shift_px: int = 2
) -> go.Figure:
    """Return an empty figure with a row a bank and a column a voice."""
    columns = len(voices)
    layout = {
        axis_id("xaxis", column): axis | {"domain": column_domain(column, columns), "anchor": "y"}
        for column in range(columns)
    }
    figure = go.Figure(layout=layout).update_layout(
        yaxis=bank_axis([bank.label for bank in banks]),
        annotations=[
            name_above([voice.name for voice in voices], at, name_shift_px)
            for at in range(columns)
        ],
        showlegend=False,
        bargap=0.35,
    )
    finish(figure, height_px=100 + name_shift_px + _ROW_PX * len(banks))
    return figure.update_layout(margin_t=26 + name_shift_px)


def _say_empty(figure: go.Figure, x: str, text: str) -> None:
    # Plotly draws only the axes that some trace uses.
    figure.add_scatter(x=[None], y=[None], xaxis=x)
    figure.add_annotation(
        text=text, x=0.5, y=0.5, xref=f"{x} domain", yref="paper", showarrow=False
    )
