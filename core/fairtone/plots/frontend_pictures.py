"""A spectrogram as a picture on a logarithmic axis in Hz.

Plotly paints a heatmap of uneven rows cell by cell, which takes a browser over a second for the
page's fourteen panels. It shows pictures at once.
"""

import base64
import io
import math
from functools import lru_cache
from typing import Any

import numpy as np
from PIL import Image
from plotly.colors import hex_to_rgb, label_rgb, sequential

from fairtone.comparison.spectrograms import Spectrogram

_STOPS_RGB = np.array([hex_to_rgb(color) for color in sequential.Magma])
# Written as rgb(), because Streamlit takes Magma's "#000004" for a placeholder of its theme.
COLOR_SCALE = [label_rgb(stop) for stop in _STOPS_RGB.tolist()]

_ROWS = 512
# A browser blurs a picture that it has to stretch, so a short clip's frames are repeated.
_MIN_COLUMNS = 400


def edges_hz(center_hz: np.ndarray) -> np.ndarray:
    """Return where each band's stripe begins and ends, (bands + 1,): halfway in pitch."""
    octaves = np.pad(np.log2(center_hz), 1, mode="reflect", reflect_type="odd")
    return 2 ** ((octaves[:-1] + octaves[1:]) / 2)


def picture(found: Spectrogram) -> dict[str, Any]:
    """Return a layout image in the axes' own units: seconds, and the exponent of Hz."""
    bottom, top = np.log10(edges_hz(found.center_hz)[[0, -1]]).tolist()
    return {
        "source": _png_uri(found),
        "x": found.start_s,
        "sizex": found.end_s - found.start_s,
        "y": top,
        "sizey": top - bottom,
        "xanchor": "left",
        "yanchor": "top",
        "sizing": "stretch",
        "layer": "below",
    }


@lru_cache(maxsize=64)
def _png_uri(found: Spectrogram) -> str:
    edges = np.log(edges_hz(found.center_hz))
    heights = np.linspace(edges[-1], edges[0], 2 * _ROWS + 1)[1::2]
    pixels = found.levels[np.searchsorted(edges, heights) - 1]
    image = Image.fromarray(pixels.repeat(math.ceil(_MIN_COLUMNS / pixels.shape[1]), axis=1))
    stops = np.linspace(0, Spectrogram.TOP_LEVEL, len(_STOPS_RGB))
    channels = [np.interp(range(Spectrogram.TOP_LEVEL + 1), stops, rgb) for rgb in _STOPS_RGB.T]
    image.putpalette(np.stack(channels, axis=1).astype(np.uint8).tobytes())
    buffer = io.BytesIO()
    image.save(buffer, "PNG", compress_level=3)
    return f"data:image/png;base64,{base64.b64encode(buffer.getvalue()).decode()}"
