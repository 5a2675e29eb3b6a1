"""A recording through a bank, and its sung pitch, pooled to a size that can be drawn."""

import math
from dataclasses import dataclass

import numpy as np
import torch

from fairtone.audio import Audio
from fairtone.comparison.banks import Bank
from fairtone.comparison.voices import Voice
from fairtone.frontends.compression import ENERGY_FLOOR
from fairtone.pitch import PitchTrack

RANGE_DB = 60
PCEN_TOP_QUANTILE = 0.99

_MAX_COLUMNS = 800
_MAX_CELLS = 80_000
_MAX_PITCH_POINTS = 1600
# Five of PCEN's time constants, so that an excerpt looks as it does within the whole.
_LEAD_IN_S = 2.0
_DB_PER_NEPER = 10 / math.log(10)

Window = tuple[float, float]
"""A start and an end in seconds."""


@dataclass(frozen=True, eq=False)
class Spectrogram:
    """``levels`` is (bands, columns) in bytes; column ``i`` stands at ``first_s + i * step_s``.

    After a logarithm, a level is the dB below the loudest, at most `RANGE_DB`. After PCEN, it is
    the percentage of the `PCEN_TOP_QUANTILE` of the output, at most 100.
    """

    levels: np.ndarray
    first_s: float
    step_s: float


@dataclass(frozen=True, eq=False)
class Excerpt:
    """What is drawn of one recording: its spectrograms by the bank's name, and its pitch."""

    voice: Voice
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
    levels = _percent_of_top(pooled) if bank.uses_pcen else _db_below_loudest(pooled)
    first_s = (first + (size - 1) / 2) * grid.hop_s
    return Spectrogram(levels.round().astype(np.uint8), first_s, size * grid.hop_s)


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


def _db_below_loudest(log_energies: np.ndarray) -> np.ndarray:
    below_db = np.minimum(_DB_PER_NEPER * (log_energies.max() - log_energies), RANGE_DB)
    # In silence the floor is itself the loudest value, and must still be drawn dark.
    return np.where(log_energies < math.log(2 * ENERGY_FLOOR), RANGE_DB, below_db)


def _percent_of_top(outputs: np.ndarray) -> np.ndarray:
    # The bound keeps the rounding noise of silence from being stretched over the whole scale.
    top = max(float(np.quantile(outputs, PCEN_TOP_QUANTILE)), 0.1)
    return np.clip(100 * outputs / top, 0, 100)
