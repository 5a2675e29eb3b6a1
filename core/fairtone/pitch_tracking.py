"""The pitch tracker for one voice, speaking or singing, and the 10 ms frames that it works on.

It follows Boersma (1993): the peaks of each frame's normalised autocorrelation are candidates, and
the Viterbi algorithm finds the path through them with the fewest jumps. librosa's pYIN does the
same job many times slower.
"""

import hashlib
import pickle
import threading
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
from cachetools import LRUCache, cached
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft, signal

from fairtone.grid import SAMPLE_RATE_HZ, FrameGrid
from fairtone.io.audio import Audio
from fairtone.pitch import PitchTrack, hz_to_midi

GRID = FrameGrid(SAMPLE_RATE_HZ, 160)
TINY_POWER = 1e-20
LOWEST_HZ, HIGHEST_HZ = 45, 1600

_POWER_WINDOW = np.hanning(641).astype(np.float32)
_WINDOW = np.hanning(768).astype(np.float32)
_FFT_SIZE = 1152
_SHORTEST_LAG, _LONGEST_LAG = SAMPLE_RATE_HZ // HIGHEST_HZ, SAMPLE_RATE_HZ // LOWEST_HZ
# Hum and hiss say nothing about the period, and hiss makes the peaks too sharp to interpolate.
_PASS_BAND = signal.butter(2, (50, 2000), "bandpass", fs=SAMPLE_RATE_HZ, output="sos")
_BLOCK_FRAMES = 500
_CANDIDATES = 6
_VOICING_THRESHOLD = 0.45
_SILENCE_DB = -35
# Twice the period fits as well as the period, so higher candidates get a small bonus.
_BONUS_PER_OCTAVE = 0.02
_COST_PER_OCTAVE_JUMP = 0.5
_COST_OF_VOICING_CHANGE = 0.2

_MOST_BYTES = 16 << 20
_results: LRUCache[Any, Any] = LRUCache(_MOST_BYTES, lambda result: len(pickle.dumps(result)))
_lock = threading.Lock()

Analysis = TypeVar("Analysis")


def remembered(analyse: Callable[[Audio], Analysis]) -> Callable[[Audio], Analysis]:
    """Keep an analysis by the recording's content, since experiments change a clip many times.

    Callers share the result, so they must not change it.
    """

    def key(audio: Audio) -> tuple[str, bytes]:
        return analyse.__name__, hashlib.sha1(np.ascontiguousarray(audio.samples).data).digest()

    return cached(_results, key, _lock)(analyse)


def forget_analyses() -> None:
    """Call this before timing anything that analyses audio."""
    with _lock:
        _results.clear()


