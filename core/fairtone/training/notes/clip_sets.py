"""The clips that a transcriber learns from: real ones, and synthetic singers."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from fairtone.corpus.cache import CachedCorpus, Examples
from fairtone.errors import InputError
from fairtone.models.transcription.spectra import recording_level
from fairtone.training.notes.evaluation import evenly
from fairtone.training.notes.generated import low_voice_examples, sung_examples, synthetic_examples
from fairtone.training.notes.recipe import NotesRecipe, SamplingSettings

_LOW_VOICE_SEMITONES = (-2, 4)


@dataclass(frozen=True, eq=False)
class ClipSet:
    """Clips that are sampled alike, with each one's manifest row and `recording_level`."""

    sampling: SamplingSettings
    examples: Examples
    rows: pd.DataFrame
    levels: np.ndarray
    onsets_only: bool = False
    is_backing: bool = False
    voices: tuple[str, ...] = ()
    """Each clip's recording of a voice: its own file, or the one that a backing track is for."""


def train_sets(recipe: NotesRecipe, parts: Mapping[int, CachedCorpus]) -> list[ClipSet]:
    clip_sets = []
    for number, part in parts.items():
        sampling = recipe.corpora[number]
        if sampling.sung_clips:
            clip_sets.append(_generated_set(sampling, sung_examples(part, sampling.sung_clips)))
            continue
        kept = np.flatnonzero(recipe.learns_from(sampling, part.corpus))
        clip_set = _clip_set(sampling, part.examples, part.rows, kept)
        if not clip_set.levels.all():
            name = clip_set.rows["audio"][clip_set.levels.argmin()]
            raise InputError(f"{part.corpus.manifest}: {name} is silent. Remove it or replace it.")
        clip_sets.append(
            replace(
                clip_set,
                onsets_only=sampling.onsets_only,
                is_backing=sampling.is_backing,
                voices=_voices(part, clip_set.rows, "voice" if sampling.is_backing else "audio"),
            )
        )
        if sampling.low_voice_share:
            changes = {
                "share": sampling.low_voice_share,
                "transpose_semitones": _LOW_VOICE_SEMITONES,
            }
            low = _generated_set(sampling.model_copy(update=changes), low_voice_examples(part))
            clip_sets.append(replace(low, onsets_only=sampling.onsets_only))
    if recipe.synthetic:
        examples = synthetic_examples(
            recipe.synthetic.clips, "train", recipe.synthetic.leaping_tones
        )
        clip_sets.append(_generated_set(recipe.synthetic, examples))
    return clip_sets


def valid_sets(recipe: NotesRecipe, parts: Mapping[int, CachedCorpus]) -> dict[str, ClipSet]:
    """Return the labelled validation clips by corpus. They are sampled without augmentation."""
    sets = {part.name: (part.examples, part.rows) for part in parts.values()}
    if recipe.synthetic and (count := recipe.synthetic.valid_clips):
        name = "synthetic singers" if "synthetic" in sets else "synthetic"
        sets[name] = synthetic_examples(count, "valid"), None
    clip_sets = {}
    for name, (examples, rows) in sets.items():
        labelled = np.flatnonzero([e.notes is not None or e.track is not None for e in examples])
        if len(kept := labelled[evenly(len(labelled), recipe.validation.max_clips)]):
            clip_set = _clip_set(SamplingSettings(), examples, rows, kept)
            clip_sets[name] = replace(
                clip_set, levels=np.where(clip_set.levels > 0, clip_set.levels, 1)
            )
    return clip_sets


def _voices(part: CachedCorpus, rows: pd.DataFrame, column: str) -> tuple[str, ...]:
    folder = part.corpus.manifest.parent
    return tuple(name and str((folder / name).resolve()) for name in rows.get(column, ()))


def _generated_set(sampling: SamplingSettings, examples: Examples) -> ClipSet:
    """Wrap synthesised clips. They belong to no group, so their manifest rows are empty."""
    return _clip_set(sampling, examples, None, np.arange(len(examples)))


def _clip_set(
    sampling: SamplingSettings, examples: Examples, rows: pd.DataFrame | None, kept: np.ndarray
) -> ClipSet:
    examples = examples.subset(kept)
    cells = pd.DataFrame(index=kept) if rows is None else rows.iloc[kept]
    levels = np.array([recording_level(example.samples) for example in examples])
    return ClipSet(sampling, examples, cells.reset_index(drop=True), levels)
