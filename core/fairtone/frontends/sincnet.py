"""SincNet (Ravanelli and Bengio 2018): band-pass filters that learn their two cut-offs.

The output is squared and pooled with LEAF's Gaussian window.

A Hamming window ends in a step, so each filter also passes the whole spectrum, 50 to 80 dB down.
In quiet bands that leak is most of the energy and nearly all of the gradient. The fast form
therefore adds two parts whose power responses sum to the filter's: a slice around the pass band,
and the leak, which comes from the kernel's two ends and so from short-time spectra.
"""

import math

import numpy as np
import torch
from torch import Tensor, nn

from fairtone.errors import InputError
from fairtone.frontends.base import Frontend, device_of, to_numpy
from fairtone.frontends.blocks import Blocks, Transform
from fairtone.frontends.clamping import clamp_learnable
from fairtone.frontends.envelopes import (
    POOL_WIDTH,
    arange_like,
    direct_form,
    sliced_form,
)
from fairtone.frontends.options import Options
from fairtone.frontends.scales import MEL
from fairtone.frontends.sincnet_leak import leak_transform
from fairtone.frontends.slices import BLOCK_HOPS, KeptSlices, Slices, slice_rates, slices_around

MIN_LOW_HZ = 50.0
MIN_WIDTH_HZ = 50.0

# The slice holds the filter to this far beyond each cut-off, then fades into the leak.
_SKIRT_HZ = 100.0
# The fade is wider for low filters, which lie beside a voice's strongest harmonics.
_FADE_AT_HZ, _FADE_HZ = (200.0, 800.0), (300.0, 60.0)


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
        return 2 * self._half_window_samples + round(2 * self.grid.sample_rate_hz / min(_FADE_HZ))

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
        slices = self._kept_slices(self, self._slices)

        def gains(filters: Tensor, bins: Tensor) -> Tensor:
            bin_hz = bins * (self.grid.sample_rate_hz / size)
            kept = self._fade_angle(bin_hz, slices, filters).cos()
            # Positive frequencies alone carry half of a real signal's power, hence the sqrt(2).
            return 2 * math.sqrt(2) * spectra[filters[:, None], bins.clamp(0, size // 2)] * kept

        blocks, sliced = sliced_form(
            gains,
            slices,
            kernels.new_full((self.bands,), POOL_WIDTH),
            half,
            self.reach_samples,
            self.grid,
        )
        leaked = leak_transform(
            kernels, lambda hz: self._fade_angle(hz, slices, slice(None)).sin(), blocks, self.grid
        )
        return blocks, lambda segment: sliced(segment) + leaked(segment)

    def _plain_form(self, dtype: torch.dtype) -> tuple[Blocks, Transform]:
        kernels = self._kernels(dtype)
        widths = kernels.new_full((self.bands,), POOL_WIDTH)
        return direct_form(kernels[None], widths, self._half_window_samples, self.grid)
