"""Sampling batches of excerpts, each with a random transposition, tempo and acoustics."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from torch import Tensor

from fairtone.corpus.cache import Example
from fairtone.grid import SAMPLE_RATE_HZ, FrameGrid
from fairtone.io.notes import Notes
from fairtone.mitigation.augmentation import Augmentation, Change, apply_changes
from fairtone.models.base import NO_GROUP
from fairtone.models.transcription.configs import GRID
from fairtone.models.transcription.networks.base import TranscriptionNetwork
from fairtone.pitch import PitchTrack, midi_to_hz
from fairtone.training.notes.acoustics import (
    closing_curve,
    degrade,
    drop_fundamental,
    equalise,
    morph_timbre,
    noise,
    roughen,
)
from fairtone.training.notes.clip_sets import ClipSet
from fairtone.training.notes.warping import Segment, Warped, render_segment, warp
from fairtone.training.recipes.notes import MAX_SEMITONES, NotesRecipe
from fairtone.training.trainer import example_rng

# The voice's level over the backing's: the least, the commonest and the most.
_VOICE_OVER_BACKING_DB = (-7, 0, 16)
# A song's own accompaniment is in the singer's key, but the model could learn the pair by heart.
_OWN_BACKING_SHARE = 0.35
NO_CLIP = -1
_TEMPO_RANGE = (0.7, 1.6)
_TRANSPOSED_SHARE = 0.8
_NOISE_ONLY_SHARE = 0.015
_UNDEGRADED_SHARE = 0.2
_ROUGH_SHARE = 0.2
_NO_FUNDAMENTAL_SHARE = 0.1
_EQUALISED_BACKING_SHARE = 0.4


class Backing(NamedTuple):
    """A piece of a backing track, and the gain that sets it against a voice of unit level."""

    segment: Segment
    gain: float


class BackingSampler:
    """Samples the sets of backing tracks in proportion to their shares."""

    def __init__(self, clip_sets: Sequence[ClipSet]) -> None:
        self._sets = [clip_set for clip_set in clip_sets if clip_set.is_backing]
        self._shares = np.array([clip_set.sampling.share for clip_set in self._sets])
        self._by_voice = {
            voice: (clip_set, row)
            for clip_set in self._sets
            for row, voice in enumerate(clip_set.voices)
        }

    def __call__(
        self,
        voice: str | None,
        start_s: float,
        sample_count: int,
        semitones: float,
        rng: np.random.Generator,
    ) -> Backing:
        """Return backing for the excerpt that `warp` cut from this recording of a voice."""
        if voice and voice in self._by_voice and rng.random() < _OWN_BACKING_SHARE:
            clip_set, row = self._by_voice[voice]
        else:
            clip_set = self._sets[rng.choice(len(self._sets), p=self._shares / self._shares.sum())]
            row = int(rng.integers(len(clip_set.examples)))
            semitones = rng.uniform(*clip_set.sampling.transpose_semitones)
            spare = len(clip_set.examples[row].samples) - sample_count * 2 ** (semitones / 12)
            start_s = rng.uniform(0, max(spare, 0) / SAMPLE_RATE_HZ)
        segment = warp(clip_set.examples[row], start_s, sample_count, semitones).segment
        gain = 10 ** (-rng.triangular(*_VOICE_OVER_BACKING_DB) / 20)
        level = float(clip_set.levels[row])
        return Backing(segment._replace(samples=segment.samples / level), float(gain))


class TrainingExcerpt(NamedTuple):
    """The inputs from which `render` makes one example. A ``seed`` of None means no acoustics."""

    segment: Segment
    gain: float
    hop_samples: int
    is_noise: bool
    f0_hz: Any
    median_f0_hz: float | None
    seed: int | None
    closing: Any = None
    change: Change | None = None
    backing: Backing | None = None


class NotesBatch(NamedTuple):
    """A batch of excerpts and their ``targets``, (kinds, batch, frames).

    ``clips`` has each excerpt's clip index, or `NO_CLIP` for pure noise. ``is_recorded`` is
    (batch, frames), and is false where an excerpt runs past its clip's ends.
    """

    excerpts: list[TrainingExcerpt]
    lengths: Any
    targets: Any
    note_weights: Any
    clips: Any
    is_recorded: Any


class ExcerptSampler:
    """Samples clips in proportion to ``weights``. Clips are indexed through the sets in order."""

    def __init__(
        self, clip_sets: Sequence[ClipSet], recipe: NotesRecipe, network: TranscriptionNetwork
    ) -> None:
        self.recipe, self._make_targets = recipe, network.targets
        self._margin_frames = network.margin_frames
        self.places = [
            (clip_set, row) for clip_set in clip_sets for row in range(len(clip_set.examples))
        ]
        weights = np.concatenate([clip_set.weights for clip_set in clip_sets])
        self.weights = weights / weights.sum()
        self._backing = BackingSampler(clip_sets)
        self.pseudo_labels: dict[int, Any] = {}
        """The model's own onsets, offsets and pitches for unlabelled clips, by clip index."""
        self.extra_semitones: np.ndarray | None = None
        """Extra transpositions, (clips, choices). Each excerpt gets one of its clip's choices."""
        self.augmentation: Augmentation | None = None

    def __call__(self, step: int, batch_indices: range) -> NotesBatch:
        limits = self.weights.cumsum()
        excerpts, lengths, targets, note_weights, clips, recorded = [], [], [], [], [], []
        for batch_index in batch_indices:
            rng = example_rng(self.recipe.seed, step, batch_index)
            clip = int(limits[:-1].searchsorted(rng.random() * limits[-1], "right"))
            excerpt, warped = self._excerpt(clip, rng)
            grid, margin = FrameGrid(SAMPLE_RATE_HZ, excerpt.hop_samples), self._margin_frames
            time_s = grid.times_s(margin + self.recipe.frames)[margin:]
            excerpts.append(excerpt)
            lengths.append((self.recipe.frames - 1) * excerpt.hop_samples)
            targets.append(self._make_targets(time_s, warped.notes, warped.track))
            note_weights.append([self.places[clip][0].sampling.note_weight])
            clips.append(NO_CLIP if excerpt.is_noise else clip)
            recorded.append((time_s >= warped.recorded_s[0]) & (time_s <= warped.recorded_s[1]))
        stacked = np.array(targets, np.float32).swapaxes(0, 1)
        return NotesBatch(
            excerpts,
            np.array(lengths),
            stacked,
            np.array(note_weights, np.float32),
            np.array(clips),
            np.array(recorded),
        )

    def example(self, clip: int) -> Example:
        clip_set, row = self.places[clip]
        example = clip_set.examples[row]
        if clip_set.is_backing:
            ends_s = np.arange(-1, len(example.samples) / SAMPLE_RATE_HZ + 1, GRID.hop_s)
            return Example(example.samples, *_no_singing(ends_s))
        notes = example.notes
        if notes is None and clip in self.pseudo_labels:
            notes = Notes(*np.asarray(self.pseudo_labels[clip]))
        elif notes is not None and clip_set.onsets_only:
            notes = replace(notes, offset_s=np.full(len(notes), np.nan))
        return replace(example, notes=notes)

    def semitones(self, clip: int, rng: np.random.Generator) -> float:
        limits = self.places[clip][0].sampling.transpose_semitones
        semitones = rng.uniform(*limits)
        if rng.random() >= _TRANSPOSED_SHARE:
            semitones = 0.0
        if self.extra_semitones is not None:
            semitones += rng.choice(self.extra_semitones[clip])
        return semitones

    def _excerpt(self, clip: int, rng: np.random.Generator) -> tuple[TrainingExcerpt, Warped]:
        clip_set, row = self.places[clip]
        frames = self.recipe.frames + 2 * self._margin_frames
        augmentation, hop_samples = self.recipe.augmentation, GRID.hop_samples
        semitones = self.semitones(clip, rng)
        change = self.augmentation.draw(rng) if self.augmentation else None
        if change:
            # Resampling moves the pitch with its labels, and leaves the formants to be put back.
            semitones += change.semitones
            ratio = change.formant_ratio / 2 ** (change.semitones / 12)
            change = change._replace(semitones=0, formant_ratio=ratio)
        speed = 2 ** (semitones / 12)
        if augmentation.tempo:
            # The hop undoes the change of tempo that transposing brings, and then sets a new one.
            hop_samples = round(hop_samples * np.exp(rng.uniform(*np.log(_TEMPO_RANGE))) / speed)
        sample_count = (frames - 1) * hop_samples
        time_s = FrameGrid(SAMPLE_RATE_HZ, hop_samples).times_s(frames)

        backing = None
        if is_noise := augmentation.acoustics and rng.random() < _NOISE_ONLY_SHARE:
            silence = Segment(np.zeros(sample_count, np.float32))
            warped = Warped(silence, *_no_singing(time_s), (0, time_s[-1]))
        else:
            example = self.example(clip)
            margin_s = self._margin_frames * hop_samples * speed / SAMPLE_RATE_HZ
            spare_s = (len(example.samples) - sample_count * speed) / SAMPLE_RATE_HZ
            latest_s = max(0.0, spare_s + 2 * margin_s)
            ornament_rng = rng if rng.random() < clip_set.sampling.ornament_chance else None
            start_s = rng.uniform(-0.3, latest_s + 0.3) - margin_s
            warped = warp(example, start_s, sample_count, semitones, ornament_rng)
            if (chance := clip_set.sampling.backing_chance) and rng.random() < chance:
                # Ornaments move the voice out of time with its own accompaniment.
                voice = clip_set.voices[row] if clip_set.voices and not ornament_rng else None
                backing = self._backing(voice, start_s, sample_count, semitones, rng)

        f0_hz = median_f0_hz = closing = None
        fine_s = np.linspace(0, time_s[-1], 4 * frames)
        if augmentation.acoustics and warped.track is not None and len(warped.track.voiced_midi):
            f0_hz = np.nan_to_num(midi_to_hz(warped.track.at(fine_s))).astype(np.float32)
            median_f0_hz = float(midi_to_hz(np.median(warped.track.voiced_midi)))
        seed = int(rng.integers(2**63)) if augmentation.acoustics else None
        gain = float(1 / clip_set.levels[row])
        if warped.notes and rng.random() < clip_set.sampling.closing_chance:
            closing = closing_curve(warped.notes, fine_s, rng)
        excerpt = TrainingExcerpt(
            warped.segment, gain, hop_samples, is_noise, f0_hz, median_f0_hz, seed, closing, change
        )
        return excerpt._replace(backing=backing), warped


