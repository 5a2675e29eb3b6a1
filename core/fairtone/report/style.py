"""What every figure shares: colours, safe labels, pitch axes, panels and pictures."""

# Annotations would load Plotly's figures, which a terminal does not need.
from __future__ import annotations

import base64
import html
import io
import math
from collections.abc import Iterable, Sequence
from itertools import cycle
from os.path import commonprefix
from typing import Any

import numpy as np
import plotly.graph_objects as go

from fairtone.corpus.groups import FEMALE, MALE, UNKNOWN
from fairtone.frontends import LABELS
from fairtone.pitch import hz_to_midi, midi_to_hz, note_name

# Okabe and Ito's palette, which stays distinct for colour-blind readers on light and dark pages.
ORANGE, BLUE, GREEN, PINK = "#E69F00", "#0072B2", "#009E73", "#CC79A7"
SKY, RED, OLIVE, GREY = "#56B4E9", "#D55E00", "#B5A800", "#8A8F98"
PURPLE = "#A24BD8"
PALETTE = (ORANGE, BLUE, GREEN, PINK, SKY, RED, OLIVE)
FRONTEND_COLORS = dict(zip(LABELS, cycle([*PALETTE, PURPLE])))
# Translucent grey shows on light and dark pages alike.
SHADE = "rgba(138,143,152,0.18)"
# Streamlit copies each figure to colour it. Without this, Plotly draws the copy as new data.
DRAWN_ONCE = {"datarevision": 1}

_FIXED_COLORS = dict.fromkeys(FEMALE, ORANGE) | dict.fromkeys(MALE, BLUE) | {UNKNOWN: GREY}
_A4_MIDI = 69
_SPELT_OUT = {
    "erb": "ear-width filters (ERB)",
    "cqt": "the constant-Q transform (CQT)",
    "leaf": "learnable Gabor filters (LEAF)",
    "sincnet": "learnable band-pass filters (SincNet)",
    "mel_pcen": "mel with automatic gain (PCEN)",
}


def group_colors(groups: Iterable[str]) -> dict[str, str]:
    """Give each group a colour that does not depend on the order in which groups come."""
    names = sorted(set(groups))
    fixed = {name: _FIXED_COLORS[name.lower()] for name in names if name.lower() in _FIXED_COLORS}
    free = cycle(color for color in PALETTE if color not in fixed.values())
    return {name: fixed.get(name) or next(free) for name in names}


def translucent(color: str, opacity: float) -> str:
    red, green, blue = bytes.fromhex(color.removeprefix("#"))
    return f"rgba({red},{green},{blue},{opacity})"


def spelt_out(name: str) -> str:
    """Name a front-end for a reader who has not met its abbreviation."""
    return _SPELT_OUT.get(name, f"the {LABELS[name]} front-end")


def literal(text: str) -> str:
    """Keep a user's text from being read as Plotly's markup or hover templates."""
    return html.escape(text, quote=False).replace("%{", "%&#123;").replace("$", "&#36;")


def shortened(label: str, max_chars: int) -> str:
    """Return a user's text as a label of a figure."""
    return literal(_ends(label, max_chars))


def distinct_labels(names: Sequence[str], max_chars: int) -> list[str]:
    """Shorten names, as plain text. Those that would then read alike show where they differ."""
    labels = []
    for name in names:
        label = _ends(name, max_chars)
        if alike := [one for one in names if one != name and _ends(one, max_chars) == label]:
            parting = max(len(commonprefix([name, one])) for one in alike)  # noqa: RUF071
            label = f"…{name[max(parting - max_chars // 2, 0) :][: max_chars - 2]}…"
        labels.append(label)
    return [
        label if labels.count(label) == 1 else f"{number}. {label}"
        for number, label in enumerate(labels, start=1)
    ]


def _ends(name: str, max_chars: int) -> str:
    """A long name keeps both ends, where names tend to differ."""
    half = max_chars // 2
    return name if len(name) <= max_chars else f"{name[:half]}…{name[1 - half :]}"


def note_ticks(
    low_midi: float, high_midi: float, *, most: int = 13, before_hz: str = "", origin: int = 0
) -> dict[str, list]:
    """Return ticks that name notes, and after the separator ``before_hz`` their frequencies."""
    step = next((step for step in (1, 2, 3, 6, 12) if (high_midi - low_midi) / step <= most), 24)
    pitches = [
        pitch for pitch in range(origin % step, 140, step) if low_midi <= pitch <= high_midi
    ]
    labels = [
        f"{note_name(pitch)}{before_hz}{midi_to_hz(pitch):.0f}" if before_hz else note_name(pitch)
        for pitch in pitches
    ]
    return {"tickvals": pitches, "ticktext": labels}


def frequency_axis(
    low_hz: float, high_hz: float, *, between: str = "<br>", most: int = 9
) -> dict[str, Any]:
    """Return a logarithmic axis in Hz. Its ticks count from A, so octaves are round numbers."""
    low, high = hz_to_midi([low_hz, high_hz])
    ticks = note_ticks(low, high, most=most, before_hz=between, origin=_A4_MIDI)
    return {
        "type": "log",
        "range": [math.log10(low_hz), math.log10(high_hz)],
        "tickvals": midi_to_hz(ticks["tickvals"]).tolist(),
        "ticktext": ticks["ticktext"],
        "tickangle": 0,
        "zeroline": False,
    }


def axis_id(name: str, index: int) -> str:
    """Name the axis at a position counted from 0: x, x2, x3, or xaxis, xaxis2, xaxis3."""
    return f"{name}{index + 1}" if index else name


def panel_title(text: str, xaxis: str, yaxis: str, **more: Any) -> dict[str, Any]:
    """Return an annotation above a panel. Plotly's make_subplots is too slow for many panels."""
    place = {"xref": f"{xaxis} domain", "x": 0, "yref": f"{yaxis} domain", "y": 1}
    return (
        {"text": text, "xanchor": "left", "yanchor": "bottom", "showarrow": False} | place | more
    )


def picture(
    pixels: np.ndarray, palette: np.ndarray, across: Sequence[float], up: Sequence[float]
) -> dict[str, Any]:
    """Return a layout image over these ranges. A browser would paint a heatmap cell by cell.

    ``pixels``, (rows, columns) from the top, pick rows of an RGB or RGBA ``palette``.
    """
    from PIL import Image

    image, png = Image.fromarray(pixels), io.BytesIO()
    image.putpalette(palette.astype(np.uint8).tobytes(), "RGBA"[: palette.shape[1]])
    image.save(png, "PNG", compress_level=3)
    return {
        "source": f"data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}",
        "x": across[0],
        "sizex": across[1] - across[0],
        "y": up[1],
        "sizey": up[1] - up[0],
        "sizing": "stretch",
        "layer": "below",
    }


def finish(figure: go.Figure, height_px: int, **margins_px: int) -> go.Figure:
    """Apply the common margins and put the legend above the plot.

    Margins grow to hold the labels, but a browser then draws the figure again. So a figure of many
    panels gives ``margins_px`` that are wide enough.
    """
    for axis in (*figure.select_xaxes(), *figure.select_yaxes()):
        axis.automargin = True
    return figure.update_layout(
        DRAWN_ONCE,
        height=height_px,
        margin={"l": 10, "r": 10, "t": 36, "b": 10} | margins_px,
        legend={"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom", "title": None},
    )
