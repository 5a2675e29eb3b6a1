"""How a front-end answers an ABX question: by which of A and B its features put nearer to X."""

from collections.abc import Sequence

import numpy as np
import torch
from torch.nn.utils.rnn import pad_sequence

from fairtone.frontends.base import Frontend

_BATCH_SOUNDS = 32
# The weights of a diagonal, a horizontal and a vertical step of time warping.
_STEP_WEIGHTS = np.array([2, 1, 1])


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


def dtw_distances(sequences: Sequence[torch.Tensor], pairs: np.ndarray) -> np.ndarray:
    """Return the mean cosine distance along the best alignment of each pair, (pairs,).

    Each sequence is (frames, bands), and ``pairs`` holds their indices, (pairs, 2). A diagonal
    step counts twice (Sakoe and Chiba's symmetric form), so all paths of a pair weigh the same and
    short sequences get no advantage.
    """
    from librosa.sequence import dtw

    unit_frames = [torch.nn.functional.normalize(frames, dim=1).numpy() for frames in sequences]
    distinct, inverse = np.unique(np.sort(pairs, axis=1), axis=0, return_inverse=True)
    distances = np.empty(len(distinct))
    for number, (first, second) in enumerate(distinct):
        costs = 1 - unit_frames[first] @ unit_frames[second].T
        totals = dtw(C=costs, weights_mul=_STEP_WEIGHTS, backtrack=False)
        distances[number] = totals[-1, -1] / (sum(costs.shape) - 1)
    return distances[inverse.ravel()]
