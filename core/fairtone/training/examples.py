"""Clips held in memory with their labels."""

from dataclasses import dataclass, replace

import numpy as np

from fairtone.audio import load_audio
from fairtone.corpus.manifest import Corpus
from fairtone.corpus.synthetic.melody import STYLES, compose
from fairtone.corpus.synthetic.singers import VOICE_TYPES, random_singer, random_tone
from fairtone.corpus.synthetic.voice import sing
from fairtone.errors import InputError
from fairtone.notes import Notes
from fairtone.notes.files import read_notes, read_pitch_track
from fairtone.pitch import PitchTrack
from fairtone.transcription.spectra import recording_level

_SYNTHETIC_CLIP_S = 8.0
_TONE_SHARE = 0.12


@dataclass(frozen=True, eq=False)
class Example:
    """Samples at 16 kHz and unit `recording_level`. A label that the clip lacks is None."""

    samples: np.ndarray
    notes: Notes | None
    track: PitchTrack | None


def load_examples(corpus: Corpus, *, onsets_only: bool = False) -> list[Example]:
    examples = []
    for clip in corpus.clips:
        if not clip.notes and not clip.f0:
            continue
        samples = load_audio(clip.audio).samples
        if not (level := recording_level(samples)):
            raise InputError(f"{clip.audio} is silent, but has labels. Remove it or replace it.")
        notes = read_notes(clip.notes) if clip.notes else None
        if notes is not None and onsets_only:
            notes = replace(notes, offset_s=np.full(len(notes), np.nan))
        track = read_pitch_track(clip.f0) if clip.f0 else None
        examples.append(Example(samples / level, notes, track))
    if not examples:
        raise InputError(f"{corpus.manifest} has no clip with notes or pitch in this split.")
    return examples


def synthetic_examples(count: int, rng: np.random.Generator) -> list[Example]:
    """Synthesise a new singer for each clip, taking the voice types in turn."""
    voices, examples = list(VOICE_TYPES.values()), []
    for number in range(count):
        voice = voices[number % len(voices)]
        is_tone = rng.random() < _TONE_SHARE
        singer = random_tone(rng) if is_tone else random_singer(voice, rng)
        style = "vowel" if is_tone else str(rng.choice(list(STYLES)))
        sung = sing(compose(voice, style, _SYNTHETIC_CLIP_S, rng), singer, _SYNTHETIC_CLIP_S, rng)
        samples = sung.audio.samples
        examples.append(Example(samples / recording_level(samples), sung.notes, sung.track))
    return examples
