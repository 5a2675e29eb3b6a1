"""How a front-end answers an ABX question: by which of A and B its features put nearer to X."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
import torch
from torch.nn.utils.rnn import pad_sequence

from fairtone.frontends.base import Frontend
from fairtone.studies.probes.dtw import dtw_distances

_BATCH_SOUNDS = 32

Progress = Callable[[Sequence[Any], str], Iterable[Any]]
"""Wraps a slow loop, given its items and what is done to each."""


def no_progress(items: Sequence[Any], action: str) -> Iterable[Any]:
    return items


@torch.inference_mode()
def spectral_shapes(frontend: Frontend, sounds: Sequence[np.ndarray]) -> list[torch.Tensor]:
    """Return each sound's features, (frames, bands), less each frame's mean over the bands.

    After a logarithm, that removes the level. Removing each band's mean over time would also
    remove a steady vowel and the pitch of a level tone.
    """
    shapes = {}
    by_length = sorted(range(len(sounds)), key=lambda index: len(sounds[index]))
    for start in range(0, len(sounds), _BATCH_SOUNDS):
        batch = by_length[start : start + _BATCH_SOUNDS]
        audio = pad_sequence([torch.from_numpy(sounds[i]) for i in batch], batch_first=True)
        features = frontend(audio).mT.contiguous()
        features -= features.mean(dim=2, keepdim=True)
        for index, frames in zip(batch, features, strict=True):
            shapes[index] = frames[: frontend.grid.frame_count(len(sounds[index]))]
    return [shapes[index] for index in range(len(sounds))]


def answer(shapes: Sequence[torch.Tensor], triples: np.ndarray) -> np.ndarray:
    """Mark each (A, B, X) of indices: 1 if X is nearer to A, 0 if to B, and 1/2 for a tie."""
    pairs = np.concatenate([triples[:, [0, 2]], triples[:, [1, 2]]])
    to_a, to_b = dtw_distances(shapes, pairs).reshape(2, -1)
    return (1 + np.sign(to_b - to_a)) / 2
