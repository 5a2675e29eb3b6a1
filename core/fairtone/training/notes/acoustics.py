"""Augmentations that change no label: hoarseness, microphones, rooms and noise.

They run on the samples' device. All random numbers come from ``rng``, so a seed fixes the result.
The filters are gain curves, which are applied together in one FFT.
"""

from functools import lru_cache

import numpy as np
import scipy.fft
import torch
from scipy.special import expit
from torch import Tensor
from torch.fft import rfftfreq
from torch.nn.functional import interpolate

from fairtone.grid import SAMPLE_RATE_HZ
from fairtone.io.notes import Notes

_KNOTS_HZ = np.geomspace(30, SAMPLE_RATE_HZ / 2, 33)
_ROOM_SAMPLES = SAMPLE_RATE_HZ // 2
_MIN_NOTE_S = 0.2
_CLOSED_SHARE = 0.5
# The mouth opens again for the next note if that comes this soon.
_JOIN_S = 0.12


def degrade(samples: Tensor, rng: np.random.Generator) -> Tensor:
    """Apply a random microphone response, reverberation, clipping, noise and gain."""
    size, device = fft_size(len(samples) + _ROOM_SAMPLES), samples.device
    spectrum = rfft(samples, size) * _response(_microphone_db(rng), size, device)
    if rng.random() < 0.35:
        spectrum *= rfft(_room(rng, device), size)
    degraded = irfft(spectrum, size)[: len(samples)]
    degraded = degraded * (samples.std() / (degraded.std() + 1e-9))
    if rng.random() < 0.12:
        ceiling = rng.uniform(0.6, 3)
        degraded = ceiling * torch.tanh(degraded / ceiling)
    if rng.random() < 0.7:
        degraded += 10 ** (-rng.uniform(8, 55) / 20) * noise(len(samples), rng, device)
    return degraded * 10 ** (rng.triangular(-18, 0, 6) / 20)


def equalise(samples: Tensor, rng: np.random.Generator) -> Tensor:
    """Apply a random microphone response, and keep the power."""
    filtered = _filtered(samples, _microphone_db(rng))[: len(samples)]
    return filtered * (samples.std() / (filtered.std() + 1e-9))


def drop_fundamental(samples: Tensor, median_f0_hz: float) -> Tensor:
    """Remove the fundamental, by cutting everything below 1.5 times the median pitch."""
    size = fft_size(len(samples))
    ratio = rfftfreq(size, 1 / SAMPLE_RATE_HZ, device=samples.device) / (1.5 * median_f0_hz)
    rest = irfft(rfft(samples, size) * ratio.clamp(max=1) ** 20, size)[: len(samples)]
    return rest * (samples.std() / (rest.std() + 1e-9)).clamp(max=10)


def roughen(samples: Tensor, f0_hz: Tensor, rng: np.random.Generator) -> Tensor:
    """Make every second or third cycle louder in places, as in a hoarse voice.

    ``f0_hz`` is evenly spaced from the first sample to the last, and 0 where nothing is sung.
    """
    period = SAMPLE_RATE_HZ * int(rng.choice([2, 2, 2, 3]))
    cycles = (_stretched(f0_hz, len(samples)) / period).cumsum(0)
    knots = torch.tensor(rng.uniform(-0.4, 0.8, 16).clip(0).tolist(), device=samples.device)
    return samples * (1 + _stretched(knots, len(samples)) * torch.cos(2 * torch.pi * cycles))


def morph_timbre(samples: Tensor, closing: Tensor, rng: np.random.Generator) -> Tensor:
    """Crossfade to a nasal or another vowel as the evenly spaced ``closing`` goes from 0 to 1."""
    level_db = rng.uniform(5, 12) * np.interp(
        np.log2(_KNOTS_HZ), np.log2([250, 500, 900, 1500, 2300, 3500]), rng.standard_normal(6)
    )
    if rng.random() < 0.5:
        cut_db, corner_hz = rng.uniform(10, 30), rng.uniform(350, 800)
        level_db = level_db / 2 - cut_db / (1 + (corner_hz / _KNOTS_HZ) ** 4)
    other = _filtered(samples, level_db)
    other = other[: len(samples)] * (samples.std() / (other.std() + 1e-9)).clamp(max=10)
    return samples.lerp(other * rng.uniform(0.4, 1.1), _stretched(closing, len(samples)))


