"""Source-filter synthesis: a melody's control curves, which filter a pulse train and noise."""

from dataclasses import dataclass

import numpy as np
from scipy import signal
from scipy.ndimage import gaussian_filter1d
from scipy.special import expit

from fairtone.corpus.synthetic.singers import VOWEL_FORMANTS_HZ, Singer, Syllable
from fairtone.grid import SAMPLE_RATE_HZ, FrameGrid
from fairtone.io.audio import Audio
from fairtone.io.notes import Notes
from fairtone.pitch import PitchTrack, midi_to_hz

CONTROL_GRID = FrameGrid(SAMPLE_RATE_HZ, 80)
_CONSONANT_FORMANTS_HZ = {"l": (330, 1300, 2800), "n": (260, 1400, 2500)}
# After a pause of this length, the singer breathes and starts a new phrase.
_REST_S = 0.09

_WINDOW_SAMPLES = 320
_FREQUENCY_HZ = np.fft.rfftfreq(_WINDOW_SAMPLES, 1 / SAMPLE_RATE_HZ)[:, None]
_FORMANT_WIDTHS_HZ = (110, 150, 220)
_VOICED_GAIN = 0.12


@dataclass(frozen=True, eq=False)
class Gestures:
    """Curves on CONTROL_GRID. ``closure`` runs from an open vowel (0) to closed lips (1)."""

    pitch_midi: np.ndarray
    voice_gain: np.ndarray
    noise_gain: np.ndarray
    noise_center_hz: np.ndarray
    closure: np.ndarray
    formants_hz: np.ndarray


def perform(
    syllables: list[Syllable], singer: Singer, time_s: np.ndarray, rng: np.random.Generator
) -> Gestures:
    """Return the control curves with which this singer sings the syllables, at ``time_s``."""
    voice, noise, closure = np.zeros((3, len(time_s)))
    noise_center_hz = np.full(len(time_s), 1800.0)
    formants_hz = np.zeros((len(time_s), 3)) + VOWEL_FORMANTS_HZ["a"]

    previous_offset_s = 0.0
    for syllable in syllables:
        start_s, consonant = syllable.onset_s - syllable.consonant_s, syllable.consonant
        rest, lead, note = (
            slice(*np.searchsorted(time_s, span_s))
            for span_s in (
                (previous_offset_s + 0.08, start_s - 0.05),
                (start_s, syllable.onset_s),
                (syllable.onset_s, syllable.offset_s),
            )
        )
        previous_offset_s = syllable.offset_s
        start_db, change_db = singer.shimmer_db * rng.uniform((-2.5, -4), (0, 1))
        level = _gain(start_db)
        voice[note] = level * np.linspace(1, _gain(change_db), len(voice[note]))
        formants_hz[lead.start :] = VOWEL_FORMANTS_HZ[syllable.vowel]
        closure[lead.start :] = syllable.vowel == "m"
        noise[rest] = _gain(rng.uniform(-50, -22)) * np.hanning(len(noise[rest]))

        if consonant in _CONSONANT_FORMANTS_HZ:
            voice[lead] = level * _gain(rng.uniform(-9, -1))
            formants_hz[lead] = _CONSONANT_FORMANTS_HZ[consonant]
            closure[lead] = 1.0 if consonant == "n" else rng.uniform(0.2, 0.6)
        elif consonant == "'":
            voice[lead] = level * _gain(rng.uniform(-25, -8))
        elif consonant != "-":
            burst = slice(max(lead.start, lead.stop - 5), lead.stop) if consonant == "t" else lead
            noise[burst] = _gain(rng.uniform(-28, -10))
            noise_center_hz[lead] = 1400 if consonant == "h" else rng.uniform(2500, 6500)

    shimmer = _gain(singer.shimmer_db * smooth_noise(time_s, 0.06, rng))
    voice = _smooth(voice, rng.uniform(0.003, 0.014)) * shimmer
    return Gestures(
        pitch_midi=pitch_curve(syllables, singer, time_s, rng),
        voice_gain=voice,
        noise_gain=_smooth(noise, 0.005) + voice * _gain(singer.breath_db),
        noise_center_hz=noise_center_hz,
        closure=_smooth(closure, 0.008),
        formants_hz=_smooth(formants_hz, 0.012) * singer.formant_scale,
    )


def pitch_curve(
    syllables: list[Syllable], singer: Singer, time_s: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Return the sung MIDI pitch: the written pitch with slides, scoops, vibrato and drift."""
    pitch = np.full(len(time_s), float(syllables[0].pitch_midi))
    vibrato_depth = np.zeros(len(time_s))
    for previous, syllable in zip([None, *syllables], syllables, strict=False):
        start_s = syllable.onset_s - syllable.consonant_s
        length_s = syllable.offset_s - syllable.onset_s
        since_s = time_s - syllable.onset_s
        after_rest = previous is None or start_s - previous.offset_s > _REST_S
        if previous is not None:
            middle_s = (previous.offset_s + syllable.onset_s) / 2
            slide_s = 0.02 if after_rest else min(singer.slide_s * rng.uniform(0.6, 1.4), length_s)
            progress = (time_s - middle_s) / slide_s
            overshoot = rng.uniform(0, 0.25) * progress * np.exp(-(progress**2))
            step_semitones = syllable.pitch_midi - previous.pitch_midi
            pitch += step_semitones * (expit(6 * progress) + overshoot)
            if after_rest:
                fall = np.exp(-(((time_s - previous.offset_s) / 0.04) ** 2))
                pitch -= rng.uniform(-0.3, 1.2) * singer.scoop_semitones * fall
        if after_rest or syllable.consonant != "-":
            width_s = min(rng.uniform(0.03, 0.16), length_s / 4)
            scoop = np.exp(-(((since_s + 0.02) / np.where(since_s < -0.02, 0.03, width_s)) ** 2))
            pitch -= rng.uniform(-0.4, 1.4) * singer.scoop_semitones * scoop
        if length_s > 0.4:
            swell = np.clip((since_s - singer.vibrato_delay_s) / 0.15, 0, 1)
            vibrato_depth += swell * (since_s >= 0) * (time_s < syllable.offset_s)

    rate_hz = singer.vibrato_hz * (1 + 0.05 * smooth_noise(time_s, 0.2, rng))
    vibrato = np.sin(2 * np.pi * np.cumsum(rate_hz) * CONTROL_GRID.hop_s)
    cents = singer.vibrato_cents * _smooth(vibrato_depth, 0.02) * vibrato
    cents += singer.drift_cents * (
        smooth_noise(time_s, 0.08, rng) + 0.5 * smooth_noise(time_s, 0.008, rng)
    )
    return pitch + cents / 100


def _gain(level_db: float | np.ndarray) -> float | np.ndarray:
    return 10 ** (level_db / 20)


def _smooth(curve: np.ndarray, sigma_s: float) -> np.ndarray:
    return gaussian_filter1d(curve, sigma_s / CONTROL_GRID.hop_s, axis=0)


def smooth_noise(time_s: np.ndarray, sigma_s: float, rng: np.random.Generator) -> np.ndarray:
    """Return smooth noise whose expected variance is 1."""
    variance = CONTROL_GRID.hop_s / (2 * np.sqrt(np.pi) * sigma_s)
    return _smooth(rng.standard_normal(len(time_s)), sigma_s) / np.sqrt(variance)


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
