"""The bandwidth: measuring it, and removing high frequencies as a telephone does."""

from dataclasses import dataclass
from statistics import median
from typing import Self

import numpy as np
from scipy import ndimage, signal

from fairtone.grid import SAMPLE_RATE_HZ
from fairtone.interventions.base import PropertyChange, setting
from fairtone.interventions.measuring import FREQUENCY_HZ, Analysis, Measurements, Property
from fairtone.io.audio import Audio

_NYQUIST_HZ = SAMPLE_RATE_HZ / 2
_TAPS = 401
_CUT_OFF_DB = 30
_LOWEST_BANDWIDTH_HZ = 500
# The window's main lobe carries a band's edge this far up.
_SMEAR_BINS = 4


def _bandwidth_hz(analysis: Analysis) -> float:
    """Return the frequency above which the spectrum stays 30 dB under the octave below it.

    A voice's own spectrum falls more slowly than that, so only a filter or a codec counts.
    """
    # Not the mean, to which one click would give every frequency.
    power = np.quantile(analysis.spectrogram, 0.9, axis=0)
    level_db = 10 * np.log10(ndimage.maximum_filter1d(power, 3))
    highest_above_db = np.maximum.accumulate(level_db[::-1])[::-1]
    # No median lies above the highest level so far, which rules out most frequencies at once.
    is_possible = highest_above_db < np.maximum.accumulate(level_db) - _CUT_OFF_DB
    for number in np.flatnonzero(is_possible & (FREQUENCY_HZ >= _LOWEST_BANDWIDTH_HZ)):
        octave_below_db = median(level_db[number // 2 : number].tolist())
        if highest_above_db[number] < octave_below_db - _CUT_OFF_DB:
            return float(FREQUENCY_HZ[number - _SMEAR_BINS])
    return _NYQUIST_HZ


BANDWIDTH = Property(
    "bandwidth_hz", "Bandwidth", "Hz", _bandwidth_hz, negligible=100, text="{:.0f} Hz".format
)


@dataclass(frozen=True)
class Bandwidth(PropertyChange):
    """Removes what lies above ``cutoff_hz``, with a linear-phase filter that delays nothing."""

    cutoff_hz: float = setting(_NYQUIST_HZ, (200, _NYQUIST_HZ), "cut off at {:.0f} Hz")

    name = "bandwidth"
    moves = (BANDWIDTH,)

    @classmethod
    def between(cls, source: Measurements, target: Measurements) -> Self:
        # Lost frequencies cannot be put back.
        cutoff_hz = target[BANDWIDTH.name]
        return cls() if cutoff_hz >= source[BANDWIDTH.name] else cls.nearest(cutoff_hz)

    def __call__(self, audio: Audio) -> Audio:
        if self.cutoff_hz == _NYQUIST_HZ:
            return audio
        taps = signal.firwin(_TAPS, self.cutoff_hz, window=("kaiser", 9), fs=SAMPLE_RATE_HZ)
        samples = signal.oaconvolve(audio.samples, taps.astype(np.float32), mode="same")
        return Audio(samples.astype(np.float32), SAMPLE_RATE_HZ)
