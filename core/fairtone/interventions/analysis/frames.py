"""The 10 ms frames that the measurements share."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from fairtone.grid import SAMPLE_RATE_HZ, FrameGrid

GRID = FrameGrid(SAMPLE_RATE_HZ, 160)
TINY_POWER = 1e-20
_POWER_WINDOW = np.hanning(641).astype(np.float32)
_SOUNDING_RANGE_DB = 20


def frames(samples: np.ndarray, size: int, hop: int = GRID.hop_samples) -> np.ndarray:
    """Return a view of shape (frames, size), with frame ``i`` centred on sample ``i * hop``."""
    return sliding_window_view(np.pad(samples, (size // 2, size - size // 2)), size)[::hop]


def frame_power(samples: np.ndarray) -> np.ndarray:
    """Return the mean square of each frame, under a 40 ms Hann window."""
    windows = frames(samples, len(_POWER_WINDOW))
    weights = _POWER_WINDOW / _POWER_WINDOW.sum()
    return np.einsum("ij,ij,j->i", windows, windows, weights).astype(float) + TINY_POWER


def is_sounding(power: np.ndarray) -> np.ndarray:
    """Mark the frames within 20 dB of the recording's loud ones, which leaves out pauses."""
    loud = np.quantile(power[power >= power.mean() * 0.999], 0.75)
    return power > loud * 10 ** (-_SOUNDING_RANGE_DB / 10)


def spread(numbers: np.ndarray, most: int) -> np.ndarray:
    """Keep at most ``most`` evenly spaced entries, so that a long recording costs no more."""
    return numbers[:: max(1, -(-len(numbers) // most))]
