"""Singing made of real spoken syllables, each stretched and tuned to a random melody.

Solfège has no diphthongs and no final consonants, so a model trained only on it takes each of them
for a new note. Here they lie inside notes whose onsets and offsets are known.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d

from fairtone.corpus.synthetic.singers import (
    FORMANT_SCALE_PER_OCTAVE,
    Singer,
    Syllable,
    VoiceType,
    compose,
    random_singer,
)
from fairtone.corpus.synthetic.vocoder import FREQUENCY_HZ, VocoderFeatures, analyse, resynthesise
from fairtone.corpus.synthetic.voice import CONTROL_GRID, Performance, pitch_curve, smooth_noise
from fairtone.grid import SAMPLE_RATE_HZ
from fairtone.io.audio import Audio
from fairtone.io.notes import Notes
from fairtone.pitch import PitchTrack

_SPEECH_MIDI = (38, 72)
_VOWEL_BAND = (FREQUENCY_HZ > 450) & (FREQUENCY_HZ < 3500)
_MIN_RHYME_FRAMES = 20
_MAX_CONSONANT_S = 0.14
_MIN_NOTE_S = 0.1
_MALE_SPEECH_MIDI = 47


class SpokenSyllable(NamedTuple):
    """One syllable with no silence around it. Its vowel starts at ``vowel_frame``."""

    features: VocoderFeatures
    vowel_frame: int
    formant_scale: float


def spoken_syllable(samples: np.ndarray) -> SpokenSyllable | None:
    """Analyse a recording of one syllable. Return None if no vowel is found in it."""
    power, voicing, pitch_midi = analyse(samples, *_SPEECH_MIDI)
    level_db = _db(power.sum(axis=1))
    level_db -= level_db.max()
    voiced = np.flatnonzero((voicing > 0.5) & (level_db > -20))
    if len(voiced) < _MIN_RHYME_FRAMES:
        return None
    # The vowel starts where the energy in the vowel band first comes near its peak.
    open_db = _db(power[:, _VOWEL_BAND].sum(axis=1))
    early = voiced[: len(voiced) // 2]
    rise_db = np.gradient(gaussian_filter1d(open_db, 1.5))
    vowel = early[(open_db[early] > open_db[early].max() - 14).argmax()]
    vowel += int(rise_db[vowel : vowel + 4].argmax())
    first, last = min(vowel - 1, (level_db > -35).argmax()), voiced[-1]
    if first < 0 or last - vowel < _MIN_RHYME_FRAMES:
        return None
    # A spoken syllable fades and a sung one hardly does, so most of the fade is removed.
    trend_db = np.polyval(np.polyfit(voiced, level_db[voiced], 2), np.arange(len(level_db)))
    trend_db[: vowel + 8] = trend_db[vowel + 8]
    power *= 10 ** (-0.75 * np.clip(trend_db, -20, 0)[:, None] / 10) / power.sum(axis=1).max()
    kept = slice(first, last + 1)
    octaves = (np.median(pitch_midi[voiced]) - _MALE_SPEECH_MIDI) / 12
    features = VocoderFeatures(power[kept], voicing[kept], pitch_midi[kept])
    return SpokenSyllable(
        features, int(vowel - first), FORMANT_SCALE_PER_OCTAVE ** np.clip(octaves, 0, 1)
    )


def sing_syllables(
    spoken: Sequence[SpokenSyllable], voice: VoiceType, duration_s: float, rng: np.random.Generator
) -> Performance:
    """Sing a new melody to one speaker's syllables."""
    singer = replace(
        random_singer(voice, rng), drift_cents=rng.uniform(8, 30), shimmer_db=rng.uniform(0.6, 2.5)
    )
    words = _words(compose(voice, "words", duration_s, rng), spoken, rng)
    melody = [note for _, notes in words for note in notes]
    time_s = CONTROL_GRID.times_s(round(duration_s / CONTROL_GRID.hop_s) + 1)
    power, voicing = np.zeros((len(time_s), len(FREQUENCY_HZ)), np.float32), np.zeros(len(time_s))
    for syllable, notes in words:
        frames, source = _stretch(syllable, notes[0], notes[-1].offset_s, time_s, rng)
        gain = 10 ** (singer.shimmer_db * rng.uniform(-4, 0) / 10)
        power[frames], voicing[frames] = (part[source] for part in syllable.features[:2])
        power[frames] *= gain
    # Blurring the cube root fills the joins without smearing loud frames into quiet ones.
    power = gaussian_filter1d(np.cbrt(power), rng.uniform(0.8, 2.5), axis=0) ** 3
    power *= 10 ** (singer.shimmer_db * smooth_noise(time_s, 0.04, rng)[:, None] / 10)
    voicing = gaussian_filter1d(voicing, 1)
    pitch_midi = pitch_curve(melody, singer, time_s, rng) - _consonant_dips(
        melody, singer, time_s, rng
    )
    scale = singer.formant_scale / np.median([syllable.formant_scale for syllable in spoken])
    samples = resynthesise(
        VocoderFeatures(power, voicing, pitch_midi), scale, rng.uniform(-40, -18), rng
    )

    rows = [(note.onset_s, note.offset_s, note.pitch_midi) for note in melody]
    is_sung = (voicing > 0.5) & (_db(power.sum(axis=1)) > -28)
    track = PitchTrack(time_s[::2], np.where(is_sung, pitch_midi, np.nan)[::2])
    return Performance(Audio(samples, SAMPLE_RATE_HZ), Notes(*np.array(rows).T), track)


