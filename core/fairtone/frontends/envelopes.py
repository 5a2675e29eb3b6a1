"""Filtering, squaring and pooling: the chain that LEAF and SincNet share.

A band-pass filter's output holds no more than its slice of the spectrum. The inverse FFT of that
slice alone is the same output, moved down in frequency and sampled far less often, and it has the
same squared modulus. Pooling then runs at that low rate.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from fairtone.frontends.blocks import Blocks, Transform, fast_size, spectrum_between
from fairtone.grid import FrameGrid

BLOCK_HOPS = 96
# A pooling window needs a few samples in each hop.
_MIN_SAMPLES_PER_HOP = 4
# The pooling window's standard deviation over its half length, as LEAF starts it.
POOL_WIDTH = 0.4

# A 25 ms pooling window lies within three hops.
_POOL_HOPS = 3
# Pooling a run of hops at once makes a matrix product that is wide enough to be quick.
_RUN_HOPS = 4
_PIECE_FRAMES = 4096
_GROUP_BINS = 4096

# This maps filter indices, (filters,), and FFT bins, (filters, bins), to the real gains there.
Gains = Callable[[Tensor, Tensor], Tensor]


class SlicesAtRate(NamedTuple):
    samples_per_hop: int
    is_real: bool
    filters: Tensor
    bins: Tensor
    first_bins: list[int]


class Slices(NamedTuple):
    by_rate: list[SlicesAtRate]
    restore: Tensor
    """The order that takes the filters from `by_rate` back to their own."""
    fade_hz: Tensor | None = None
    """For SincNet: the width over which each slice fades out at its ends."""


def slice_rates(span_hz: np.ndarray, grid: FrameGrid) -> np.ndarray:
    """Return how many samples a hop each slice needs, rounded up to where FFTs are quick."""
    # Parameters that training has turned to NaN give NaN features, as in any other module.
    needed = np.fmax(span_hz * grid.hop_s, _MIN_SAMPLES_PER_HOP)
    return np.array([min(fast_size(samples), grid.hop_samples) for samples in needed])


def slices_around(
    center_hz: np.ndarray,
    span_hz: np.ndarray,
    grid: FrameGrid,
    device: torch.device,
    is_real: np.ndarray | bool = False,
) -> Slices:
    """A slice that ``is_real`` is centred on 0 Hz or Nyquist, so only half of it is read."""
    center_bins = np.round(np.nan_to_num(center_hz) * grid.hop_s * BLOCK_HOPS).astype(int)
    rates, by_rate = slice_rates(span_hz, grid), []
    kinds = 2 * rates + is_real
    for kind in np.unique(kinds).tolist():
        (rate, real), filters = divmod(kind, 2), np.flatnonzero(kinds == kind)
        size = rate * BLOCK_HOPS
        first_bins = center_bins[filters] - size // 2
        if real:
            first_bins, size = first_bins.clip(min=0), size // 2 + 1
        index = torch.as_tensor(filters, device=device)
        bins = torch.as_tensor(first_bins[:, None] + np.arange(size), device=device)
        by_rate.append(SlicesAtRate(rate, bool(real), index, bins, first_bins.tolist()))
    return Slices(by_rate, torch.as_tensor(kinds.argsort(kind="stable").argsort(), device=device))


def pool_windows(widths: Tensor, half_samples: int, time: Tensor, step: float = 1.0) -> Tensor:
    """Sample LEAF's pooling windows at times ``step`` samples apart, (filters, times), sum 1.

    w(t) = exp(-(t / (p T))² / 2) for |t| <= T. A sample at the edge counts for the share of its
    step that lies inside.
    """
    inside = ((half_samples + 0.5 - time.abs()) / step + 0.5).clamp(0, 1)
    windows = gaussian(time / (widths[:, None] * half_samples)) * inside
    return windows / windows.sum(dim=1, keepdim=True)


def direct_form(
    kernels: Tensor, widths: Tensor, half_samples: int, grid: FrameGrid
) -> tuple[Blocks, Transform]:
    """Convolve at stride 1 with (parts, bands, taps), add the parts' squares, and pool."""
    parts, bands, taps = kernels.shape
    time = arange_like(-half_samples, half_samples + 1, kernels)
    windows = pool_windows(widths, half_samples, time)[:, None]

    def transform(segment: Tensor) -> Tensor:
        power = functional.conv1d(segment[:, None], kernels.reshape(-1, 1, taps)).square()
        if parts > 1:
            power = power[:, :bands] + power[:, bands:]
        return functional.conv1d(power, windows, stride=grid.hop_samples, groups=bands)

    return Blocks.of_one_frame(taps // 2 + half_samples, piece_frames=1024), transform


@dataclass(frozen=True)
class _Group:
    """Filters whose spectral slices have the same length, so that one FFT call serves them all."""

    first_bins: list[int]
    is_real: bool
    gains: Tensor  # (filters, 1, 2 × bins): each gain twice, for the real and imaginary parts
    windows: Tensor  # (filters, frames that a run reaches, samples in a run), likewise if complex


def sliced_form(
    gains: Gains,
    slices: Slices,
    widths: Tensor,
    half_samples: int,
    reach_samples: int,
    grid: FrameGrid,
) -> tuple[Blocks, Transform]:
    """Compute the energies of `direct_form` from each filter's slice of the spectrum."""
    hop = grid.hop_samples
    margin = math.ceil(reach_samples / hop - 0.5)
    # Starting half a hop early puts each frame's centre in the middle of a hop.
    lead = margin * hop + hop // 2
    blocks = Blocks(BLOCK_HOPS - 2 * margin, BLOCK_HOPS * hop, lead, _PIECE_FRAMES)
    groups = _groups(gains, slices, widths, half_samples, hop)
    lowest = min(min(group.first_bins) for group in groups)
    highest = max(max(group.first_bins) + group.gains.shape[-1] // 2 for group in groups)
    restore = slices.restore

    def transform(segment: Tensor) -> Tensor:
        pieces = segment.unfold(1, blocks.samples, blocks.frames * hop)
        spectrum = spectrum_between(pieces, lowest, highest)[: math.prod(pieces.shape[:2])]
        spectra = torch.view_as_real(spectrum).flatten(1)
        shares = torch.cat([_pool_each_run(group, spectra, lowest) for group in groups])
        # What passes from one block to the next here lands in their margins.
        shares[:, 1, 1:] += shares[:, -1, :-1]
        shares[:, -2, :-1] += shares[:, 0, 1:]
        energies = torch.stack(shares[:, 1:-1].index_select(0, restore).unbind(1), dim=-1)
        energies = energies.view(-1, *pieces.shape[:2], BLOCK_HOPS)[..., margin:-margin]
        return energies.transpose(0, 1).flatten(2)

    return blocks, transform


def _groups(
    gains: Gains, slices: Slices, widths: Tensor, half_samples: int, hop: int
) -> list[_Group]:
    groups = []
    for rate, is_real, index, bins, first_bins in slices.by_rate:
        # A real output has the power of the negative frequencies too.
        slice_gains = gains(index, bins) / (BLOCK_HOPS * hop * (math.sqrt(2) if is_real else 1))
        time = arange_like(0, _POOL_HOPS * rate, widths) * (hop / rate) - hop - hop // 2
        windows = pool_windows(widths[index], half_samples, time, hop / rate)
        windows = functional.pad(windows, [(_RUN_HOPS - 1) * rate] * 2)
        windows = windows.unfold(1, _RUN_HOPS * rate, rate).flip(1)
        windows = windows.contiguous() if is_real else repeat_for_complex(windows)
        # Small groups stay in a CPU's cache.
        count = max(1, _GROUP_BINS // bins.shape[1]) if widths.is_cpu else len(first_bins)
        for first, group_gains, group_windows in zip(
            range(0, len(first_bins), count),
            repeat_for_complex(slice_gains)[:, None].split(count),
            windows.split(count),
            strict=True,
        ):
            starts = first_bins[first : first + count]
            groups.append(_Group(starts, is_real, group_gains, group_windows))
    return groups


def _pool_each_run(group: _Group, spectra: Tensor, lowest_bin: int) -> Tensor:
    """Return what each run adds to its own frames and one on each side, (filters, 6, runs)."""
    size = group.gains.shape[-1]
    parts = [spectra.narrow(1, 2 * (at - lowest_bin), size) for at in group.first_bins]
    if torch.is_grad_enabled():
        slices = torch.stack(parts).mul_(group.gains)
    else:
        # This saves a pass over the slices, but autograd cannot follow it.
        slices = spectra.new_empty(len(parts), len(spectra), size)
        for part, gains, place in zip(parts, group.gains, slices, strict=True):
            torch.mul(part, gains, out=place)
    filtered = torch.view_as_complex(slices.unflatten(2, (-1, 2)))
    if group.is_real:
        outputs = torch.fft.irfft(filtered, norm="forward")
    else:
        outputs = torch.view_as_real(torch.fft.ifft(filtered, norm="forward"))
    squares = outputs.square() if outputs.requires_grad else outputs.square_()
    return group.windows @ squares.reshape(len(slices), -1, group.windows.shape[-1]).mT


def repeat_for_complex(values: Tensor) -> Tensor:
    return torch.stack([values, values], dim=-1).flatten(-2)


def arange_like(start: int, end: int, like: Tensor) -> Tensor:
    """Count from ``start`` up to ``end``, in the type and on the device of ``like``."""
    return torch.arange(start, end, dtype=like.dtype, device=like.device)


def gaussian(deviations: Tensor) -> Tensor:
    # The result is held above -170 dB in amplitude, because denormal numbers are slow.
    return (-0.5 * deviations.square()).clamp(min=-20).exp()
