"""What a bank can resolve: filter shapes, allocation, spacing and response to a pitch shift."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd
import torch
from numpy.typing import ArrayLike
from scipy import fft, signal

from fairtone.errors import InputError
from fairtone.frontends.base import Frontend, device_of, to_numpy
from fairtone.frontends.compression import ENERGY_FLOOR
from fairtone.io.audio import Audio

# The just-noticeable difference in frequency, as a share of it.
JND_SHARE = 0.01

_GRID_POINTS = 3000
_GRID_KNEE_HZ = 30.0

_EXCERPT_S = 6.0
_LEVEL_WINDOW_S = 0.025
_INSTANTS = 96
_SILENCE_POWER = 1e-9
# An instant counts as sung if its power is within this ratio of the loudest instants'.
_SUNG_RATIO = 10 ** (-20 / 10)
# A band counts as part of the voice if it is within this ratio of its frame's strongest.
_VOICE_RATIO = 10 ** (-30 / 10)


@dataclass(frozen=True)
class Allocation:
    """How many of a bank's ``total`` filters are centred in a range, and their ``share``."""

    count: int
    total: int
    share: float


def filter_table(frontend: Frontend) -> pd.DataFrame:
    """Return each filter's ``center_hz`` and its ``bandwidth_hz`` at half power."""
    grid_hz = _fine_grid_hz(frontend)
    widths_hz = [_half_power_width_hz(grid_hz, row) for row in frontend.power_response(grid_hz)]
    return pd.DataFrame({"center_hz": frontend.center_hz, "bandwidth_hz": widths_hz})


def allocation(frontend: Frontend, low_hz: float = 80, high_hz: float = 500) -> Allocation:
    """Count the filters whose centre lies between two frequencies, both included."""
    if not low_hz <= high_hz:
        raise InputError(f"low_hz ({low_hz:g}) must not be above high_hz ({high_hz:g}).")
    center_hz = frontend.center_hz
    count = int(np.sum((center_hz >= low_hz) & (center_hz <= high_hz)))
    return Allocation(count, len(center_hz), count / len(center_hz))


def spacing_hz(frontend: Frontend, frequency_hz: ArrayLike) -> np.ndarray:
    """Return the distance between neighbouring filter centres at each frequency.

    Each distance is placed midway between its two centres, and interpolated linearly in between.
    Beyond the outermost centres the result is NaN.
    """
    center_hz = np.sort(frontend.center_hz)
    at_hz = np.asarray(frequency_hz, dtype=float)
    if len(center_hz) < 2:
        return np.full(at_hz.shape, np.nan)
    gaps_hz = np.interp(at_hz, (center_hz[:-1] + center_hz[1:]) / 2, np.diff(center_hz))
    return np.where((at_hz >= center_hz[0]) & (at_hz <= center_hz[-1]), gaps_hz, np.nan)


def resolution_deficit(frontend: Frontend, frequency_hz: ArrayLike) -> np.ndarray:
    """Return how many just-noticeable differences fit between neighbouring centres."""
    return spacing_hz(frontend, frequency_hz) / (JND_SHARE * np.asarray(frequency_hz, dtype=float))


