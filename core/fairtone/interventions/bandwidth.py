"""Removing high frequencies, as a telephone or a low sample rate does."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import signal

from fairtone.grid import SAMPLE_RATE_HZ
from fairtone.interventions.analysis.measurements import Measurements
from fairtone.interventions.base import PropertyChange
from fairtone.io.audio import Audio

_NYQUIST_HZ = SAMPLE_RATE_HZ / 2
_LOWEST_CUTOFF_HZ = 200
_TAPS = 401


@dataclass(frozen=True)
class Bandwidth(PropertyChange):
    """Removes what lies above ``cutoff_hz``, with a linear-phase filter that delays nothing."""

    cutoff_hz: float = _NYQUIST_HZ

    properties = ("bandwidth_hz",)
    only_degrades = True

    def __post_init__(self) -> None:
        self._check_range("cutoff_hz", _LOWEST_CUTOFF_HZ, _NYQUIST_HZ)

    @classmethod
    def between(cls, source: Measurements, target: Measurements) -> Self:
        cutoff_hz = max(target.bandwidth_hz, _LOWEST_CUTOFF_HZ)
        return cls() if cutoff_hz >= source.bandwidth_hz else cls(cutoff_hz)

    def __call__(self, audio: Audio) -> Audio:
        if self.cutoff_hz == _NYQUIST_HZ:
            return audio
        taps = signal.firwin(_TAPS, self.cutoff_hz, window=("kaiser", 9), fs=SAMPLE_RATE_HZ)
        samples = signal.oaconvolve(audio.samples, taps.astype(np.float32), mode="same")
        return Audio(samples.astype(np.float32), SAMPLE_RATE_HZ)
