"""Random hoarseness, microphones, rooms and noise, none of which changes a label."""

import numpy as np
from scipy import fft

from fairtone.grid import SAMPLE_RATE_HZ
from fairtone.pitch import PitchTrack, midi_to_hz

_KNOTS_HZ = np.geomspace(30, SAMPLE_RATE_HZ / 2, 33)
_LONGEST_ROOM_S = 0.5


def degrade(samples: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Return the samples as another recording of the same singing might hold them."""
    size = fft.next_fast_len(len(samples) + int(_LONGEST_ROOM_S * SAMPLE_RATE_HZ), real=True)
    spectrum = fft.rfft(samples, size) * _response(_microphone_db(rng), size)
    if rng.random() < 0.35:
        spectrum *= fft.rfft(_room(rng), size)
    heard = fft.irfft(spectrum, size)[: len(samples)]
    heard *= samples.std() / (heard.std() + 1e-9)
    if rng.random() < 0.12:
        ceiling = rng.uniform(0.6, 3)
        heard = ceiling * np.tanh(heard / ceiling)
    if rng.random() < 0.7:
        heard += 10 ** (-rng.uniform(8, 55) / 20) * noise(len(samples), rng)
    return heard * 10 ** (rng.triangular(-18, 0, 6) / 20)


def drop_fundamental(samples: np.ndarray, track: PitchTrack) -> np.ndarray:
    """Cut everything under one and a half times the usual pitch, however high the voice is."""
    cut_hz = 1.5 * midi_to_hz(np.median(track.voiced_midi))
    size = fft.next_fast_len(len(samples), real=True)
    ratio = np.minimum(fft.rfftfreq(size, 1 / SAMPLE_RATE_HZ) / cut_hz, 1)
    rest = fft.irfft(fft.rfft(samples, size) * (ratio**20).astype(np.float32), size)[
        : len(samples)
    ]
    return rest * min(10.0, samples.std() / (rest.std() + 1e-9))


def roughen(samples: np.ndarray, track: PitchTrack, rng: np.random.Generator) -> np.ndarray:
    """Make every second or third cycle louder in places, as in a hoarse voice."""
    time_s = np.arange(len(samples)) / SAMPLE_RATE_HZ
    f0_hz = np.interp(time_s, track.time_s, np.nan_to_num(midi_to_hz(track.pitch_midi)))
    cycles = np.cumsum(f0_hz) / SAMPLE_RATE_HZ / rng.choice([2, 2, 2, 3])
    knots = rng.uniform(-0.4, 0.8, 16).clip(0)
    depth = np.interp(time_s, np.linspace(0, time_s[-1], len(knots)), knots)
    return samples * (1 + depth * np.cos(2 * np.pi * cycles)).astype(np.float32)


def noise(sample_count: int, rng: np.random.Generator) -> np.ndarray:
    """Return steady noise of unit power, from white to brown."""
    size = fft.next_fast_len(sample_count, real=True)
    level_db = -rng.uniform(-1, 7) * np.log2(_KNOTS_HZ) + rng.uniform(0, 6) * _bumps(rng)
    white = rng.standard_normal(2 * (size // 2 + 1), dtype=np.float32).view(np.complex64)
    samples = fft.irfft(white * _response(level_db, size), size)[:sample_count]
    return samples / samples.std()


def _microphone_db(rng: np.random.Generator) -> np.ndarray:
    level_db = rng.uniform(-3, 3) * np.log2(_KNOTS_HZ / 500) + rng.uniform(0, 6) * _bumps(rng)
    # A phone loses a low voice's fundamental, and the hiss of consonants.
    if rng.random() < 0.3:
        low_cut_hz, order = rng.uniform(80, 450), rng.uniform(2, 8)
        level_db -= 10 * np.log10(1 + (low_cut_hz / _KNOTS_HZ) ** (2 * order))
    if rng.random() < 0.2:
        level_db -= 10 * np.log10(1 + (_KNOTS_HZ / rng.uniform(2800, 7000)) ** 16)
    # Muffled words are the nearest that the corpora come to real humming.
    if rng.random() < 0.08:
        level_db -= 10 * np.log10(1 + (_KNOTS_HZ / rng.uniform(400, 1200)) ** 6)
    return level_db


def _room(rng: np.random.Generator) -> np.ndarray:
    time_s = np.arange(int(_LONGEST_ROOM_S * SAMPLE_RATE_HZ), dtype=np.float32) / SAMPLE_RATE_HZ
    decay = 10 ** (-3 * time_s / rng.uniform(0.1, 0.8)) * (time_s > 0.003)
    response = rng.standard_normal(len(time_s), dtype=np.float32) * decay
    response *= 10 ** (-rng.uniform(2, 20) / 20) / np.linalg.norm(response)
    response[0] = 1
    return response


def _bumps(rng: np.random.Generator) -> np.ndarray:
    return np.interp(np.linspace(0, 9, len(_KNOTS_HZ)), np.arange(10), rng.standard_normal(10))


def _response(level_db: np.ndarray, size: int) -> np.ndarray:
    frequency_hz = fft.rfftfreq(size, 1 / SAMPLE_RATE_HZ)
    gains = 10 ** ((level_db - level_db.max()) / 20)
    return np.interp(frequency_hz, _KNOTS_HZ, gains).astype(np.float32)