def shift_responses_db(
    frontends: dict[str, Frontend], audio: Audio, cents: float = 50
) -> dict[str, float | None]:
    """Return how far each front-end's band energies move when the recording is shifted in pitch.

    The figure is the mean absolute change in dB, before compression, over the bands within 30 dB
    of their frame's strongest, at sung instants of the loudest six seconds. The shift is made by
    resampling, and each frame is compared with one centred on the same point of the waveform, so
    the change of tempo is not counted. Silence gives ``None``.
    """
    if not abs(cents) <= 1200:
        raise InputError(f"cents must be from -1200 to 1200, not {cents!r}.")
    for name, frontend in frontends.items():
        if frontend.grid.sample_rate_hz != audio.sample_rate_hz:
            raise InputError(
                f"The audio is at {audio.sample_rate_hz} Hz but {name} expects "
                f"{frontend.grid.sample_rate_hz} Hz. Create it with that sample_rate_hz."
            )
    instants = _sung_instants(audio)
    if not frontends or not len(instants):
        return dict.fromkeys(frontends)

    # The spare half second keeps the ringing of the excerpt's cut ends out of every frame.
    reach = max(frontend.reach_samples for frontend in frontends.values())
    context = 2 * reach + audio.sample_rate_hz // 2
    start = max(0, instants[0] - context)
    original = audio.samples[start : instants[-1] + context].astype(np.float32)
    size = fft.next_fast_len(len(original) + context, real=True)
    new_size = round(size / 2 ** (cents / 1200))
    shifted = signal.resample(np.pad(original, (0, size - len(original))), new_size)
    instants = instants - start
    shifted_instants = np.round(instants * (new_size / size)).astype(int)
    return {
        name: _mean_change_db(
            _energies_at(frontend, original, instants),
            _energies_at(frontend, shifted, shifted_instants),
        )
        for name, frontend in frontends.items()
    }


def _fine_grid_hz(frontend: Frontend) -> np.ndarray:
    top_hz = frontend.grid.sample_rate_hz / 2
    return np.geomspace(_GRID_KNEE_HZ, top_hz + _GRID_KNEE_HZ, _GRID_POINTS) - _GRID_KNEE_HZ


def _half_power_width_hz(grid_hz: np.ndarray, power: np.ndarray) -> float:
    """Measure between the outermost half-power crossings, or else to 0 Hz or to Nyquist."""
    half = power.max() / 2
    first, last = np.flatnonzero(power >= half)[[0, -1]]
    rising, falling = [max(first - 1, 0), first], [min(last + 1, len(power) - 1), last]
    low_hz, high_hz = (np.interp(half, power[edge], grid_hz[edge]) for edge in (rising, falling))
    return float(high_hz - low_hz)


def _sung_instants(audio: Audio) -> np.ndarray:
    """Return rising sample positions, spread over the loud parts of the loudest six seconds."""
    size = min(len(audio.samples), round(_LEVEL_WINDOW_S * audio.sample_rate_hz))
    if not size:
        return np.zeros(0, dtype=int)
    power = audio.samples[: len(audio.samples) // size * size].reshape(-1, size).var(axis=1)
    count = min(len(power), round(_EXCERPT_S / _LEVEL_WINDOW_S))
    # Amplitudes are added, not powers, so that one click does not outweigh a sung phrase.
    first = int(np.convolve(np.sqrt(power), np.ones(count), mode="valid").argmax())
    power = power[first : first + count]
    sung = np.flatnonzero(power > max(_SILENCE_POWER, _SUNG_RATIO * np.quantile(power, 0.95)))
    chosen = sung[np.linspace(0, len(sung) - 1, min(len(sung), _INSTANTS)).astype(int)]
    return (first + chosen) * size + size // 2


def _energies_at(frontend: Frontend, samples: np.ndarray, instants: np.ndarray) -> np.ndarray:
    """Return the energies, (bands, instants), of frames centred on these sample positions."""
    hop = frontend.grid.hop_samples
    half_hops = math.ceil(frontend.reach_samples / hop)
    half = half_hops * hop
    snippets = np.lib.stride_tricks.sliding_window_view(np.pad(samples, half), 2 * half)[instants]
    joined = torch.from_numpy(snippets.reshape(1, -1)).to(device_of(frontend))
    with torch.no_grad():
        energies = frontend.energies(joined)
    return to_numpy(energies[0, :, half_hops :: 2 * half_hops])


def _mean_change_db(before: np.ndarray, after: np.ndarray) -> float:
    stronger = np.maximum(before, after)
    voice = stronger >= _VOICE_RATIO * stronger.max(axis=0)
    change_db = 10 * np.log10((after + ENERGY_FLOOR) / (before + ENERGY_FLOOR))
    return float(np.abs(change_db[voice]).mean())
