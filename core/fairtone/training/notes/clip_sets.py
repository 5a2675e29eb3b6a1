"""The clips that a transcriber learns from: real ones, and singing that is synthesised once."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from fairtone.corpus.cache import CachedCorpus, Example, Examples, cached_examples
from fairtone.corpus.synthetic.singers import (
    STYLES,
    VOICE_TYPES,
    compose,
    random_singer,
    random_tone,
)
from fairtone.corpus.synthetic.sung_syllables import sing_syllables, spoken_syllable
from fairtone.corpus.synthetic.vocoder import as_low_voice
from fairtone.corpus.synthetic.voice import sing
from fairtone.errors import InputError
from fairtone.grid import SAMPLE_RATE_HZ
from fairtone.models.transcription.spectra import recording_level
from fairtone.training.recipes.notes import NotesRecipe, SamplingSettings
from fairtone.training.scoring import evenly

_LOW_VOICE_SEMITONES = (-2, 4)
_CLIP_S = 8.0
_TONE_SHARE = 0.12
_LONGEST_SYLLABLE_S = 2.5
_NEEDS = "and 'sung_clips' needs one spoken syllable a clip. Remove that setting or the corpus."
_VOICES = list(VOICE_TYPES.values())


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

    @property
    def weights(self) -> np.ndarray:
        """The set's share, divided among its clips by their lengths."""
        counts = self.examples.sample_counts
        return self.sampling.share * counts / counts.sum()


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
            clip_set.levels[clip_set.levels == 0] = 1
            clip_sets[name] = clip_set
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


def synthetic_examples(count: int, split: str, leaping_tones: int = 0) -> Examples:
    """Synthesise a new singer for each clip, taking the voice types in turn."""

    def make() -> Iterator[Example]:
        rng = np.random.default_rng(list(split.encode()))
        for number in range(count + leaping_tones):
            voice, leaps = _VOICES[number % len(_VOICES)], number >= count
            is_tone = leaps or rng.random() < _TONE_SHARE
            singer = random_tone(rng) if is_tone else random_singer(voice, rng)
            style = "vowel" if is_tone else str(rng.choice(list(STYLES)))
            sung = sing(compose(voice, style, _CLIP_S, rng, leaps=leaps), singer, _CLIP_S, rng)
            yield Example(sung.audio.samples, sung.notes, sung.track)

    more = f"-{leaping_tones}" if leaping_tones else ""
    return cached_examples(f"synthetic-{split}-{count}{more}", make)


def sung_examples(train: CachedCorpus, count: int) -> Examples:
    """Sing each clip to the syllables of one speaker, taking the voice types in turn."""

    def make() -> Iterator[Example]:
        if train.examples.sample_counts.max() > _LONGEST_SYLLABLE_S * SAMPLE_RATE_HZ:
            raise InputError(
                f"{train.corpus.manifest} has clips over {_LONGEST_SYLLABLE_S} s, {_NEEDS}"
            )
        rng, speakers = np.random.default_rng(0), dict[str, list]()
        for clip, example in zip(train.rows.to_dict("records"), train.examples, strict=True):
            if syllable := spoken_syllable(example.samples):
                speakers.setdefault(clip.get("speaker", ""), []).append(syllable)
        if not speakers:
            raise InputError(
                f"No vowel was found in the train clips of {train.corpus.manifest}, {_NEEDS}"
            )
        for number in range(count):
            spoken = list(speakers.values())[rng.integers(len(speakers))]
            sung = sing_syllables(spoken, _VOICES[number % len(_VOICES)], _CLIP_S, rng)
            yield Example(sung.audio.samples, sung.notes, sung.track)

    return cached_examples(f"sung-{train.fingerprint}-{count}", make)


def low_voice_examples(train: CachedCorpus) -> Examples:
    """Convert each clip that has notes to a low voice."""

    def make() -> Iterator[Example]:
        labelled = [(clip.samples, clip.notes) for clip in train.examples if clip.notes]
        if not labelled:
            raise InputError(
                f"{train.corpus.manifest} has no train clip with notes, which 'low_voice_share' "
                "needs. Remove that setting."
            )
        rng = np.random.default_rng(0)
        for samples, notes in labelled:
            audio, moved = as_low_voice(samples, notes, rng)
            yield Example(audio.samples, moved)

    return cached_examples(f"low-voices-{train.fingerprint}", make)
