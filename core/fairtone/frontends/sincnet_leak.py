"""The energy that a SincNet filter lets in far from its pass band.

For a kernel that ends at ±T, H(w) is there C(w) exp(-iwT) plus its conjugate, with a
smooth C. So the pooled energy is the sum over bins of |C|² (|E|² + |L|²) +
2 Re(C² E conj(L)), where E and L are the short-time spectra of x(t - T) and x(t + T).

2T is 2.5 hops. Spectra 3 hops apart stand in for E and L, so that one STFT gives both.
Their Gaussian windows then lie a little apart, which only scales and turns E conj(L). The
powers are blended with those of the two frames between, to put them back at ±T.
"""

import math
from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn import functional

from fairtone.frontends.blocks import Blocks, Transform
from fairtone.frontends.envelopes import POOL_WIDTH, arange_like, pool_windows
from fairtone.grid import FrameGrid

_HOPS_APART = 3
# The window fills this much of the FFT. A longer one would wrap around in E conj(L).
_WINDOW_SHARE = 0.8
_PIECE_FRAMES = 512


def leak_transform(
    kernels: Tensor, weights_at: Callable[[Tensor], Tensor], blocks: Blocks, grid: FrameGrid
) -> Transform:
    """``weights_at`` maps Hz to the share of each filter's amplitude to count, (bands, bins)."""
    half, hop = kernels.shape[1] // 2, grid.hop_samples
    size, apart = 2 * hop, _HOPS_APART * hop - 2 * half
    time = arange_like(-half, half + 1, kernels)
    # This ramp and its mirror image add up to 1, and it keeps only the step at +T.
    late = kernels * (1 + torch.sin(math.pi * time / (2 * half)))
    ends = torch.fft.rfft(late.flip(1), 2 * size)[:, ::2].conj()
    cycles = arange_like(0, hop + 1, kernels) / size
    ends = ends * weights_at(cycles * grid.sample_rate_hz)
    # The gain is Parseval's for one-sided spectra, divided by 4 since `ends` is twice C.
    gain = functional.pad(torch.full_like(cycles[2:], 2.0), (1, 1), value=1.0) / (4 * size)
    time = arange_like(-hop, hop, kernels)
    reach = round(_WINDOW_SHARE * hop)
    window = pool_windows(kernels.new_full((1,), POOL_WIDTH * half / reach), reach, time)[0].sqrt()
    correction = (2j * math.pi * apart * cycles).exp() / (window[apart:] @ window[:-apart])
    # This gives the four frames the same spread in time as the two at ±T.
    outer_share = ((2 * half / hop) ** 2 - 1) / (_HOPS_APART**2 - 1)
    power_weights = (gain * (ends.real.square() + ends.imag.square())).T
    cross_weights = torch.view_as_real(2 * gain * correction * ends.square()).flatten(1).T

    def energies(frames: Tensor) -> Tensor:
        spectra = torch.fft.rfft(frames * window)
        cross = spectra[:, :-_HOPS_APART].conj() * spectra[:, _HOPS_APART:]
        parts = torch.view_as_real(spectra)
        squares = parts.square() if parts.requires_grad else parts.square_()
        power = (squares[..., 0] + squares[..., 1]) @ power_weights
        inner, outer = power[:, 1:-2] + power[:, 2:-1], power[:, :-3] + power[:, 3:]
        both = inner.lerp_(outer, outer_share)
        # The cross term can make the sum slightly negative.
        return (torch.view_as_real(cross).flatten(2) @ cross_weights).add_(both).relu_().mT

    def transform(segment: Tensor) -> Tensor:
        frame_count = (segment.shape[1] - blocks.samples) // hop + blocks.frames
        first = blocks.lead_samples - hop - _HOPS_APART * hop // 2
        frames = segment[:, first:].unfold(1, size, hop)[:, : frame_count + _HOPS_APART]
        count = max(1, _PIECE_FRAMES // len(segment)) if segment.is_cpu else hop * size
        starts = range(0, frame_count, count)
        pieces = [energies(frames[:, at : at + count + _HOPS_APART]) for at in starts]
        return torch.cat(pieces, dim=2)

    return transform
