"""A recording through a bank, and its sung pitch, pooled to a size that can be drawn."""

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import torch

from fairtone.frontends.compression import ENERGY_FLOOR
from fairtone.io.audio import Audio
from fairtone.pitch import PitchTrack
from fairtone.studies.frontends.banks import Bank

RANGE_DB = 60
# Onsets tower over held notes after PCEN, and would leave them dark if they set the scale.
PCEN_TOP_QUANTILE = 0.95

_MAX_COLUMNS = 1000
_MAX_CELLS = 90_000
_MAX_PITCH_POINTS = 1600
# Five of PCEN's time constants, so that an excerpt looks as it does within the whole.
_LEAD_IN_S = 2.0
_DB_PER_NEPER = 10 / math.log(10)

Window = tuple[float, float]
"""A start and an end in seconds."""


@dataclass(frozen=True, eq=False)
class Spectrogram:
    """``levels``, (bands, columns), run from 0 to `TOP_LEVEL` and span the two times evenly.

    After a logarithm they cover the `RANGE_DB` below the loudest value. After PCEN they cover zero
    to the `PCEN_TOP_QUANTILE` of the output.
    """

    TOP_LEVEL: ClassVar[int] = 120

    levels: np.ndarray
    center_hz: np.ndarray
    start_s: float
    end_s: float


@dataclass(frozen=True, eq=False)
class Excerpt:
    """What is drawn of one recording: its spectrograms by the bank's name, and its pitch."""

    window_s: Window
    spectrograms: dict[str, Spectrogram]
    track: PitchTrack


def spectrogram(bank: Bank, audio: Audio, window_s: Window) -> Spectrogram:
    """Run the bank on the window alone, so the cost does not grow with the recording."""
    grid = bank.frontend.grid
    last = min(round(window_s[1] / grid.hop_s), grid.frame_count(len(audio.samples)) - 1)
    first = min(round(window_s[0] / grid.hop_s), last)
    reach = math.ceil(bank.frontend.reach_samples / grid.hop_samples)
    start = max(0, first - reach - round(_LEAD_IN_S / grid.hop_s))
    samples = audio.samples[start * grid.hop_samples : (last + reach + 1) * grid.hop_samples]
    with torch.no_grad():
        features = bank.frontend(torch.tensor(samples)[None])[0].numpy()
    features = features[:, first - start : last + 1 - start]

    columns = min(_MAX_COLUMNS, _MAX_CELLS // len(features))
    pooled, size = _pool(features, columns)
    brightness = _pcen_brightness(pooled) if bank.uses_pcen else _log_brightness(pooled)
    levels = (Spectrogram.TOP_LEVEL * brightness.clip(0, 1)).round().astype(np.uint8)
    start_s = (first - 0.5) * grid.hop_s
    end_s = start_s + levels.shape[1] * size * grid.hop_s
    return Spectrogram(levels, bank.center_hz, start_s, end_s)


def track_within(track: PitchTrack, window_s: Window) -> PitchTrack:
    """Cut the track to the window, and thin it: an average would invent pitches between notes."""
    inside = np.flatnonzero((track.time_s >= window_s[0]) & (track.time_s <= window_s[1]))
    kept = inside[:: max(1, math.ceil(len(inside) / _MAX_PITCH_POINTS))]
    return PitchTrack(track.time_s[kept], track.pitch_midi[kept])


def _pool(features: np.ndarray, max_columns: int) -> tuple[np.ndarray, int]:
    """Average runs of frames, the last of which may be short. Return also the run's length."""
    frames = features.shape[1]
    size = math.ceil(frames / max_columns)
    starts = np.arange(0, frames, size)
    return np.add.reduceat(features, starts, axis=1) / np.diff(starts, append=frames), size


def _log_brightness(log_energies: np.ndarray) -> np.ndarray:
    below_db = _DB_PER_NEPER * (log_energies.max() - log_energies)
    # In silence the floor is itself the loudest value, and must still be drawn dark.
    return np.where(log_energies < math.log(2 * ENERGY_FLOOR), 0, 1 - below_db / RANGE_DB)


def _pcen_brightness(outputs: np.ndarray) -> np.ndarray:
    # The bound keeps the rounding noise of silence from being stretched over the whole scale.
    return outputs / max(float(np.quantile(outputs, PCEN_TOP_QUANTILE)), 0.1)
