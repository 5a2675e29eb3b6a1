"""Pictures behind a figure. A browser paints a heatmap cell by cell, and shows these at once."""

import base64
import io
from typing import Any

import numpy as np
from PIL import Image


def png_uri(pixels: np.ndarray, palette: np.ndarray) -> str:
    """``pixels``, (rows, columns) from the top, pick rows of an RGB or RGBA ``palette``."""
    image, buffer = Image.fromarray(pixels), io.BytesIO()
    image.putpalette(palette.astype(np.uint8).tobytes(), "RGBA"[: palette.shape[1]])
    image.save(buffer, "PNG", compress_level=3)
    return f"data:image/png;base64,{base64.b64encode(buffer.getvalue()).decode()}"


def backdrop(uri: str, across: tuple[float, float], up: tuple[float, float]) -> dict[str, Any]:
    """Return a layout image that spans these ranges of its axes."""
    return {
        "source": uri,
        "x": across[0],
        "sizex": across[1] - across[0],
        "y": up[1],
        "sizey": up[1] - up[0],
        "xanchor": "left",
        "yanchor": "top",
        "sizing": "stretch",
        "layer": "below",
    }
