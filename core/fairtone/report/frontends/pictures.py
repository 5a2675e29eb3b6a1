"""A spectrogram as a picture on a logarithmic axis in Hz."""

import math
from functools import lru_cache
from typing import Any

import numpy as np
from plotly.colors import hex_to_rgb, label_rgb, sequential

from fairtone.report.pictures import backdrop, png_uri
from fairtone.studies.frontends.spectrograms import Spectrogram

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
    return backdrop(_png_uri(found), (found.start_s, found.end_s), (bottom, top))


@lru_cache(maxsize=64)
def _png_uri(found: Spectrogram) -> str:
    edges = np.log(edges_hz(found.center_hz))
    heights = np.linspace(edges[-1], edges[0], 2 * _ROWS + 1)[1::2]
    pixels = found.levels[np.searchsorted(edges, heights) - 1]
    pixels = pixels.repeat(math.ceil(_MIN_COLUMNS / pixels.shape[1]), axis=1)
    stops = np.linspace(0, Spectrogram.TOP_LEVEL, len(_STOPS_RGB))
    channels = [np.interp(range(Spectrogram.TOP_LEVEL + 1), stops, rgb) for rgb in _STOPS_RGB.T]
    return png_uri(pixels, np.stack(channels, axis=1))