def render(excerpt: TrainingExcerpt) -> Tensor:
    """Return an excerpt's samples, near unit `recording_level`, on the device that holds it."""
    samples = render_segment(excerpt.segment) * excerpt.gain
    if excerpt.change and excerpt.change != Change():
        samples = apply_changes(samples[None], [excerpt.change])[0]
    if excerpt.seed is None:
        return _accompanied(samples, excerpt.backing)
    rng = np.random.default_rng(excerpt.seed)
    if excerpt.is_noise:
        return noise(len(samples), rng, samples.device)
    if excerpt.closing is not None:
        samples = morph_timbre(samples, excerpt.closing, rng)
    if excerpt.median_f0_hz is not None:
        if (choice := rng.random()) < _ROUGH_SHARE:
            samples = roughen(samples, excerpt.f0_hz, rng)
        elif choice < _ROUGH_SHARE + _NO_FUNDAMENTAL_SHARE:
            samples = drop_fundamental(samples, excerpt.median_f0_hz)
    samples = _accompanied(samples, excerpt.backing, rng)
    return degrade(samples, rng) if rng.random() > _UNDEGRADED_SHARE else samples


def _accompanied(
    voice: Tensor, backing: Backing | None, rng: np.random.Generator | None = None
) -> Tensor:
    if backing is None:
        return voice
    samples = render_segment(backing.segment)
    if rng and rng.random() < _EQUALISED_BACKING_SHARE:
        samples = equalise(samples, rng)
    return (voice + backing.gain * samples) / math.hypot(1, backing.gain)