def frames(samples: np.ndarray, size: int, hop: int = GRID.hop_samples) -> np.ndarray:
    """Return a view of shape (frames, size), with frame ``i`` centred on sample ``i * hop``."""
    return sliding_window_view(np.pad(samples, (size // 2, size - size // 2)), size)[::hop]


def frame_power(samples: np.ndarray) -> np.ndarray:
    """Return the mean square of each frame, under a 40 ms Hann window."""
    windows = frames(samples, len(_POWER_WINDOW))
    weights = _POWER_WINDOW / _POWER_WINDOW.sum()
    return np.einsum("ij,ij,j->i", windows, windows, weights).astype(float) + TINY_POWER


@remembered
def track_pitch(audio: Audio) -> PitchTrack:
    """Track the pitch of one voice, from 45 to 1600 Hz.

    Parameters
    ----------
    audio
        A recording at 16 kHz.

    Returns
    -------
    PitchTrack
        A pitch every 10 ms, which is NaN where the voice has none.
    """
    filtered = signal.sosfilt(_PASS_BAND.astype(np.float32), np.pad(audio.samples, (0, 1)))[:-1]
    windows = frames(filtered, len(_WINDOW))
    starts = range(0, len(windows), _BLOCK_FRAMES)
    blocks = [_candidates(windows[start : start + _BLOCK_FRAMES]) for start in starts]
    pitch_midi, strength = (np.concatenate(part) for part in zip(*blocks, strict=True))

    power = frame_power(filtered)
    below_silence_db = _SILENCE_DB - 10 * np.log10(power / np.quantile(power, 0.99))
    unvoiced_strength = _VOICING_THRESHOLD + np.clip(below_silence_db / 10 + 0.5, 0, 1)
    pitch_midi = np.column_stack([pitch_midi, np.full(len(power), np.nan)])
    path = _best_path(pitch_midi, np.column_stack([strength, unvoiced_strength]))
    return PitchTrack(GRID.times_s(len(path)), pitch_midi[np.arange(len(path)), path])


def _candidates(windows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the pitch and the strength of each frame's best peaks, as (frames, candidates)."""
    correlation = _normalised_autocorrelation(windows)[:, _SHORTEST_LAG - 1 :]
    before, middle, after = correlation[:, :-2], correlation[:, 1:-1], correlation[:, 2:]
    is_peak = (middle > before) & (middle >= after)
    offset = is_peak * 0.5 * (before - after) / np.minimum(before - 2 * middle + after, -1e-9)
    lag = np.arange(_SHORTEST_LAG, _LONGEST_LAG + 1, dtype=np.float32) + offset
    height = middle + 0.25 * (after - before) * offset
    strength = np.where(is_peak, height - _BONUS_PER_OCTAVE * np.log2(lag / _SHORTEST_LAG), -9)
    # Taking the maximum a few times is much quicker than a partial sort.
    rows, best = np.arange(len(strength)), []
    for _ in range(_CANDIDATES):
        place = rows, strength.argmax(axis=1)
        best.append((lag[place], strength[place]))
        strength[place] = -np.inf
    best_lag, best_strength = np.transpose(best, (1, 2, 0))
    return hz_to_midi(SAMPLE_RATE_HZ / best_lag), best_strength


def _normalised_autocorrelation(windows: np.ndarray) -> np.ndarray:
    """Correlate each frame with itself at every lag. A periodic frame reaches 1 at its period."""
    weighted = windows * _WINDOW
    spectrum = fft.rfft(weighted, _FFT_SIZE)
    products = fft.irfft(spectrum.real**2 + spectrum.imag**2)[:, : _LONGEST_LAG + 2]
    # The energy of both stretches that a lag compares, under the same weights as their product.
    cross = fft.rfft(weighted * windows, _FFT_SIZE) * fft.rfft(_WINDOW, _FFT_SIZE).conj()
    energies = fft.irfft(cross.real)[:, : _LONGEST_LAG + 2]
    return products / (np.maximum(energies, 0.02 * energies[:, :1]) + TINY_POWER)


def _best_path(pitch_midi: np.ndarray, strength: np.ndarray) -> np.ndarray:
    """Choose one candidate a frame by the Viterbi algorithm. The last one stands for unvoiced."""
    previous = np.zeros(strength.shape, dtype=np.int8)
    total = strength[0]
    for start in range(1, len(strength), _BLOCK_FRAMES):
        pitches = pitch_midi[start - 1 : start + _BLOCK_FRAMES]
        jumps = np.abs(pitches[1:, :, None] - pitches[:-1, None, :]) / 12
        costs = np.nan_to_num(_COST_PER_OCTAVE_JUMP * jumps, nan=_COST_OF_VOICING_CHANGE)
        costs[:, -1, -1] = 0
        gains = strength[start : start + _BLOCK_FRAMES, :, None] - costs
        for gain in gains:
            gain += total
            total = gain.max(axis=1)
        previous[start : start + len(gains)] = gains.argmax(axis=2)
    path = np.full(len(strength), total.argmax())
    for frame in range(len(path) - 1, 0, -1):
        path[frame - 1] = previous[frame, path[frame]]
    return path
