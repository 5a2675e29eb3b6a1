"""The clips that a transcriber learns from: real ones, and synthetic singers."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from fairtone.corpus.cache import CachedCorpus, Examples
from fairtone.errors import InputError
from fairtone.models.transcription.spectra import recording_level
from fairtone.training.notes.evaluation import evenly, has_labels
from fairtone.training.notes.made import low_voice_examples, sung_examples, synthetic_examples
from fairtone.training.notes.recipe import Material, NotesRecipe

_LOW_VOICE_SEMITONES = (-2, 4)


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
        if material.sung_clips:
            pools.append(_made_pool(material, sung_examples(part, material.sung_clips)))
            continue
        kept = np.flatnonzero(recipe.learns_from(material, part.corpus))
        pool = _pool(material, part.examples, part.rows, kept)
        if not pool.levels.all():
            raise InputError(
                f"{part.corpus.manifest}: {pool.rows['audio'][pool.levels.argmin()]} is silent. "
                "Remove it or replace it."
            )
        pools.append(replace(pool, onsets_only=material.onsets_only))
        if material.low_voice_share:
            changes = {
                "share": material.low_voice_share,
                "transpose_semitones": _LOW_VOICE_SEMITONES,
            }
            low = _made_pool(material.model_copy(update=changes), low_voice_examples(part))
            pools.append(replace(low, onsets_only=material.onsets_only))
    if recipe.synthetic:
        examples = synthetic_examples(recipe.synthetic.clips, "train")
        pools.append(_made_pool(recipe.synthetic, examples))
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


def _made_pool(material: Material, examples: Examples) -> Pool:
    """Made voices belong to no group, so their rows are empty."""
    return _pool(material, examples, None, np.arange(len(examples)))


def _pool(
    material: Material, examples: Examples, rows: pd.DataFrame | None, kept: np.ndarray
) -> Pool:
    examples = examples.subset(kept)
    cells = pd.DataFrame(index=kept) if rows is None else rows.iloc[kept]
    levels = np.array([recording_level(example.samples) for example in examples])
    return Pool(material, examples, cells.reset_index(drop=True), levels)
