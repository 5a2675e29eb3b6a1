"""Every property that an intervention can change, measured on one recording."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass, replace

import numpy as np
import pandas as pd
from scipy import signal

from fairtone.interventions.analysis import channel
from fairtone.interventions.analysis.vocal_tract import tract_length_cm
from fairtone.io.audio import Audio
from fairtone.pitch_tracking import GRID, frame_power, is_sounding, track_pitch

_FEWEST_VOICED_FRAMES = 5
# Noise has a few frames that seem periodic by chance.
_LEAST_VOICED_SHARE = 0.15
_DIP_BETWEEN_SYLLABLES_DB = 5
_WEAKEST_SYLLABLE_DB = 6


@dataclass(frozen=True)
class Measurements:
    """The properties of a recording, or a group's medians. What cannot be measured is NaN.

    Attributes
    ----------
    pitch_midi
        The median pitch.
    tract_length_cm
        The length of the vocal tract. Formant frequencies are inversely proportional to it.
    syllables_per_s
        The tempo: peaks of loudness for each second of voiced sound.
    level_db
        The root mean square without pauses, in decibels relative to full scale.
    snr_db
        The signal-to-noise ratio, for a broadband noise floor.
    bandwidth_hz
        The highest frequency that the recording holds, up to 8000.
    """

    pitch_midi: float = np.nan
    tract_length_cm: float = np.nan
    syllables_per_s: float = np.nan
    level_db: float = np.nan
    snr_db: float = np.nan
    bandwidth_hz: float = np.nan

    @classmethod
    def median(cls, measured: Sequence["Measurements"]) -> "Measurements":
        """Return the median of each property over the recordings that have it."""
        return cls(*pd.DataFrame(map(astuple, measured), dtype=float).median())

    def towards(self, target: "Measurements", fraction: float) -> "Measurements":
        """Return the point that lies ``fraction`` of the way to ``target``."""
        pairs = zip(astuple(self), astuple(target), strict=True)
        return Measurements(*((1 - fraction) * own + fraction * other for own, other in pairs))


def measure(audio: Audio, *, with_spectrum: bool = True) -> Measurements:
    """Measure a recording of one voice. It needs no label.

    Parameters
    ----------
    audio
        A recording at 16 kHz.
    with_spectrum
        Whether to measure the vocal tract, noise and bandwidth too, which takes longer.

    Returns
    -------
    Measurements
        With no voice in it, pitch and vocal tract are NaN. For silence, everything is.
    """
    samples = audio.samples
    if not samples.any():
        return Measurements()
    power = frame_power(samples)
    sounding = is_sounding(power)
    signal_power = power[sounding].mean()
    pitch_midi = track_pitch(audio).pitch_midi
    is_voiced = sounding & ~np.isnan(pitch_midi)
    voiced = np.flatnonzero(is_voiced)
    has_voice = len(voiced) >= max(_FEWEST_VOICED_FRAMES, _LEAST_VOICED_SHARE * sounding.sum())
    found = Measurements(
        pitch_midi=float(np.median(pitch_midi[voiced])) if has_voice else np.nan,
        syllables_per_s=_syllables_per_s(power, is_voiced if has_voice else sounding),
        level_db=float(10 * np.log10(signal_power)),
    )
    if not with_spectrum:
        return found
    spectrogram = channel.spectrogram(samples)
    bandwidth_hz = channel.bandwidth_hz(spectrogram)
    return replace(
        found,
        tract_length_cm=tract_length_cm(samples, voiced, bandwidth_hz) if has_voice else np.nan,
        snr_db=channel.snr_db(spectrogram, signal_power),
        bandwidth_hz=bandwidth_hz,
    )


def _syllables_per_s(power: np.ndarray, is_counted: np.ndarray) -> float:
    """Count the peaks of loudness that dips set apart, after de Jong and Wempe (2009)."""
    level_db = 10 * np.log10(power)
    floor_db = level_db[is_counted].min() - _DIP_BETWEEN_SYLLABLES_DB
    peaks, _ = signal.find_peaks(
        np.pad(np.where(is_counted, level_db, floor_db), 1, constant_values=floor_db),
        height=np.median(level_db[is_counted]) - _WEAKEST_SYLLABLE_DB,
        prominence=_DIP_BETWEEN_SYLLABLES_DB,
    )
    return float(max(len(peaks), 1) / (is_counted.sum() * GRID.hop_s))
