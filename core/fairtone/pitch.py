"""Pitch units and names, and the pitch track.

librosa has these conversions, but its first call loads numba, which every command that only
names a pitch would then wait for. ``benchmarks/libraries.py`` measures that.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

_PITCH_CLASSES = ("C", "C♯", "D", "D♯", "E", "F", "F♯", "G", "G♯", "A", "A♯", "B")


def midi_to_hz(pitch_midi: ArrayLike) -> np.ndarray:
    return 440.0 * 2.0 ** ((np.asarray(pitch_midi, dtype=float) - 69.0) / 12.0)


def hz_to_midi(frequency_hz: ArrayLike) -> np.ndarray:
    return 69.0 + 12.0 * np.log2(np.asarray(frequency_hz, dtype=float) / 440.0)


def note_name(pitch_midi: float) -> str:
    """Name the nearest semitone: 60 is C4."""
    octave, pitch_class = divmod(round(pitch_midi), 12)
    return f"{_PITCH_CLASSES[pitch_class]}{octave - 1}"


@dataclass(frozen=True, eq=False)
class PitchTrack:
    """Pitch at rising times. ``pitch_midi`` is NaN where nothing is sung."""

    time_s: np.ndarray
    pitch_midi: np.ndarray

    @property
    def voiced_midi(self) -> np.ndarray:
        return self.pitch_midi[~np.isnan(self.pitch_midi)]

    def transposed(self, semitones: float) -> "PitchTrack":
        return PitchTrack(self.time_s, self.pitch_midi + semitones)

    def at(self, time_s: np.ndarray) -> np.ndarray:
        """Interpolate the pitch. It is NaN outside the track and beside an unvoiced point."""
        return np.interp(time_s, self.time_s, self.pitch_midi, left=np.nan, right=np.nan)