def noise(sample_count: int, rng: np.random.Generator, device: torch.device) -> Tensor:
    """Return steady noise of unit power, from white to brown."""
    size = fft_size(sample_count)
    level_db = -rng.uniform(-1, 7) * np.log2(_KNOTS_HZ) + rng.uniform(0, 6) * _bumps(rng)
    white = torch.view_as_complex(_white(2 * (size // 2 + 1), rng, device).view(-1, 2))
    samples = irfft(white * _response(level_db, size, device), size)[:sample_count]
    return samples / samples.std()


def _microphone_db(rng: np.random.Generator) -> np.ndarray:
    level_db = rng.uniform(-3, 3) * np.log2(_KNOTS_HZ / 500) + rng.uniform(0, 6) * _bumps(rng)
    # A phone loses a low voice's fundamental, and the hiss of consonants.
    if rng.random() < 0.3:
        low_cut_hz, order = rng.uniform(80, 450), rng.uniform(2, 8)
        level_db -= 10 * np.log10(1 + (low_cut_hz / _KNOTS_HZ) ** (2 * order))
    if rng.random() < 0.2:
        level_db -= 10 * np.log10(1 + (_KNOTS_HZ / rng.uniform(2800, 7000)) ** 16)
    # Low-passed words are the closest thing to real humming that the corpora offer.
    if rng.random() < 0.08:
        level_db -= 10 * np.log10(1 + (_KNOTS_HZ / rng.uniform(400, 1200)) ** 6)
    return level_db


def _room(rng: np.random.Generator, device: torch.device) -> Tensor:
    time_s = torch.arange(_ROOM_SAMPLES, device=device) / SAMPLE_RATE_HZ
    decay = 10 ** (-3 * time_s / rng.uniform(0.1, 0.8)) * (time_s > 0.003)
    response = _white(_ROOM_SAMPLES, rng, device) * decay
    response *= 10 ** (-rng.uniform(2, 20) / 20) / response.norm()
    response[0] = 1
    return response


def _white(count: int, rng: np.random.Generator, device: torch.device) -> Tensor:
    generator = torch.Generator(device).manual_seed(int(rng.integers(2**32)))
    return torch.randn(count, generator=generator, device=device)


def _stretched(values: Tensor, count: int) -> Tensor:
    return interpolate(values[None, None], count, mode="linear", align_corners=True)[0, 0]


def _bumps(rng: np.random.Generator) -> np.ndarray:
    return np.interp(np.linspace(0, 9, len(_KNOTS_HZ)), np.arange(10), rng.standard_normal(10))


def _filtered(samples: Tensor, level_db: np.ndarray) -> Tensor:
    size = fft_size(len(samples))
    return irfft(rfft(samples, size) * _response(level_db, size, samples.device), size)


def _response(level_db: np.ndarray, size: int, device: torch.device) -> Tensor:
    gains = torch.tensor((10 ** ((level_db - level_db.max()) / 20)).tolist(), device=device)
    below, fraction = _places_among_knots(size, device)
    return gains.index_select(0, below).lerp(gains.index_select(0, below + 1), fraction)


@lru_cache(maxsize=16)
def _places_among_knots(size: int, device: torch.device) -> tuple[Tensor, Tensor]:
    frequency_hz = np.fft.rfftfreq(size, 1 / SAMPLE_RATE_HZ)
    places = np.interp(frequency_hz, _KNOTS_HZ, np.arange(len(_KNOTS_HZ)))
    below = np.minimum(places.astype(np.int32), len(_KNOTS_HZ) - 2)
    fraction = (places - below).astype(np.float32)
    return torch.tensor(below, device=device), torch.tensor(fraction, device=device)


def closing_curve(notes: Notes, time_s: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Imitate diphthongs and final consonants: return the timbre's change, from 0 to 1."""
    curve = np.zeros(len(time_s))
    next_onsets_s = np.append(notes.onset_s[1:], np.inf)
    for onset_s, offset_s, next_s in zip(
        notes.onset_s, notes.offset_s, next_onsets_s, strict=True
    ):
        if offset_s - onset_s > _MIN_NOTE_S and rng.random() < _CLOSED_SHARE:
            closing_s = onset_s + rng.uniform(0.3, 0.85) * (offset_s - onset_s)
            opening_s = min(next_s, offset_s + _JOIN_S) - 0.01
            closed = expit((time_s - closing_s) / rng.uniform(0.008, 0.04))
            curve += np.maximum(closed - expit((time_s - opening_s) / 0.006), 0)
    return np.minimum(curve, 1).astype(np.float32)


def rfft(samples: Tensor, size: int) -> Tensor:
    """On a CPU this uses SciPy, which caches its plans and so takes under half the time."""
    if samples.is_cpu:
        return torch.from_numpy(scipy.fft.rfft(samples.numpy(), size))
    return torch.fft.rfft(samples, size)


def irfft(spectrum: Tensor, size: int) -> Tensor:
    if spectrum.is_cpu:
        return torch.from_numpy(scipy.fft.irfft(spectrum.numpy(), size))
    return torch.fft.irfft(spectrum, size)


def fft_size(sample_count: int) -> int:
    """Round up to one of four sizes an octave, since a GPU makes a plan for each new size."""
    unit = 1 << max(0, sample_count.bit_length() - 3)
    return -(-sample_count // unit) * unit
