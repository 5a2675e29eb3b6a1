"""Transposition that gives every group the same distribution of pitch."""

import numpy as np

from fairtone.corpus.cache import Example
from fairtone.models.heads import NO_GROUP
from fairtone.training.notes.batches import ExcerptSampler
from fairtone.training.notes.recipe import MAX_SEMITONES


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
