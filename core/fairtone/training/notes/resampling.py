"""Resampling a clip at a varying speed.

The read positions are computed in NumPy while a batch is loaded, and the device then resamples.
torchaudio oversamples and filters. It has no varying rate, so that last step is interpolation.
"""

from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

_OVERSAMPLING = 3
# The half width of the anti-aliasing filter, in zero crossings of its sinc.
_FILTER_WIDTH = 16


class Segment(NamedTuple):
    """Part of a clip, and the positions in its oversampled form at which to read it.

    A 32-bit float cannot hold a position, so each is split into an ``index`` and a ``fraction``.
    Both are None if the samples are to be used as they are.
    """

    samples: Any
    index: Any = None
    fraction: Any = None
    speed: float = 1.0


def plain_segment(samples: np.ndarray, start: int, sample_count: int) -> Segment:
    """Cut out ``sample_count`` samples from ``start``, with zeros beyond the clip's ends."""
    padded = np.zeros(sample_count, np.float32)
    part = samples[max(start, 0) : max(start + sample_count, 0)]
    padded[max(-start, 0) :][: len(part)] = part
    return Segment(padded)


def resampled_segment(samples: np.ndarray, positions: np.ndarray, speed: float) -> Segment:
    """Cut out what is needed to read ``samples`` at these rising, fractional ``positions``."""
    first = int(np.floor(positions[0]))
    part = plain_segment(samples, first, int(positions[-1]) - first + 2).samples
    oversampled = (positions - first) * _OVERSAMPLING
    index = oversampled.astype(np.int32)
    return Segment(part, index, (oversampled - index).astype(np.float32), speed)


def render_segment(segment: Segment) -> Tensor:
    """Return the resampled audio, without the frequencies that its speed would alias."""
    samples = torch.as_tensor(segment.samples)
    if segment.index is None:
        return samples
    from torchaudio.functional import resample

    rolloff = 0.99 / max(segment.speed, 1)
    oversampled = resample(samples, 1, _OVERSAMPLING, _FILTER_WIDTH, rolloff)
    index = torch.as_tensor(segment.index)
    before, after = oversampled.index_select(0, index), oversampled.index_select(0, index + 1)
    return before.lerp(after, torch.as_tensor(segment.fraction))
