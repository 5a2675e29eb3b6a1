"""Dynamic time warping of many pairs of short sequences at once."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch.nn.utils.rnn import pad_sequence

# A batch's table of costs then takes 4 MB, which stays in a processor's cache.
_BATCH_CELLS = 1 << 20
_LENGTH_STEP = 8


def dtw_distances(sequences: Sequence[torch.Tensor], pairs: np.ndarray) -> np.ndarray:
    """Return the mean cosine distance along the best alignment of each pair, (pairs,).

    Each sequence is (frames, bands), and ``pairs`` holds their indices, (pairs, 2). A diagonal
    step counts twice (Sakoe and Chiba's symmetric form), so all paths of a pair weigh the same and
    short sequences get no advantage.
    """
    directions = [torch.nn.functional.normalize(frames, dim=1) for frames in sequences]
    frames = np.array([len(sequence) for sequence in sequences])
    distinct, places = np.unique(np.sort(pairs, axis=1), axis=0, return_inverse=True)
    distances = np.empty(len(distinct))
    for batch in _batches(frames[distinct]):
        first, second = (
            pad_sequence([directions[index] for index in side], batch_first=True)
            for side in distinct[batch].T.tolist()
        )
        distances[batch] = _align((first @ second.mT).numpy(), *frames[distinct[batch]].T)
    return distances[places.ravel()]


def _batches(lengths: np.ndarray) -> Iterator[np.ndarray]:
    """Put pairs of like lengths together, so that little of a batch is padding."""
    steps = -(-lengths // _LENGTH_STEP)
    shapes, kinds = np.unique(steps, axis=0, return_inverse=True)
    for kind, shape in enumerate(shapes):
        members = np.flatnonzero(kinds.ravel() == kind)
        size = max(1, _BATCH_CELLS // int(np.prod(shape * _LENGTH_STEP)))
        yield from np.split(members, range(size, len(members), size))


def _align(cosines: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Align a batch, (pairs, rows, columns). Padding lies beyond each end, and is never met."""
    count, height, width = cosines.shape
    totals = np.full((height + 1, width + 1, count), np.inf, dtype=cosines.dtype)
    np.subtract(1, cosines.transpose(1, 2, 0), out=totals[1:, 1:])
    # The cells of an anti-diagonal do not depend on each other, and lie evenly spaced in memory.
    cells = totals.reshape(-1, count)
    for diagonal in range(3, height + width + 1):
        start = diagonal + max(1, diagonal - width) * width
        stop = diagonal + min(height, diagonal - 1) * width + 1
        here, left, above, corner = (
            cells[start - back : stop - back : width] for back in (0, 1, width + 1, width + 2)
        )
        here += np.minimum(np.minimum(left, above), corner + here)
    return totals[rows, columns, np.arange(count)] / (rows + columns - 1)
