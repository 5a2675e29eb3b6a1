"""Transposition that gives every group the same distribution of pitch."""

import numpy as np

from fairtone.corpus.cache import Example
from fairtone.training.methods.attributes import NO_GROUP
from fairtone.training.methods.erm import GroupMethod, MethodContext
from fairtone.training.notes.recipe import MAX_SEMITONES


class PitchBalancing(GroupMethod):
    """A clip moves to its own quantile of median pitch in a group that is drawn at random.

    So each group comes to sing the mixture of all groups' pitches, and a clip that draws its own
    group stays where it is. So does a clip with no group, or no pitch in its labels.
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
            moves = np.array([np.interp(quantiles, *curve) - pitch_midi for curve in curves]).T
            moves[groups == NO_GROUP] = 0
            sampler.moves_semitones = moves.clip(-MAX_SEMITONES, MAX_SEMITONES)


def _median_midi(example: Example) -> float:
    if example.track is not None and len(example.track.voiced_midi):
        return float(np.median(example.track.voiced_midi))
    if example.notes is not None and len(example.notes):
        return float(np.median(example.notes.pitch_midi))
    return np.nan