def _no_singing(time_s: np.ndarray) -> tuple[Notes, PitchTrack]:
    return Notes(*np.zeros((3, 0))), PitchTrack(time_s, np.full(len(time_s), np.nan))


def balancing_semitones(sampler: ExcerptSampler, clip_groups: np.ndarray) -> np.ndarray | None:
    """Return what takes each clip to its own quantile of median pitch in each group.

    With one of them drawn at random, every group sings the mixture of all groups' pitches. A clip
    that has no group, or no pitch in its labels, is not transposed.
    """
    pitch_midi = np.array([_median_midi(sampler.example(n)) for n in range(len(clip_groups))])
    groups = np.where(np.isnan(pitch_midi), NO_GROUP, clip_groups)
    quantiles, curves = np.zeros(len(groups)), []
    for group in sorted(set(groups) - {NO_GROUP}):
        clips = np.flatnonzero(groups == group)
        clips = clips[pitch_midi[clips].argsort()]
        shares = sampler.weights[clips] / sampler.weights[clips].sum()
        quantiles[clips] = shares.cumsum() - shares / 2
        curves.append((quantiles[clips], pitch_midi[clips]))
    if not curves:
        return None
    shifts = np.array([np.interp(quantiles, *curve) - pitch_midi for curve in curves]).T
    shifts[groups == NO_GROUP] = 0
    return shifts.clip(-MAX_SEMITONES, MAX_SEMITONES)


def _median_midi(example: Example) -> float:
    if example.track is not None and len(example.track.voiced_midi):
        return float(np.median(example.track.voiced_midi))
    if example.notes is not None and len(example.notes):
        return float(np.median(example.notes.pitch_midi))
    return np.nan
