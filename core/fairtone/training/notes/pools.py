"""The clips that a transcriber learns from: real ones, and synthetic singers."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from fairtone.corpus.cache import CachedCorpus, Example, Examples, cached_examples
from fairtone.corpus.synthetic.melody import STYLES, compose
from fairtone.corpus.synthetic.singers import VOICE_TYPES, random_singer, random_tone
from fairtone.corpus.synthetic.voice import sing
from fairtone.errors import InputError
from fairtone.training.notes.recipe import CorpusMaterial, Material, SyntheticMaterial
from fairtone.transcription.spectra import recording_level

_SYNTHETIC_CLIP_S = 8.0
_TONE_SHARE = 0.12


@dataclass(frozen=True, eq=False)
class Pool:
    """``rows`` has each clip's cells of the manifest, and ``levels`` its `recording_level`."""

    material: Material
    examples: Examples
    rows: pd.DataFrame
    levels: np.ndarray
    onsets_only: bool = False


def corpus_pool(material: CorpusMaterial, cached: CachedCorpus) -> Pool:
    """Keep the clips that have notes or a pitch track."""
    is_kept = np.array([bool(clip.notes or clip.f0) for clip in cached.corpus.clips])
    if not is_kept.any():
        raise InputError(
            f"{cached.corpus.manifest} has no train clip with notes or f0. "
            "Add labels, or have a model write them with 'fairtone corpus label'."
        )
    examples, rows = cached.examples.subset(is_kept), cached.rows[is_kept].reset_index(drop=True)
    if not (levels := _levels(examples)).all():
        raise InputError(
            f"{cached.corpus.manifest}: {rows['audio'][levels.argmin()]} is silent, but has "
            "labels. Remove it or replace it."
        )
    return Pool(material, examples, rows, levels, material.onsets_only)


def synthetic_pool(material: SyntheticMaterial) -> Pool:
    examples = synthetic_examples(material.clips, "train")
    return Pool(material, examples, pd.DataFrame(index=range(len(examples))), _levels(examples))


def synthetic_examples(count: int, split: str) -> Examples:
    """Synthesise a new singer for each clip, taking the voice types in turn."""

    def make() -> Iterator[Example]:
        rng, voices = np.random.default_rng(list(split.encode())), list(VOICE_TYPES.values())
        for number in range(count):
            voice = voices[number % len(voices)]
            is_tone = rng.random() < _TONE_SHARE
            singer = random_tone(rng) if is_tone else random_singer(voice, rng)
            style = "vowel" if is_tone else str(rng.choice(list(STYLES)))
            melody = compose(voice, style, _SYNTHETIC_CLIP_S, rng)
            sung = sing(melody, singer, _SYNTHETIC_CLIP_S, rng)
            yield Example(sung.audio.samples, sung.notes, sung.track)

    return cached_examples(f"synthetic-{split}-{count}", make)


def _levels(examples: Examples) -> np.ndarray:
    return np.array([recording_level(example.samples) for example in examples])
