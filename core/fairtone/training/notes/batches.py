"""Drawing batches: an excerpt, at another pitch and tempo, in another room."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from torch import Tensor

from fairtone.corpus.cache import Example
from fairtone.grid import SAMPLE_RATE_HZ, FrameGrid
from fairtone.io.notes import Notes
from fairtone.models.transcription.configs import GRID
from fairtone.pitch import PitchTrack, midi_to_hz
from fairtone.training.notes.acoustics import (
    degrade,
    drop_fundamental,
    noise,
    reshape_mouth,
    roughen,
)
from fairtone.training.notes.bending import Bent, bend
from fairtone.training.notes.closing import closing_curve
from fairtone.training.notes.playback import Reading, play
from fairtone.training.notes.pools import Pool
from fairtone.training.notes.recipe import NotesRecipe
from fairtone.training.task import slot_rng

NO_CLIP = -1
_TEMPO_RANGE = (0.7, 1.6)
_TRANSPOSED_SHARE = 0.8
_NOISE_ONLY_SHARE = 0.015
_UNDEGRADED_SHARE = 0.2
_ROUGH_SHARE = 0.2
_NO_FUNDAMENTAL_SHARE = 0.1

MakeTargets = Callable[[np.ndarray, Notes | None, PitchTrack | None], Sequence[np.ndarray]]


class Excerpt(NamedTuple):
    """What the device needs to make one row of a batch. ``seed`` is None for no acoustics."""

    reading: Reading
    gain: float
    hop_samples: int
    is_noise: bool
    f0_hz: Any
    usual_f0_hz: float | None
    seed: int | None
    closing: Any = None


class Batch(NamedTuple):
    """``targets`` is (kinds, batch, frames). ``clips`` numbers the clips, or is `NO_CLIP`.

    ``is_recorded`` is (batch, frames), and false where an excerpt runs past its clip's ends.
    """

    excerpts: list[Excerpt]
    lengths: Any
    targets: Any
    note_weights: Any
    clips: Any
    is_recorded: Any


class Drawer:
    """Clips are numbered through the pools in turn, and drawn by their ``chances``."""

    def __init__(self, pools: Sequence[Pool], recipe: NotesRecipe, targets: MakeTargets) -> None:
        self.recipe, self._make_targets = recipe, targets
        self.places = [(pool, row) for pool in pools for row in range(len(pool.examples))]
        counts = [(pool.material.share, pool.examples.sample_counts) for pool in pools]
        chances = np.concatenate([share * count / count.sum() for share, count in counts])
        self.chances = chances / chances.sum()
        self.own_notes: dict[int, Any] = {}
        """The model's own labels for clips that have none: onsets, offsets and pitches."""
        self.moves_semitones: np.ndarray | None = None
        """(clips, choices): one of a clip's is drawn, and added to its transposition."""

    def __call__(self, step: int, slots: range) -> Batch:
        limits = self.chances.cumsum()
        excerpts, lengths, targets, weights, clips, recorded = [], [], [], [], [], []
        for slot in slots:
            rng = slot_rng(self.recipe.seed, step, slot)
            clip = int(limits[:-1].searchsorted(rng.random() * limits[-1], "right"))
            excerpt, bent = self._excerpt(clip, rng)
            time_s = FrameGrid(SAMPLE_RATE_HZ, excerpt.hop_samples).times_s(self.recipe.frames)
            excerpts.append(excerpt)
            lengths.append((self.recipe.frames - 1) * excerpt.hop_samples)
            targets.append(self._make_targets(time_s, bent.notes, bent.track))
            weights.append([self.places[clip][0].material.note_weight])
            clips.append(NO_CLIP if excerpt.is_noise else clip)
            recorded.append((time_s >= bent.recorded_s[0]) & (time_s <= bent.recorded_s[1]))
        stacked = np.array(targets, np.float32).swapaxes(0, 1)
        return Batch(
            excerpts,
            np.array(lengths),
            stacked,
            np.array(weights, np.float32),
            np.array(clips),
            np.array(recorded),
        )

    def example(self, clip: int) -> Example:
        pool, row = self.places[clip]
        example = pool.examples[row]
        if (notes := example.notes) is None:
            own = self.own_notes.get(clip)
            return example if own is None else replace(example, notes=Notes(*np.asarray(own)))
        if pool.onsets_only:
            notes = replace(notes, offset_s=np.full(len(notes), np.nan))
        return replace(example, notes=notes)

    def semitones(self, clip: int, rng: np.random.Generator) -> float:
        limits = self.places[clip][0].material.transpose_semitones
        semitones = rng.uniform(*limits) * (rng.random() < _TRANSPOSED_SHARE)
        if self.moves_semitones is not None:
            semitones += rng.choice(self.moves_semitones[clip])
        return semitones

    def _excerpt(self, clip: int, rng: np.random.Generator) -> tuple[Excerpt, Bent]:
        (pool, row), frames = self.places[clip], self.recipe.frames
        augmentation, hop_samples = self.recipe.augmentation, GRID.hop_samples
        semitones = self.semitones(clip, rng)
        speed = 2 ** (semitones / 12)
        if augmentation.tempo:
            # The hop undoes the change of tempo that transposing brings, and then sets a new one.
            hop_samples = round(hop_samples * np.exp(rng.uniform(*np.log(_TEMPO_RANGE))) / speed)
        sample_count = (frames - 1) * hop_samples
        time_s = FrameGrid(SAMPLE_RATE_HZ, hop_samples).times_s(frames)

        if is_noise := augmentation.acoustics and rng.random() < _NOISE_ONLY_SHARE:
            no_pitch = PitchTrack(time_s, np.full(frames, np.nan))
            silence = Reading(np.zeros(sample_count, np.float32))
            bent = Bent(silence, Notes(*np.zeros((3, 0))), no_pitch, (0, time_s[-1]))
        else:
            example = self.example(clip)
            latest_s = max(0.0, (len(example.samples) - sample_count * speed) / SAMPLE_RATE_HZ)
            ornament_rng = rng if rng.random() < pool.material.ornament_chance else None
            start_s = rng.uniform(-0.3, latest_s + 0.3)
            bent = bend(example, start_s, sample_count, semitones, ornament_rng)

        f0_hz = usual_f0_hz = closing = None
        fine_s = np.linspace(0, time_s[-1], 4 * frames)
        if augmentation.acoustics and bent.track is not None and len(bent.track.voiced_midi):
            f0_hz = np.nan_to_num(midi_to_hz(bent.track.at(fine_s))).astype(np.float32)
            usual_f0_hz = float(midi_to_hz(np.median(bent.track.voiced_midi)))
        seed = int(rng.integers(2**63)) if augmentation.acoustics else None
        gain = float(1 / pool.levels[row])
        if bent.notes and rng.random() < pool.material.closing_chance:
            closing = closing_curve(bent.notes, fine_s, rng)
        excerpt = Excerpt(
            bent.reading, gain, hop_samples, is_noise, f0_hz, usual_f0_hz, seed, closing
        )
        return excerpt, bent


def render(excerpt: Excerpt) -> Tensor:
    """Return an excerpt's samples, near unit `recording_level`, on the device that holds it."""
    samples = play(excerpt.reading) * excerpt.gain
    if excerpt.seed is None:
        return samples
    rng = np.random.default_rng(excerpt.seed)
    if excerpt.is_noise:
        return noise(len(samples), rng, samples.device)
    if excerpt.closing is not None:
        samples = reshape_mouth(samples, excerpt.closing, rng)
    if excerpt.usual_f0_hz is not None:
        if (choice := rng.random()) < _ROUGH_SHARE:
            samples = roughen(samples, excerpt.f0_hz, rng)
        elif choice < _ROUGH_SHARE + _NO_FUNDAMENTAL_SHARE:
            samples = drop_fundamental(samples, excerpt.usual_f0_hz)
    return degrade(samples, rng) if rng.random() > _UNDEGRADED_SHARE else samples
