"""Playing a clip at a varying speed. NumPy says where to read, and the device reads."""

from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from fairtone.training.notes.fourier import irfft, rfft

_OVERSAMPLING = 3


class Segment(NamedTuple):
    """A ``piece`` of a clip, and where each sample to play lies in it once it is oversampled.

    The places are split, as 32-bit floats cannot hold them. They are None to play the piece as is.
    """

    piece: Any
    below: Any = None
    fraction: Any = None
    speed: float = 1.0


def fft_size(sample_count: int) -> int:
    """Round up to one of four sizes an octave, since a GPU makes a plan for each new size."""
    unit = 1 << max(0, sample_count.bit_length() - 3)
    return -(-sample_count // unit) * unit


def plain_segment(samples: np.ndarray, start: int, sample_count: int) -> Segment:
    piece = np.zeros(sample_count, np.float32)
    part = samples[max(start, 0) : max(start + sample_count, 0)]
    piece[max(-start, 0) :][: len(part)] = part
    return Segment(piece)


def resampled_segment(samples: np.ndarray, positions: np.ndarray, speed: float) -> Segment:
    first = int(np.floor(positions[0]))
    piece = plain_segment(samples, first, fft_size(int(positions[-1]) - first + 2)).piece
    at = (positions - first) * _OVERSAMPLING
    below = at.astype(np.int32)
    return Segment(piece, below, (at - below).astype(np.float32), speed)


def render_segment(segment: Segment) -> Tensor:
    """Interpolate between samples, without the frequencies that the speed would alias."""
    piece = torch.as_tensor(segment.piece)
    if segment.below is None:
        return piece
    spectrum = rfft(piece)[: int(len(piece) / 2 / max(segment.speed, 1))]
    fine = irfft(spectrum * _OVERSAMPLING, len(piece) * _OVERSAMPLING)
    below = torch.as_tensor(segment.below)
    before, after = fine.index_select(0, below), fine.index_select(0, below + 1)
    return before.lerp(after, torch.as_tensor(segment.fraction))
