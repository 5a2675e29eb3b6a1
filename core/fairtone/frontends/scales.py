"""Frequency scales, and the response of the window that the fixed banks share."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class FrequencyScale:
    """An increasing map from Hz to a perceptual unit, with its inverse."""

    from_hz: Callable[[np.ndarray], np.ndarray]
    to_hz: Callable[[np.ndarray], np.ndarray]

    def points_hz(self, fmin_hz: float, fmax_hz: float, count: int) -> np.ndarray:
        """Return frequencies that are evenly spaced on this scale, both ends included."""
        low, high = self.from_hz(np.array([fmin_hz, fmax_hz]))
        return self.to_hz(np.linspace(low, high, count))


# The HTK form: m = 2595 log10(1 + f / 700).
MEL = FrequencyScale(
    lambda hz: 2595 * np.log10(1 + hz / 700),
    lambda mel: 700 * (10 ** (mel / 2595) - 1),
)

# Glasberg and Moore (1990): the integral of 1 / ERB(f), where ERB(f) = 24.7 + f / 9.265.
ERB = FrequencyScale(
    lambda hz: 9.265 * np.log1p(hz / (24.7 * 9.265)),
    lambda erb: 24.7 * 9.265 * np.expm1(erb / 9.265),
)

# Traunmüller (1990), without the corrections at either end: z = 26.81 f / (1960 + f) - 0.53.
BARK = FrequencyScale(
    lambda hz: 26.81 * hz / (1960 + hz) - 0.53,
    lambda bark: 1960 * (bark + 0.53) / (26.28 - bark),
)


def hann_power(offset_cycles: np.ndarray) -> np.ndarray:
    """Return a Hann window's power response, peak 1, at offsets in cycles per window."""
    sides = np.sinc(offset_cycles - 1) + np.sinc(offset_cycles + 1)
    return (np.sinc(offset_cycles) + sides / 2) ** 2
