"""What the microphone and the room did to a recording: its level, noise and bandwidth."""

from statistics import median

import numpy as np
from scipy import fft, ndimage, signal

from fairtone.grid import SAMPLE_RATE_HZ
from fairtone.pitch_tracking import (
    TINY_POWER,
    frame_power,
    frames,
    is_sounding,
    spread,
)

_WINDOW = signal.get_window("blackmanharris", 512)
_FREQUENCY_HZ = fft.rfftfreq(len(_WINDOW), 1 / SAMPLE_RATE_HZ)
_MOST_FRAMES = 2000
# A telephone passes this band, so a narrow recording does not seem a clean one.
_NOISE_BAND = (_FREQUENCY_HZ >= 300) & (_FREQUENCY_HZ <= 3400)
_QUIET_SHARE = 0.1
_HIGHEST_SNR_DB = 90.0
_CUT_OFF_DB = 30
_LOWEST_BANDWIDTH_HZ = 500
# The window's main lobe carries a band's edge this far up.
_SMEAR_BINS = 4


def sounding_power(samples: np.ndarray) -> float:
    """Return the mean square of the samples, without the pauses."""
    power = frame_power(samples)
    return float(power[is_sounding(power)].mean())


def spectrogram(samples: np.ndarray) -> np.ndarray:
    """Return power as (frames, bins), scaled so that white noise gives its variance in each."""
    windows = frames(samples, len(_WINDOW))
    chosen = windows[spread(np.arange(len(windows)), _MOST_FRAMES)]
    # Padding with digital silence says nothing about the noise.
    chosen = chosen[chosen.any(axis=1)] if chosen.any() else chosen
    return np.abs(fft.rfft(chosen * _WINDOW)) ** 2 / (_WINDOW @ _WINDOW) + TINY_POWER


def snr_db(power: np.ndarray, signal_power: float) -> float:
    """Estimate the ratio of the signal to white noise that is as dense as its noise floor.

    The floor is read in the quietest frames, from the lower quartile of their bins, which lies
    between the harmonics of a note that never pauses.
    """
    band = power[:, _NOISE_BAND]
    loudness = band.sum(axis=1)
    quiet = band[loudness <= np.quantile(loudness, _QUIET_SHARE)]
    # The power of noise in one bin is exponentially distributed, which relates quantile and mean.
    floor = np.quantile(quiet, 0.25) / -np.log1p(-0.25)
    return min(float(10 * np.log10(signal_power / floor)), _HIGHEST_SNR_DB)


def bandwidth_hz(power: np.ndarray) -> float:
    """Return the frequency above which the spectrum stays 30 dB under the octave below it.

    A voice's own spectrum falls more slowly than that, so only a filter or a codec counts.
    """
    # Not the mean, to which one click would give every frequency.
    level_db = 10 * np.log10(ndimage.maximum_filter1d(np.quantile(power, 0.9, axis=0), 3))
    highest_above_db = np.maximum.accumulate(level_db[::-1])[::-1]
    # No median lies above the highest level so far, which rules out most frequencies at once.
    is_possible = highest_above_db < np.maximum.accumulate(level_db) - _CUT_OFF_DB
    for number in np.flatnonzero(is_possible & (_FREQUENCY_HZ >= _LOWEST_BANDWIDTH_HZ)):
        if (
            highest_above_db[number]
            < median(level_db[number // 2 : number].tolist()) - _CUT_OFF_DB
        ):
            return float(_FREQUENCY_HZ[number - _SMEAR_BINS])
    return SAMPLE_RATE_HZ / 2
