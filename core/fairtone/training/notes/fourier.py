"""Fourier transforms of one signal. On the CPU they use SciPy, which caches its plans."""

import scipy.fft
import torch
from torch import Tensor


def rfft(samples: Tensor, size: int | None = None) -> Tensor:
    if samples.is_cpu:
        return torch.from_numpy(scipy.fft.rfft(samples.numpy(), size))
    return torch.fft.rfft(samples, size)


def irfft(spectrum: Tensor, size: int) -> Tensor:
    if spectrum.is_cpu:
        return torch.from_numpy(scipy.fft.irfft(spectrum.numpy(), size))
    return torch.fft.irfft(spectrum, size)


def fft_size(sample_count: int) -> int:
    """Round up to one of four sizes an octave, since a GPU makes a plan for each new size."""
    unit = 1 << max(0, sample_count.bit_length() - 3)
    return -(-sample_count // unit) * unit
