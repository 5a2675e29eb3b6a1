"""SincNet (Ravanelli and Bengio 2018): band-pass filters that learn their two cut-offs.

The output is squared and pooled with LEAF's Gaussian window.

A Hamming window ends in a step, so each filter also passes the whole spectrum, 50 to 80 dB down.
In quiet bands that leak is most of the energy and nearly all of the gradient. The fast form
therefore adds two parts whose power responses sum to the filter's: a slice around the pass band,
and the leak, which comes from the kernel's two ends and so from two short-time spectra.
"""

import math

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from fairtone.errors import InputError
from fairtone.frontends.base import Frontend, device_of, to_numpy
from fairtone.frontends.blocks import Blocks, Transform
from fairtone.frontends.clamping import clamp_learnable
from fairtone.frontends.envelopes import (
    POOL_WIDTH,
    arange_like,
    direct_form,
    pool_windows,
    sliced_form,
)
from fairtone.frontends.options import Options
from fairtone.frontends.scales import MEL
from fairtone.frontends.slices import BLOCK_HOPS, KeptSlices, Slices, slices_around

MIN_LOW_HZ = 50.0
MIN_WIDTH_HZ = 50.0

# The slice holds the filter to this far beyond each cut-off, then fades into the leak.
_SKIRT_HZ = 100.0
_FADE_HZ = 200.0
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
        self._kept_slices = KeptSlices(self)

    @property
    def center_hz(self) -> np.ndarray:
        low_hz, high_hz = self._cutoffs_hz()
        return to_numpy(low_hz + high_hz) / 2

    @property
    def reach_samples(self) -> int:
        # This covers the kernel, the pooling window and the ringing that the fade causes.
        return 2 * self._half_window_samples + round(2 * self.grid.sample_rate_hz / _FADE_HZ)

    def power_response(self, frequency_hz: np.ndarray) -> np.ndarray:
        half = self._half_window_samples
        time_s = np.arange(-half, half + 1) / self.grid.sample_rate_hz
        return (
            to_numpy(self._kernels()) @ np.cos(2 * np.pi * time_s[:, None] * frequency_hz)
        ) ** 2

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
        low_hz = clamp_learnable(
            MIN_LOW_HZ + self.extra_low_hz.abs(), 0, nyquist_hz - MIN_WIDTH_HZ
        )
        return low_hz, clamp_learnable(
            low_hz + MIN_WIDTH_HZ + self.extra_width_hz.abs(), 0, nyquist_hz
        )

    def _fade_angle(self, frequency_hz: Tensor, filters: Tensor | slice) -> Tensor:
        """Return 0 near the pass band, rising to pi / 2. The slice is weighted by its cosine."""
        low_hz, high_hz = (cutoff.detach()[filters, None] for cutoff in self._cutoffs_hz())
        outside_hz = torch.maximum(low_hz - frequency_hz, frequency_hz - high_hz)
        return ((outside_hz - _SKIRT_HZ) / _FADE_HZ).clamp(0, 1) * (math.pi / 2)

    def _slices(self) -> Slices:
        """Return a slice around each pass band.

        A slice that was cut off at 0 Hz or Nyquist would ring through the whole block. One that
        reaches either is centred there instead, and gives the filter's real output.
        """
        low_hz, high_hz = map(to_numpy, self._cutoffs_hz())
        low_hz, high_hz = low_hz - _SKIRT_HZ - _FADE_HZ, high_hz + _SKIRT_HZ + _FADE_HZ
        rate_hz = self.grid.sample_rate_hz
        reaches_zero, reaches_nyquist = low_hz < 0, high_hz > rate_hz / 2
        low_hz = np.where(reaches_zero, -high_hz, low_hz)
        high_hz = np.where(reaches_nyquist, rate_hz - low_hz, high_hz)
        device = device_of(self)
        slices = slices_around((low_hz + high_hz) / 2, high_hz - low_hz, self.grid, device)
        is_mirrored = torch.as_tensor(reaches_zero | reaches_nyquist, device=device)
        return slices._replace(is_mirrored=is_mirrored)

    def _fast_form(self, dtype: torch.dtype) -> tuple[Blocks, Transform]:
        kernels = self._kernels(dtype)
        half, size = self._half_window_samples, BLOCK_HOPS * self.grid.hop_samples
        # A symmetric kernel's spectrum is twice the real part of that of its right half.
        right = torch.cat([kernels[:, half : half + 1] / 2, kernels[:, half + 1 :]], dim=1)
        spectra = torch.fft.rfft(right, size).real

        slices = self._kept_slices(self, self._slices)
        assert slices.is_mirrored is not None
        mirrored = slices.is_mirrored[:, None]

        def gains(filters: Tensor, bins: Tensor) -> Tensor:
            folded = ((bins + size // 2) % size - size // 2).abs()
            kept = self._fade_angle(folded * (self.grid.sample_rate_hz / size), filters).cos()
            # Positive frequencies alone carry half of a real signal's power, hence the sqrt(2).
            sides = torch.where(mirrored[filters], 1.0, math.sqrt(2) * (bins == folded))
            return 2 * spectra[filters[:, None], folded] * kept * sides

        blocks, sliced = sliced_form(
            gains,
            slices,
            kernels.new_full((self.bands,), POOL_WIDTH),
            half,
            self.reach_samples,
            self.grid,
        )
        leaked = self._leak(kernels)

        def transform(segment: Tensor) -> Tensor:
            energies = sliced(segment)
            reach = (energies.shape[-1] - 1) * self.grid.hop_samples + 4 * half
            return energies + leaked(segment.narrow(1, blocks.lead_samples - 2 * half, reach))

        return blocks, transform

    def _leak(self, kernels: Tensor) -> Transform:
        """Return the map from audio to the energy that each filter lets in outside its slice.

        For a kernel that ends at ±T, H(w) is there C(w) exp(-iwT) plus its conjugate, with a
        smooth C. So the pooled energy is the sum over bins of |C|² (|E|² + |L|²) +
        2 Re(C² E conj(L)), where E and L are the short-time spectra of x(t - T) and x(t + T).
        """
        half, hop = self._half_window_samples, self.grid.hop_samples
        size = 2 * half
        time = arange_like(-half, half + 1, kernels)
        # This ramp and its mirror image add up to 1, and it keeps only the step at +T.
        late = kernels * (1 + torch.sin(math.pi * time / size))
        ends = torch.fft.rfft(torch.cat([late[:, -1:] + late[:, :1], late[:, 1:-1]], dim=1))
        bin_hz = arange_like(0, half + 1, kernels) * (self.grid.sample_rate_hz / size)
        ends = ends * self._fade_angle(bin_hz, slice(None)).sin()
        # The gain is Parseval's for one-sided spectra, divided by 4 since `ends` is twice C.
        gain = functional.pad(kernels.new_full((half - 1,), 2.0), (1, 1), value=1.0) / (4 * size)
        power_weights = (gain * (ends.real.square() + ends.imag.square())).T
        cross_weights = torch.view_as_real(2 * gain * ends.square()).flatten(1).T
        window = pool_windows(kernels.new_full((1,), POOL_WIDTH), half, time[:-1]).sqrt()

        def transform(segment: Tensor) -> Tensor:
            frames = segment.unfold(1, 2 * size, hop).unflatten(2, (2, size)).movedim(2, 0)
            count = max(1, _LEAK_PIECE_FRAMES // len(segment)) if segment.is_cpu else hop * size
            pieces = []
            for piece in frames.split(count, dim=2):
                early, late = torch.fft.rfft(piece * window)
                cross = torch.view_as_real(early.conj() * late).flatten(2)
                early, late = torch.view_as_real(early), torch.view_as_real(late)
                squares = early.square().addcmul_(late, late)
                power = squares[..., 0] + squares[..., 1]
                pieces.append(power @ power_weights + cross @ cross_weights)
            # Rounding in the cross term can make the sum slightly negative.
            return torch.cat(pieces, dim=1).clamp(min=0).mT

        return transform

    def _plain_form(self, dtype: torch.dtype) -> tuple[Blocks, Transform]:
        kernels = self._kernels(dtype)
        widths = kernels.new_full((self.bands,), POOL_WIDTH)
        return direct_form(kernels[None], widths, self._half_window_samples, self.grid)
