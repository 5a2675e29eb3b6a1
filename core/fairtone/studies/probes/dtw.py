"""Distances between pairs of short sequences, by dynamic time warping (DTW)."""

from collections.abc import Sequence

import numpy as np
import torch

# The weights of a diagonal, a horizontal and a vertical step.
_STEP_WEIGHTS = np.array([2, 1, 1])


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
