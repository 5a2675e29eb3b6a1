"""The control curves of a sung melody: pitch, loudness, noise and formants."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.special import expit

from fairtone.corpus.synthetic.melody import VOWEL_FORMANTS_HZ, Syllable
from fairtone.corpus.synthetic.singers import Singer
from fairtone.grid import SAMPLE_RATE_HZ, FrameGrid

CONTROL_GRID = FrameGrid(SAMPLE_RATE_HZ, 80)
_CONSONANT_FORMANTS_HZ = {"l": (330, 1300, 2800), "n": (260, 1400, 2500)}
# After a pause of this length, the singer breathes and starts a new phrase.
_REST_S = 0.09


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
