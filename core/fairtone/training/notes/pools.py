"""The clips that a transcriber learns from: real ones, and synthetic singers."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from fairtone.corpus.cache import CachedCorpus, Example, Examples, cached_examples
from fairtone.corpus.synthetic.melody import STYLES, compose
from fairtone.corpus.synthetic.singers import VOICE_TYPES, random_singer, random_tone
from fairtone.corpus.synthetic.voice import sing
from fairtone.errors import InputError
from fairtone.training.notes.evaluation import evenly, has_labels
from fairtone.training.notes.recipe import Material, NotesRecipe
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


def train_pools(recipe: NotesRecipe, parts: Mapping[int, CachedCorpus]) -> list[Pool]:
    pools = []
    for number, part in parts.items():
        material = recipe.corpora[number]
        kept = np.flatnonzero(recipe.learns_from(material, part.corpus))
        pool = _pool(material, part.examples, part.rows, kept)
        if not pool.levels.all():
            raise InputError(
                f"{part.corpus.manifest}: {pool.rows['audio'][pool.levels.argmin()]} is silent. "
                "Remove it or replace it."
            )
        pools.append(replace(pool, onsets_only=material.onsets_only))
    if recipe.synthetic:
        examples = synthetic_examples(recipe.synthetic.clips, "train")
        pools.append(_pool(recipe.synthetic, examples, None, np.arange(len(examples))))
    return pools


def valid_pools(recipe: NotesRecipe, parts: Mapping[int, CachedCorpus]) -> dict[str, Pool]:
    """Return the labelled clips that validation uses, by corpus, to be drawn unchanged."""
    sets = {part.name: (part.examples, part.rows) for part in parts.values()}
    if recipe.synthetic and (count := recipe.synthetic.valid_clips):
        name = "synthetic singers" if "synthetic" in sets else "synthetic"
        sets[name] = synthetic_examples(count, "valid"), None
    pools = {}
    for name, (examples, rows) in sets.items():
        labelled = np.flatnonzero([has_labels(example) for example in examples])
        if len(kept := labelled[evenly(len(labelled), recipe.validation.max_clips)]):
            pool = _pool(Material(), examples, rows, kept)
            pools[name] = replace(pool, levels=np.where(pool.levels > 0, pool.levels, 1))
    return pools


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


def _pool(
    material: Material, examples: Examples, rows: pd.DataFrame | None, kept: np.ndarray
) -> Pool:
    examples = examples.subset(kept)
    cells = pd.DataFrame(index=kept) if rows is None else rows.iloc[kept]
    levels = np.array([recording_level(example.samples) for example in examples])
    return Pool(material, examples, cells.reset_index(drop=True), levels)
