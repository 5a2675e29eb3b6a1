"""SincNet (Ravanelli and Bengio 2018): band-pass filters that learn their two cut-offs.

The output is squared and pooled with LEAF's Gaussian window.

A Hamming window ends in a step, so each filter also passes the whole spectrum, 50 to 80 dB down.
In quiet bands that leak is most of the energy and nearly all of the gradient. The fast form
therefore adds two parts whose power responses sum to the filter's: a slice around the pass band,
and the leak, which comes from the kernel's two ends and so from short-time spectra.
"""

import math
from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from fairtone.errors import InputError
from fairtone.frontends.base import Frontend, device_of, to_numpy
from fairtone.frontends.blocks import Blocks, Transform
from fairtone.frontends.compression import clamp_learnable
from fairtone.frontends.envelopes import (
    BLOCK_HOPS,
    POOL_WIDTH,
    Slices,
    arange_like,
    direct_form,
    pool_windows,
    slice_rates,
    sliced_form,
    slices_around,
)
from fairtone.frontends.options import Options
from fairtone.frontends.scales import MEL
from fairtone.grid import FrameGrid

MIN_LOW_HZ = 50.0
MIN_WIDTH_HZ = 50.0

# The slice holds the filter to this far beyond each cut-off, then fades into the leak.
_SKIRT_HZ = 100.0
# The fade is wider for low filters, which lie beside a voice's strongest harmonics.
_FADE_AT_HZ, _FADE_HZ = (200.0, 800.0), (300.0, 60.0)
_HOPS_APART = 3
# The window fills this much of the FFT. A longer one would wrap around in E conj(L).
_WINDOW_SHARE = 0.8
_LEAK_PIECE_FRAMES = 512