def _words(
    melody: list[Syllable], spoken: Sequence[SpokenSyllable], rng: np.random.Generator
) -> list[tuple[SpokenSyllable, list[Syllable]]]:
    """Give each note a syllable, unless it is legato, and make room for its real consonant."""
    words: list[tuple[SpokenSyllable, list[Syllable]]] = []
    for note in melody:
        notes = words[-1][1] if words else []
        is_joined = bool(notes) and note.onset_s - note.consonant_s - notes[-1].offset_s < 0.01
        if is_joined and note.consonant == "-":
            notes.append(note)
            continue
        syllable = spoken[int(rng.integers(len(spoken)))]
        lead_s = syllable.vowel_frame * CONTROL_GRID.hop_s
        lead_s = min(lead_s, _MAX_CONSONANT_S) * rng.uniform(0.6, 1.2)
        if notes:
            lead_s = min(lead_s, note.onset_s - notes[-1].onset_s - _MIN_NOTE_S)
            if is_joined or notes[-1].offset_s > note.onset_s - lead_s:
                notes[-1] = replace(notes[-1], offset_s=note.onset_s - lead_s)
        words.append((syllable, [replace(note, consonant="t", consonant_s=lead_s)]))
    return words


def _stretch(
    syllable: SpokenSyllable,
    note: Syllable,
    end_s: float,
    time_s: np.ndarray,
    rng: np.random.Generator,
) -> tuple[slice, np.ndarray]:
    """Return the output frames that a syllable fills, and the source frame for each of them."""
    vowel, last = syllable.vowel_frame, len(syllable.features.voicing) - 1
    start_s, length_s = note.onset_s - note.consonant_s, end_s - note.onset_s
    # A singer reaches the vowel as quickly as a speaker, holds it, and closes it late.
    attack_s = min(0.05, length_s / 4)
    closing_s = min(rng.uniform(0.15, 0.7) * length_s, rng.uniform(0.15, 0.5))
    attack, closing = vowel + np.array([0.18, rng.uniform(0.35, 0.5)]) * (last - vowel)
    frames = slice(*time_s.searchsorted([start_s, end_s]))
    source = np.interp(
        time_s[frames],
        [start_s, note.onset_s, note.onset_s + attack_s, end_s - closing_s, end_s],
        [0, vowel, attack, closing, vowel + rng.uniform(0.85, 1) * (last - vowel)],
    )
    return frames, source.round().astype(int)


def _consonant_dips(
    melody: list[Syllable], singer: Singer, time_s: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Return the dip in pitch around consonants, in semitones at each time."""

    def each() -> Iterator[np.ndarray]:
        for previous, note in pairwise(melody):
            if note.consonant != "-" and rng.random() < 0.5:
                fall_s, climb_s = (
                    min(rng.uniform(0.02, 0.12), (side.offset_s - side.onset_s) / 4)
                    for side in (previous, note)
                )
                early = np.maximum(previous.offset_s - time_s, 0) / fall_s
                late = np.maximum(time_s - note.onset_s, 0) / climb_s
                yield rng.uniform(0, 2.5) * singer.scoop_semitones * np.exp(-((early + late) ** 2))

    return sum(each(), np.zeros(len(time_s)))


def _db(power: np.ndarray) -> np.ndarray:
    return 10 * np.log10(power + 1e-20)
