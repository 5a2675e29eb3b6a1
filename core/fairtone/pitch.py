"""Pitch units and names, and the pitch track.

librosa has these conversions, but its first call loads numba, which every command that only
names a pitch would then wait for. ``benchmarks/libraries.py`` measures that.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

_PITCH_CLASSES = ("C", "C♯", "D", "D♯", "E", "F", "F♯", "G", "G♯", "A", "A♯", "B")
# Files give times to the millisecond, which makes even steps uneven by up to this much.
_ROUNDING_S = 0.001
_COARSE_ROUNDING_S = 0.01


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
    guess_midi: np.ndarray | None = None
    """What a tracker guessed at frames that it calls unvoiced, and NaN at the others."""

    @classmethod
    def from_hz(cls, time_s: np.ndarray, f0_hz: np.ndarray) -> "PitchTrack":
        """Read frames as mir_eval does: 0 Hz is unvoiced, and under 0 unvoiced with a guess.

        NaN is unvoiced too, and so are frames that were left out.
        """
        f0_hz = np.where(np.isfinite(f0_hz), f0_hz, 0)
        time_s, f0_hz = _with_omitted_frames(time_s, f0_hz)
        pitch_midi = hz_to_midi(np.where(f0_hz > 0, f0_hz, np.nan))
        if not (f0_hz < 0).any():
            return cls(time_s, pitch_midi)
        return cls(time_s, pitch_midi, hz_to_midi(np.where(f0_hz < 0, -f0_hz, np.nan)))

    @property
    def f0_hz(self) -> np.ndarray:
        """The frequencies in the form that `from_hz` reads."""
        f0_hz = np.nan_to_num(midi_to_hz(self.pitch_midi))
        if self.guess_midi is None:
            return f0_hz
        return f0_hz - np.nan_to_num(midi_to_hz(self.guess_midi))

    @property
    def voiced_midi(self) -> np.ndarray:
        return self.pitch_midi[~np.isnan(self.pitch_midi)]

    @property
    def voiced_time_s(self) -> np.ndarray:
        return self.time_s[~np.isnan(self.pitch_midi)]

    def with_guesses(self) -> "PitchTrack":
        """Return the track with its guesses as pitches, as raw pitch accuracy takes it."""
        if self.guess_midi is None:
            return self
        return PitchTrack(self.time_s, np.fmax(self.pitch_midi, self.guess_midi))

    def transposed(self, semitones: np.ndarray | float) -> "PitchTrack":
        guess_midi = None if self.guess_midi is None else self.guess_midi + semitones
        return replace(self, pitch_midi=self.pitch_midi + semitones, guess_midi=guess_midi)

    def at(self, time_s: np.ndarray) -> np.ndarray:
        """Interpolate the pitch. It is NaN outside the track and beside an unvoiced point."""
        return np.interp(time_s, self.time_s, self.pitch_midi, left=np.nan, right=np.nan)


def hop_of(time_s: np.ndarray) -> float:
    """Return the step between frames, even if many were left out. It is 0 for a single frame."""
    steps_s = np.diff(time_s)
    steps_s = steps_s[steps_s > 0]
    return float(np.quantile(steps_s, 0.25, method="lower")) if len(steps_s) else 0.0


def _are_coarsely_rounded(time_s: np.ndarray, hop_s: float) -> bool:
    """Whether steps of 10 and 20 ms come from an even hop, such as 16 ms, written to 2 decimals.

    Frames that were really left out do not keep a stretch of times on one straight line.
    """
    gaps = np.flatnonzero(np.diff(time_s) > hop_s + _COARSE_ROUNDING_S + _ROUNDING_S)
    stretch_s = max(np.split(time_s, gaps + 1), key=len)
    is_long = np.diff(stretch_s) > hop_s + _COARSE_ROUNDING_S / 2
    if is_long.sum() < 3:
        return False
    even_s = np.linspace(stretch_s[0], stretch_s[-1], len(stretch_s))
    return bool(np.ptp(stretch_s - even_s) < 1.5 * _COARSE_ROUNDING_S)


def _with_omitted_frames(time_s: np.ndarray, f0_hz: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Put an unvoiced frame at both ends of each gap, so that nothing is interpolated there."""
    hop_s, steps_s = hop_of(time_s), np.diff(time_s)
    # Some trackers give a frame for each period, so that their steps are longer at low notes.
    is_one_period = np.abs(steps_s * f0_hz[:-1] - 1) < 0.1
    is_one_period |= np.abs(steps_s * f0_hz[1:] - 1) < 0.1
    longest_s = 1.5 * hop_s + _ROUNDING_S
    if _are_coarsely_rounded(time_s, hop_s):
        longest_s = max(longest_s, hop_s + _COARSE_ROUNDING_S + _ROUNDING_S)
    gaps = np.flatnonzero((steps_s > longest_s) & ~is_one_period)
    long_gaps = gaps[steps_s[gaps] > 2.5 * hop_s]
    added_s = np.concatenate([time_s[gaps] + hop_s, time_s[long_gaps + 1] - hop_s])
    places = np.concatenate([gaps, long_gaps]) + 1
    return np.insert(time_s, places, added_s), np.insert(f0_hz, places, 0)
