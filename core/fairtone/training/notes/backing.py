"""Choosing the accompaniment that an excerpt of singing is mixed with."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fairtone.grid import SAMPLE_RATE_HZ
from fairtone.training.notes.clip_sets import ClipSet
from fairtone.training.notes.resampling import Segment
from fairtone.training.notes.warping import warp

# The voice's level over the backing's: the least, the commonest and the most.
_VOICE_OVER_BACKING_DB = (-7, 0, 16)
# A song's own accompaniment is in the singer's key, but the model could learn the pair by heart.
_OWN_BACKING_SHARE = 0.35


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
