"""Recordings through each front-end: a row a bank and a column a recording, on one axis in Hz."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go

from fairtone.pitch import midi_to_hz, note_name
from fairtone.report.frontends.layout import (
    SHADE,
    axis_id,
    column_domain,
    frequency_axis,
    name_above,
    row_domain,
    title_above,
)
from fairtone.report.frontends.pictures import COLOR_SCALE, picture
from fairtone.studies.frontends.banks import Bank
from fairtone.studies.frontends.spectrograms import RANGE_DB, Excerpt

_AXIS_HZ = (45.0, 8000.0)
_ROW_PX, _GAP_PX, _TOP_PX, _BOTTOM_PX, _LEFT_PX = 156, 46, 52, 108, 84
_PITCH_COLOR = "#00A2FF"
_HOVER_COLUMNS = 12


def spectrogram_figure(banks: list[Bank], excerpts: Sequence[Excerpt]) -> go.Figure:
    """Draw every band at its centre frequency, with the sung pitch over it."""
    rows, columns = len(banks), len(excerpts)
    plot_px = rows * _ROW_PX + (rows - 1) * _GAP_PX
    domains = [row_domain(row, rows, _GAP_PX / _ROW_PX) for row in range(rows)]
    layout: dict[str, Any] = {
        "height": _TOP_PX + plot_px + _BOTTOM_PX,
        # Margins that may grow make Plotly draw every panel twice.
        "margin": {
            "l": _LEFT_PX,
            "r": 10,
            "t": _TOP_PX,
            "b": _BOTTOM_PX,
            "pad": 0,
            "autoexpand": False,
        },
        "plot_bgcolor": SHADE,
        "hoverdistance": 5,
        "annotations": [],
        "images": [],
        **_keys(below=-50 / plot_px),
    }
    for row in range(rows):
        layout[axis_id("yaxis", row)] = _hz_axis(row) | {"domain": domains[row]}

    traces = []
    for column, excerpt in enumerate(excerpts):
        across, pitch = column_domain(column, columns), _pitch_line(excerpt)
        layout["annotations"].append(
            name_above([one.voice.name for one in excerpts], column, shift_px=21)
        )
        for row, bank in enumerate(banks):
            panel = column * rows + row
            layout[axis_id("xaxis", panel)] = _time_axis(row, rows, column) | {
                "domain": across,
                "range": excerpt.window_s,
            }
            layout["annotations"].append(title_above(_title(bank), across[0], domains[row][1]))
            axes = {"xaxis": axis_id("x", panel), "yaxis": axis_id("y", row)}
            place = {"xref": axes["xaxis"], "yref": axes["yaxis"]}
            layout["images"].append(picture(excerpt.spectrograms[bank.name]) | place)
            traces.append(_stripes(bank, excerpt) | axes)
            if pitch:
                has_entry = any(trace.get("showlegend") for trace in traces)
                traces.append(pitch | axes | {"showlegend": not has_entry})
    return go.Figure(traces, layout)


def _hz_axis(row: int) -> dict[str, Any]:
    """Every row follows the first, so that zooming one panel zooms them all."""
    return frequency_axis(*_AXIS_HZ, between=" · ") | {
        "anchor": axis_id("x", row),
        "matches": "y" if row else None,
        "title": {"text": "Note · Hz", "font": {"size": 12}, "standoff": 8},
        "tickfont": {"size": 11},
        "ticklabelstandoff": 4,
        "showgrid": False,
        "automargin": False,
    }


def _time_axis(row: int, rows: int, column: int) -> dict[str, Any]:
    return {
        "anchor": axis_id("y", row),
        "matches": axis_id("x", column * rows) if row else None,
        "title": {
            "text": "Time (s)" if row == rows - 1 else "",
            "font": {"size": 12},
            "standoff": 4,
        },
        "ticksuffix": " s",
        "tickfont": {"size": 11},
        "tickangle": 0,
        "automargin": False,
        "showgrid": False,
        "zeroline": False,
    }


def _title(bank: Bank) -> str:
    remark = ", PCEN" if bank.uses_pcen and "PCEN" not in bank.label else ""
    return f"<b>{bank.label}</b>  {len(bank.center_hz)} bands{remark}"


def _stripes(bank: Bank, excerpt: Excerpt) -> dict[str, Any]:
    """Return unseen cells that name the filter under the pointer, and call up its colour scale."""
    start_s, end_s = excerpt.window_s
    return {
        "type": "heatmap",
        "name": bank.label,
        "z": np.ones((len(bank.center_hz), _HOVER_COLUMNS), dtype=np.uint8),
        "x": np.linspace(start_s, end_s, _HOVER_COLUMNS + 1),
        "y": bank.center_hz,
        "opacity": 0,
        "coloraxis": "coloraxis2" if bank.uses_pcen else "coloraxis",
        "hovertemplate": "Filter centred at %{y:.0f} Hz<extra></extra>",
    }


def _pitch_line(excerpt: Excerpt) -> dict[str, Any] | None:
    track = excerpt.track
    if not (excerpt.voice.pitch and len(track.voiced_midi)):
        return None
    return {
        "type": "scatter",
        "name": "Sung pitch",
        "legendgroup": "pitch",
        "x": track.time_s.astype(np.float32),
        "y": midi_to_hz(track.pitch_midi).astype(np.float32),
        "text": np.array(
            ["" if np.isnan(pitch) else note_name(pitch) for pitch in track.pitch_midi.tolist()]
        ),
        "mode": "lines",
        "line": {"color": _PITCH_COLOR, "width": 2},
        "hovertemplate": "%{x:.2f} s, sung %{text} (%{y:.0f} Hz)<extra></extra>",
    }


def _keys(below: float) -> dict[str, Any]:
    """Name the pitch line above the panels, and put the two colour scales under them."""

    def bar(x: float, title: str, ticks: list[int]) -> dict[str, Any]:
        return {
            "orientation": "h",
            "x": x,
            "xanchor": "left",
            "y": below,
            "yanchor": "top",
            "len": 0.4,
            "thickness": 8,
            "ypad": 0,
            "title": {"text": title, "side": "top", "font": {"size": 12}},
            "tickvals": ticks,
            "tickfont": {"size": 11},
        }

    return {
        "legend": {
            "x": 1,
            "xanchor": "right",
            "y": 1,
            "yanchor": "bottom",
            "bgcolor": "rgba(0,0,0,0)",
        },
        "showlegend": True,
        "coloraxis": {
            "colorscale": COLOR_SCALE,
            "cmin": -RANGE_DB,
            "cmax": 0,
            "colorbar": bar(0, "dB from the loudest", [-RANGE_DB, -RANGE_DB // 2, 0]),
        },
        "coloraxis2": {
            "colorscale": COLOR_SCALE,
            "cmin": 0,
            "cmax": 100,
            "colorbar": bar(0.52, "PCEN output (%)", [0, 50, 100]),
        },
    }
