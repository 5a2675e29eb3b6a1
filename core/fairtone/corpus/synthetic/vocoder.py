"""A small vocoder that moves pitch and formants separately, and real singing lowered with it.

Playing a woman's voice an octave lower would also double the length of her vocal tract.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft, signal
from scipy.ndimage import gaussian_filter1d, maximum_filter1d, minimum_filter1d

from fairtone.corpus.synthetic.singers import FORMANT_SCALE_PER_OCTAVE
from fairtone.corpus.synthetic.voice import CONTROL_GRID, pulse_train
from fairtone.grid import SAMPLE_RATE_HZ
from fairtone.io.audio import Audio
from fairtone.io.notes import Notes
from fairtone.pitch import midi_to_hz
from fairtone.pitch_tracking import GRID, track_pitch_between

_SHAPE_WINDOW_SAMPLES = 384
_UNVOICED_WIDTH_HZ = 200
FREQUENCY_HZ = fft.rfftfreq(_SHAPE_WINDOW_SAMPLES, 1 / SAMPLE_RATE_HZ)

_LOW_VOICE_MIDI = (43, 56)
_NEIGHBOUR_FRAMES = 61
_SCOOP_SEMITONES, _OVERSHOOT_SEMITONES = 5, 3


class VocoderFeatures(NamedTuple):
    """The spectral envelope, voicing and pitch of a voice, on CONTROL_GRID.

    ``power`` has the shape (frames, FREQUENCY_HZ), and ``voicing`` runs from 0 to 1.
    """

    power: np.ndarray
    voicing: np.ndarray
    pitch_midi: np.ndarray


def analyse(
    samples: np.ndarray, low_midi: np.ndarray | float, high_midi: np.ndarray | float
) -> VocoderFeatures:
    """Analyse a voice whose pitch lies between two limits, which may be given for each frame."""
    pitch_midi, voicing = track_pitch(samples, low_midi, high_midi)
    width_hz = np.where(voicing > 0.3, midi_to_hz(pitch_midi), _UNVOICED_WIDTH_HZ)[:, None]
    power = np.abs(fft.rfft(_windowed(samples, _SHAPE_WINDOW_SAMPLES))) ** 2
    # Averaging over one harmonic spacing removes the harmonics and leaves the envelope.
    center_hz = np.maximum(FREQUENCY_HZ, width_hz)
    for _ in range(2):
        total = power.cumsum(axis=1, dtype=float)
        above, below = (_at_hz(total, center_hz + side * width_hz) for side in (0.5, -0.5))
        power = (above - below) / width_hz
    return VocoderFeatures(np.maximum(power, 1e-14).astype(np.float32), voicing, pitch_midi)


def resynthesise(
    features: VocoderFeatures, formant_scale: float, breath_db: float, rng: np.random.Generator
) -> np.ndarray:
    """Return samples at a fixed level. A ``formant_scale`` under 1 lengthens the vocal tract."""
    hop_samples, frames = CONTROL_GRID.hop_samples, len(features.voicing)
    place = np.arange((frames - 1) * hop_samples) / hop_samples
    f0_hz = np.interp(place, np.arange(frames), midi_to_hz(features.pitch_midi))
    pulses = pulse_train(f0_hz) * np.sqrt(4 * f0_hz / SAMPLE_RATE_HZ)
    framing = {"nperseg": _SHAPE_WINDOW_SAMPLES, "noverlap": _SHAPE_WINDOW_SAMPLES - hop_samples}
    tone, hiss = (
        signal.stft(source.astype(np.float32), **framing)[2].T
        for source in (pulses, rng.standard_normal(len(place)))
    )
    # Breath takes over towards the top of the spectrum, as in a real voice.
    breath = np.minimum(10 ** (breath_db / 10) * (1 + (FREQUENCY_HZ / 1000) ** 2), 1)
    periodic = (1 - (1 - features.voicing[:, None]) ** 2) * (1 - breath)
    gain = np.sqrt(_at_hz(features.power, FREQUENCY_HZ[None] / formant_scale))
    hiss *= np.minimum(FREQUENCY_HZ / midi_to_hz(features.pitch_midi)[:, None], 1) ** 2
    spectra = gain * (np.sqrt(periodic) * tone + np.sqrt(1 - periodic) * hiss)
    samples = signal.istft(spectra.T.astype(np.complex64), **framing)[1]
    return (0.1 * samples / samples.std()).astype(np.float32)


def track_pitch(
    samples: np.ndarray, low_midi: np.ndarray | float, high_midi: np.ndarray | float
) -> tuple[np.ndarray, np.ndarray]:
    """Return each frame's MIDI pitch, which is bridged where there is none, and its voicing."""
    time_s = CONTROL_GRID.times_s(CONTROL_GRID.frame_count(len(samples)))
    step = GRID.hop_samples // CONTROL_GRID.hop_samples
    low, high = (np.broadcast_to(limit, time_s.shape)[::step] for limit in (low_midi, high_midi))
    track = track_pitch_between(samples, low, high)
    if not len(track.voiced_midi):
        return np.full(len(time_s), np.mean(low)), np.zeros(len(time_s))
    voicing = np.interp(time_s, track.time_s, ~np.isnan(track.pitch_midi))
    return np.interp(time_s, track.voiced_time_s, track.voiced_midi), gaussian_filter1d(voicing, 1)


def _windowed(samples: np.ndarray, size: int) -> np.ndarray:
    frames = sliding_window_view(np.pad(samples, size // 2), size)[:: CONTROL_GRID.hop_samples]
    return (frames - frames.mean(axis=1, keepdims=True)) * np.hanning(size).astype(np.float32)


def _at_hz(values: np.ndarray, frequency_hz: np.ndarray) -> np.ndarray:
    place = np.minimum(frequency_hz / FREQUENCY_HZ[1], len(FREQUENCY_HZ) - 1.001)
    below = place.astype(int)
    lower, upper = (np.take_along_axis(values, below + step, axis=1) for step in (0, 1))
    return lower + (place - below) * (upper - lower)


def as_low_voice(
    samples: np.ndarray, notes: Notes, rng: np.random.Generator
) -> tuple[Audio, Notes]:
    """Move a recording so that its median note lies in the range of men's singing."""
    time_s = CONTROL_GRID.times_s(CONTROL_GRID.frame_count(len(samples)))
    written_midi = notes.pitch_midi[np.maximum(notes.onset_s.searchsorted(time_s) - 1, 0)]
    features = analyse(
        samples,
        minimum_filter1d(written_midi, _NEIGHBOUR_FRAMES) - _SCOOP_SEMITONES,
        maximum_filter1d(written_midi, _NEIGHBOUR_FRAMES) + _OVERSHOOT_SEMITONES,
    )
    semitones = rng.uniform(*_LOW_VOICE_MIDI) - np.median(notes.pitch_midi)
    formant_scale = FORMANT_SCALE_PER_OCTAVE ** (semitones / 12) * rng.uniform(0.95, 1.05)
    moved = features._replace(pitch_midi=features.pitch_midi + semitones)
    sung = resynthesise(moved, formant_scale, rng.uniform(-38, -20), rng)
    # The vocoder's windows spread each attack a little forwards.
    sung = np.pad(sung, (CONTROL_GRID.hop_samples, 0))
    return Audio(sung, SAMPLE_RATE_HZ), replace(notes, pitch_midi=notes.pitch_midi + semitones)
