"""Transposition that gives every group the same distribution of pitch."""

import numpy as np

from fairtone.corpus.cache import Example
from fairtone.models.transcription.configs import NO_GROUP
from fairtone.training.methods.erm import GroupMethod, MethodContext
from fairtone.training.notes.recipe import MAX_SEMITONES


class PitchBalancing(GroupMethod):
    """Transposes a clip to the same quantile of median pitch in a randomly drawn group.

    Every group then sings the mixture of all groups' pitches. A clip is not transposed if it draws
    its own group, has no group, or has no pitch in its labels.
    """

    def __init__(self, context: MethodContext) -> None:
        super().__init__(context)
        sampler = context.sampler
        pitch_midi = np.array([_median_midi(sampler.example(n)) for n in range(len(context.rows))])
        groups = np.where(np.isnan(pitch_midi), NO_GROUP, self.clip_groups)
        quantiles, curves = np.zeros(len(groups)), []
        for group in sorted(set(groups) - {NO_GROUP}):
            clips = np.flatnonzero(groups == group)
            clips = clips[pitch_midi[clips].argsort()]
            shares = sampler.weights[clips] / sampler.weights[clips].sum()
            quantiles[clips] = shares.cumsum() - shares / 2
            curves.append((quantiles[clips], pitch_midi[clips]))
        if curves:
            shifts = np.array([np.interp(quantiles, *curve) - pitch_midi for curve in curves]).T
            shifts[groups == NO_GROUP] = 0
            sampler.extra_semitones = shifts.clip(-MAX_SEMITONES, MAX_SEMITONES)


def _median_midi(example: Example) -> float:
    if example.track is not None and len(example.track.voiced_midi):
        return float(np.median(example.track.voiced_midi))
    if example.notes is not None and len(example.notes):
        return float(np.median(example.notes.pitch_midi))
    return np.nan