class SincNet(Frontend):
    """Filters h(t) = hamming(t) (2 f2 sinc(2 f2 t) - 2 f1 sinc(2 f1 t)), of pass-band gain 1."""

    _learnable = True

    def __init__(self, options: Options) -> None:
        bands, fmin_hz, fmax_hz = options.span(64, 80.0, options.nyquist_hz)
        if fmin_hz < MIN_LOW_HZ or fmax_hz - fmin_hz <= MIN_WIDTH_HZ:
            raise InputError(
                f"SincNet's filters start at {MIN_LOW_HZ:g} Hz or above and are over "
                f"{MIN_WIDTH_HZ:g} Hz wide, so they cannot cover {fmin_hz:g} to {fmax_hz:g} Hz. "
                "Raise fmin_hz or widen the range."
            )
        super().__init__(options, bands)
        # The published start, 30 Hz to Nyquist - 100 Hz, puts the outer cut-offs at the defaults.
        top_hz = fmax_hz - MIN_LOW_HZ - MIN_WIDTH_HZ
        points_hz = MEL.points_hz(fmin_hz - MIN_LOW_HZ, top_hz, bands + 1)
        self.extra_low_hz = nn.Parameter(torch.tensor(points_hz[:-1], dtype=torch.float32))
        self.extra_width_hz = nn.Parameter(torch.tensor(np.diff(points_hz), dtype=torch.float32))

    @property
    def center_hz(self) -> np.ndarray:
        low_hz, high_hz = self._cutoffs_hz()
        return to_numpy(low_hz + high_hz) / 2

    @property
    def reach_samples(self) -> int:
        # This covers the kernel, the pooling window and the ringing that the fade causes.
        return 2 * self._half_window_samples + round(2 * self.grid.sample_rate_hz / min(_FADE_HZ))

    def power_response(self, frequency_hz: np.ndarray) -> np.ndarray:
        half = self._half_window_samples
        time_s = np.arange(-half, half + 1) / self.grid.sample_rate_hz
        cosines = np.cos(2 * np.pi * time_s[:, None] * frequency_hz)
        return (to_numpy(self._kernels()) @ cosines) ** 2

    def _kernels(self, dtype: torch.dtype = torch.float32) -> Tensor:
        """Return the filters, (bands, taps)."""
        low, high = (
            2 * cutoff_hz[:, None].to(dtype) / self.grid.sample_rate_hz
            for cutoff_hz in self._cutoffs_hz()
        )
        half = self._half_window_samples
        time = arange_like(1, half + 1, low)
        window = 0.54 + 0.46 * torch.cos(math.pi * time / half)
        sines = torch.sin(math.pi * high * time) - torch.sin(math.pi * low * time)
        side = sines * window / (math.pi * time)
        return torch.cat([side.flip(1), high - low, side], dim=1)

    def _cutoffs_hz(self) -> tuple[Tensor, Tensor]:
        nyquist_hz = self.grid.sample_rate_hz / 2
        low_hz = MIN_LOW_HZ + self.extra_low_hz.abs()
        low_hz = clamp_learnable(low_hz, 0, nyquist_hz - MIN_WIDTH_HZ)
        high_hz = low_hz + MIN_WIDTH_HZ + self.extra_width_hz.abs()
        return low_hz, clamp_learnable(high_hz, 0, nyquist_hz)

    def _fade_angle(self, frequency_hz: Tensor, slices: Slices, filters: Tensor | slice) -> Tensor:
        """Return 0 near the pass band, rising to pi / 2. The slice is weighted by its cosine."""
        assert slices.fade_hz is not None
        low_hz, high_hz = (cutoff.detach()[filters, None] for cutoff in self._cutoffs_hz())
        outside_hz = torch.maximum(low_hz - frequency_hz, frequency_hz - high_hz) - _SKIRT_HZ
        return (outside_hz / slices.fade_hz[filters, None]).clamp(0, 1) * (math.pi / 2)

    def _slices(self) -> Slices:
        """Return a slice around each pass band.

        A slice that was cut off at 0 Hz or Nyquist would ring through the whole block. One that
        reaches either is centred there instead, and gives the filter's real output.
        """
        low_hz, high_hz = map(to_numpy, self._cutoffs_hz())
        nyquist_hz = self.grid.sample_rate_hz / 2
        fade_hz = np.interp(low_hz, _FADE_AT_HZ, _FADE_HZ)
        middle_hz, reach_hz = (low_hz + high_hz) / 2, (high_hz - low_hz) / 2 + _SKIRT_HZ + fade_hz
        edge_hz = np.where(middle_hz < nyquist_hz / 2, 0, nyquist_hz)
        is_real = np.abs(middle_hz - edge_hz) < self._rounded_reach_hz(reach_hz)
        center_hz = np.where(is_real, edge_hz, middle_hz)
        reach_hz += np.abs(middle_hz - center_hz)
        # A wider fade is more exact, so it also takes what the slice's FFT size leaves spare.
        fade_hz += (self._rounded_reach_hz(reach_hz) - reach_hz).clip(min=0)
        device = device_of(self)
        slices = slices_around(center_hz, 2 * reach_hz, self.grid, device, is_real)
        return slices._replace(fade_hz=torch.tensor(fade_hz, dtype=torch.float32, device=device))

    def _rounded_reach_hz(self, reach_hz: np.ndarray) -> np.ndarray:
        return slice_rates(2 * reach_hz, self.grid) / self.grid.hop_s / 2

    def _fast_form(self, dtype: torch.dtype) -> tuple[Blocks, Transform]:
        kernels = self._kernels(dtype)
        half, size = self._half_window_samples, BLOCK_HOPS * self.grid.hop_samples
        # A symmetric kernel's spectrum is twice the real part of that of its right half.
        right = torch.cat([kernels[:, half : half + 1] / 2, kernels[:, half + 1 :]], dim=1)
        spectra = torch.fft.rfft(right, size).real
        slices = self._cached_slices(self._slices)

        def gains(filters: Tensor, bins: Tensor) -> Tensor:
            bin_hz = bins * (self.grid.sample_rate_hz / size)
            kept = self._fade_angle(bin_hz, slices, filters).cos()
            # Positive frequencies alone carry half of a real signal's power, hence the sqrt(2).
            return 2 * math.sqrt(2) * spectra[filters[:, None], bins.clamp(0, size // 2)] * kept

        widths = kernels.new_full((self.bands,), POOL_WIDTH)
        blocks, sliced = sliced_form(gains, slices, widths, half, self.reach_samples, self.grid)
        leaked = _leak_transform(
            kernels, lambda hz: self._fade_angle(hz, slices, slice(None)).sin(), blocks, self.grid
        )
        return blocks, lambda segment: sliced(segment) + leaked(segment)

    def _plain_form(self, dtype: torch.dtype) -> tuple[Blocks, Transform]:
        kernels = self._kernels(dtype)
        widths = kernels.new_full((self.bands,), POOL_WIDTH)
        return direct_form(kernels[None], widths, self._half_window_samples, self.grid)


def _leak_transform(
    kernels: Tensor, weights_at: Callable[[Tensor], Tensor], blocks: Blocks, grid: FrameGrid
) -> Transform:
    """Compute the energy that each filter lets in far from its pass band.

    For a kernel that ends at ±T, H(w) is there C(w) exp(-iwT) plus its conjugate, with a
    smooth C. So the pooled energy is the sum over bins of |C|² (|E|² + |L|²) +
    2 Re(C² E conj(L)), where E and L are the short-time spectra of x(t - T) and x(t + T).

    2T is 2.5 hops. Spectra 3 hops apart stand in for E and L, so that one STFT gives both.
    Their Gaussian windows then lie a little apart, which only scales and turns E conj(L). The
    powers are blended with those of the two frames between, to put them back at ±T.

    ``weights_at`` maps Hz to the share of each filter's amplitude to count, (bands, bins).
    """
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
        count = max(1, _LEAK_PIECE_FRAMES // len(segment)) if segment.is_cpu else hop * size
        starts = range(0, frame_count, count)
        pieces = [energies(frames[:, at : at + count + _HOPS_APART]) for at in starts]
        return torch.cat(pieces, dim=2)

    return transform
