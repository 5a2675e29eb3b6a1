"""Source-filter synthesis: a pulse train and noise, filtered as the control curves say."""

from dataclasses import dataclass

import numpy as np
from scipy import signal

from fairtone.corpus.synthetic.gestures import CONTROL_GRID, Gestures, perform
from fairtone.corpus.synthetic.melody import Syllable
from fairtone.corpus.synthetic.singers import Singer
from fairtone.grid import SAMPLE_RATE_HZ
from fairtone.io.audio import Audio
from fairtone.io.notes import Notes
from fairtone.pitch import PitchTrack, midi_to_hz

_WINDOW_SAMPLES = 320
_FREQUENCY_HZ = np.fft.rfftfreq(_WINDOW_SAMPLES, 1 / SAMPLE_RATE_HZ)[:, None]
_FORMANT_WIDTHS_HZ = (110, 150, 220)
_VOICED_GAIN = 0.12


@dataclass(frozen=True, eq=False)
class Performance:
    audio: Audio
    notes: Notes
    track: PitchTrack


def sing(
    syllables: list[Syllable], singer: Singer, duration_s: float, rng: np.random.Generator
) -> Performance:
    """Render a melody, with the exact notes and pitch track as its labels."""
    sample_time_s = np.arange(round(duration_s * SAMPLE_RATE_HZ)) / SAMPLE_RATE_HZ
    time_s = CONTROL_GRID.times_s(CONTROL_GRID.frame_count(len(sample_time_s)))
    gestures = perform(syllables, singer, time_s, rng)

    def per_sample(curve: np.ndarray) -> np.ndarray:
        return np.interp(sample_time_s, time_s, curve)

    pulses = pulse_train(per_sample(midi_to_hz(gestures.pitch_midi)))
    voice = _filter(pulses, _tract_db(gestures, singer, rng)) * per_sample(gestures.voice_gain)
    noise_octaves = np.log2(np.maximum(_FREQUENCY_HZ, 50) / gestures.noise_center_hz)
    noise = _filter(rng.standard_normal(len(pulses)), -9 * np.abs(noise_octaves))
    samples = 0.1 * (voice + noise * per_sample(gestures.noise_gain))

    rows = [(note.onset_s, note.offset_s, note.pitch_midi) for note in syllables]
    pitch_midi = np.where(gestures.voice_gain > _VOICED_GAIN, gestures.pitch_midi, np.nan)
    return Performance(
        Audio(samples.astype(np.float32), SAMPLE_RATE_HZ),
        Notes(*np.array(rows, dtype=float).T),
        PitchTrack(time_s[::2], pitch_midi[::2]),
    )


def pulse_train(f0_hz: np.ndarray) -> np.ndarray:
    """Return a band-limited pulse train. Its top harmonic fades out before it could alias."""
    phase = 2 * np.pi * (np.cumsum(f0_hz) / SAMPLE_RATE_HZ % 1) + 1e-6
    fraction, count = np.modf(SAMPLE_RATE_HZ / 2 / f0_hz - 1)
    whole = np.sin((count + 0.5) * phase) / (2 * np.sin(phase / 2)) - 0.5
    return whole + fraction * np.cos((count + 1) * phase)


def _tract_db(gestures: Gestures, singer: Singer, rng: np.random.Generator) -> np.ndarray:
    """Return the glottal slope plus the formants, shape (frequencies, frames)."""
    slope_db = singer.tilt_db_per_octave + 6 * gestures.closure
    level_db = -slope_db * np.log2(np.hypot(1, _FREQUENCY_HZ / rng.uniform(150, 450)))
    for center_hz, width_hz in zip(gestures.formants_hz.T, _FORMANT_WIDTHS_HZ, strict=True):
        height_db = singer.formant_db * rng.uniform(0.65, 1.35) * (1 - 0.5 * gestures.closure)
        level_db += height_db / (1 + ((_FREQUENCY_HZ - center_hz) / width_hz) ** 2)
    return level_db


def _filter(source: np.ndarray, level_db: np.ndarray) -> np.ndarray:
    """Apply a filter that changes frame by frame, and bring the result to unit power."""
    framing = {"nperseg": _WINDOW_SAMPLES, "noverlap": _WINDOW_SAMPLES - CONTROL_GRID.hop_samples}
    spectra = signal.stft(np.pad(source, (0, CONTROL_GRID.hop_samples)), **framing)[2]
    level_db = np.pad(level_db, ((0, 0), (0, spectra.shape[1] - level_db.shape[1])), mode="edge")
    spectra *= np.exp(level_db * np.log(10) / 20)
    power = signal.convolve(np.sum(np.abs(spectra) ** 2, axis=0), np.ones(5) / 5, mode="same")
    return signal.istft(spectra / np.sqrt(power), **framing)[1][: len(source)]
