"""Recordings through each front-end: a row a bank and a column a recording, on one axis in Hz."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go

from fairtone.comparison.banks import Bank
from fairtone.comparison.spectrograms import RANGE_DB, Excerpt
from fairtone.pitch import midi_to_hz, note_name
from fairtone.plots.frontend_layout import (
    SHADE,
    axis_id,
    column_domain,
    frequency_axis,
    name_above,
    row_domain,
    title_above,
)

_AXIS_HZ = (45.0, 8000.0)
_ROW_PX, _GAP_PX, _TOP_PX, _BOTTOM_PX = 150, 28, 46, 104
_PITCH_COLOR = "#00B7FF"


def spectrogram_figure(banks: list[Bank], excerpts: Sequence[Excerpt]) -> go.Figure:
    """Draw every band at its centre frequency, with the sung pitch over it."""
    rows, columns = len(banks), len(excerpts)
    plot_px = rows * _ROW_PX + (rows - 1) * _GAP_PX
    layout: dict[str, Any] = {"annotations": []}
    traces = []
    for column, excerpt in enumerate(excerpts):
        across = column_domain(column, columns)
        layout["annotations"].append(name_above(excerpt.voice.name, column, columns, shift_px=22))
        layout[axis_id("xaxis", column)] = {
            "domain": across,
            "range": excerpt.window_s,
            "anchor": axis_id("y", rows - 1),
            "title": {"text": "Time (s)", "standoff": 4},
            "showgrid": False,
            "zeroline": False,
        }
        pitch = _pitch_line(excerpt)
        for row, bank in enumerate(banks):
            axes = {"xaxis": axis_id("x", column), "yaxis": axis_id("y", row)}
            traces.append(_heatmap(bank, excerpt) | axes)
            if pitch:
                has_entry = any(trace.get("showlegend") for trace in traces)
                traces.append(pitch | axes | {"showlegend": not has_entry})
            top = row_domain(row, rows, _GAP_PX / _ROW_PX)[1]
            layout["annotations"].append(title_above(_title(bank), across[0], top))
    for row in range(rows):
        layout[axis_id("yaxis", row)] = frequency_axis(*_AXIS_HZ, between=" ") | {
            "domain": row_domain(row, rows, _GAP_PX / _ROW_PX),
            "matches": "y" if row else None,
            "title": {"text": "Note, Hz", "standoff": 6},
            "tickfont": {"size": 11},
            "showgrid": False,
            "automargin": True,
        }
    layout |= _keys(below=-58 / plot_px)
    layout |= {
        "height": _TOP_PX + plot_px + _BOTTOM_PX,
        "margin": {"l": 10, "r": 10, "t": _TOP_PX, "b": _BOTTOM_PX},
        "plot_bgcolor": SHADE,
        "hoverdistance": 5,
    }
    return go.Figure(traces, layout)


def _title(bank: Bank) -> str:
    compression = "PCEN" if bank.uses_pcen else "log"
    return f"<b>{bank.label}</b>  {len(bank.center_hz)} bands, {compression}"


def _heatmap(bank: Bank, excerpt: Excerpt) -> dict[str, Any]:
    found = excerpt.spectrograms[bank.name]
    level = "%{z}% of the PCEN scale" if bank.uses_pcen else "%{z} dB below the loudest"
    return {
        "type": "heatmap",
        "name": bank.label,
        "z": found.levels,
        "x0": found.first_s,
        "dx": found.step_s,
        "y": bank.center_hz,
        "coloraxis": "coloraxis2" if bank.uses_pcen else "coloraxis",
        "hovertemplate": f"%{{x:.2f}} s, filter at %{{y:.0f}} Hz<br>{level}<extra></extra>",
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
        "line": {"color": _PITCH_COLOR, "width": 1.6},
        "hovertemplate": "%{x:.2f} s, sung %{text} (%{y:.0f} Hz)<extra></extra>",
    }


def _keys(below: float) -> dict[str, Any]:
    """Put the legend and the two colour scales in one row under the panels."""

    def bar(x: float, title: str, ticks: list[int]) -> dict[str, Any]:
        return {
            "orientation": "h",
            "x": x,
            "xanchor": "left",
            "y": below,
            "yanchor": "top",
            "len": 0.33,
            "thickness": 8,
            "ypad": 0,
            "title": {"text": title, "side": "top", "font": {"size": 12}},
            "tickvals": ticks,
            "tickfont": {"size": 11},
        }

    return {
        "legend": {"x": 0, "y": below, "yanchor": "top", "bgcolor": "rgba(0,0,0,0)"},
        "showlegend": True,
        "coloraxis": {
            "colorscale": "Magma_r",
            "cmin": 0,
            "cmax": RANGE_DB,
            "colorbar": bar(0.3, "dB below loudest", [0, RANGE_DB // 2, RANGE_DB]),
        },
        "coloraxis2": {
            "colorscale": "Magma",
            "cmin": 0,
            "cmax": 100,
            "colorbar": bar(0.66, "PCEN output (%)", [0, 50, 100]),
        },
    }
