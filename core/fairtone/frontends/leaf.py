"""LEAF (Zeghidour et al. 2021): learnable Gabor filters, Gaussian pooling and PCEN."""

import math

import numpy as np
import torch
from torch import Tensor, nn

from fairtone.frontends.base import Frontend, to_numpy
from fairtone.frontends.blocks import Blocks, Transform
from fairtone.frontends.compression import clamp_learnable
from fairtone.frontends.envelopes import (
    BLOCK_HOPS,
    POOL_WIDTH,
    Slices,
    arange_like,
    direct_form,
    gaussian,
    sliced_form,
    slices_around,
)
from fairtone.frontends.options import MATCHED_FMIN_HZ, MATCHED_NYQUIST_SHARE, Options
from fairtone.frontends.scales import MEL

# A Gaussian of sigma = w × this, in samples, is 1 / w cycles a sample wide at half its height.
_SIGMA_PER_WIDTH = math.sqrt(2 * math.log(2)) / math.pi
# A kernel is cut off at this many standard deviations in time, and a slice in frequency.
_KERNEL_SIGMAS = 5.0
_SLICE_SIGMAS = 3.5


class Leaf(Frontend):
    """Filters g(t) = exp(i mu t) exp(-t² / 2 sigma²) / (sqrt(2 pi) sigma), t in samples."""

    _learnable = True

    def __init__(self, options: Options) -> None:
        fmax_hz = MATCHED_NYQUIST_SHARE * options.nyquist_hz
        bands, fmin_hz, fmax_hz = options.span(64, MATCHED_FMIN_HZ, fmax_hz)
        super().__init__(options, bands, "log" if options.matched else "pcen")
        self._taps = 2 * self._half_window_samples + 1
        self._sigma_limits = (4 * _SIGMA_PER_WIDTH, self._taps * _SIGMA_PER_WIDTH)

        # This is EfficientLEAF's closed form for mel-shaped filters. It rounds no centre to an FFT
        # bin.
        points_hz = MEL.points_hz(fmin_hz, fmax_hz, bands + 2)
        center_rad = np.pi * points_hz[1:-1] / options.nyquist_hz
        sigma = np.clip(options.nyquist_hz / (points_hz[2:] - points_hz[:-2]), *self._sigma_limits)
        self.center_rad = nn.Parameter(torch.tensor(center_rad, dtype=torch.float32))
        self.sigma_samples = nn.Parameter(torch.tensor(sigma, dtype=torch.float32))
        self.pool_width = nn.Parameter(torch.full((bands,), POOL_WIDTH))

    @property
    def center_hz(self) -> np.ndarray:
        return self._to_hz(self._clamped()[0])

    @property
    def reach_samples(self) -> int:
        return math.ceil(_KERNEL_SIGMAS * self._sigma_limits[1]) + self._half_window_samples

    def power_response(self, frequency_hz: np.ndarray) -> np.ndarray:
        sigma_hz = self._to_hz(1 / self._clamped()[1])
        return np.exp(-(((frequency_hz - self.center_hz[:, None]) / sigma_hz[:, None]) ** 2))

    def _kernels(self, half_taps: int, dtype: torch.dtype) -> Tensor:
        """Return the real and imaginary parts of the filters, (2, bands, 2 half_taps + 1)."""
        center, sigma, _ = (values[:, None] for values in self._clamped(dtype))
        time = arange_like(-half_taps, half_taps + 1, center)
        # A filter passes half of a real sine's amplitude, so sqrt(2) g gives the mean square.
        envelope = gaussian(time / sigma) / (math.sqrt(math.pi) * sigma)
        return envelope * torch.stack([torch.cos(center * time), torch.sin(center * time)])

    def _clamped(self, dtype: torch.dtype = torch.float32) -> tuple[Tensor, Tensor, Tensor]:
        """Return the centres, the sigmas and the pooling widths within LEAF's limits."""
        return (
            clamp_learnable(self.center_rad, 0, math.pi).to(dtype),
            clamp_learnable(self.sigma_samples, *self._sigma_limits).to(dtype),
            clamp_learnable(self.pool_width, 2 / self._taps, 0.5).to(dtype),
        )

    def _to_hz(self, radians: Tensor) -> np.ndarray:
        return to_numpy(radians) * self.grid.sample_rate_hz / (2 * np.pi)

    def _fast_form(self, dtype: torch.dtype) -> tuple[Blocks, Transform]:
        center, sigma, widths = self._clamped(dtype)
        bin_rad = 2 * math.pi / (BLOCK_HOPS * self.grid.hop_samples)

        def gains(filters: Tensor, bins: Tensor) -> Tensor:
            # G(w) = exp(-sigma² (w - mu)² / 2)
            offset_rad = bins.to(dtype) * bin_rad - center[filters, None]
            return math.sqrt(2) * gaussian(offset_rad * sigma[filters, None])

        def compute_slices() -> Slices:
            # A slice must hold its filter, and keep the aliases of its square out of the pooling.
            filter_hz = self._to_hz(1 / sigma)
            pool_hz = self._to_hz(1 / (widths * self._half_window_samples))
            span_hz = _SLICE_SIGMAS * np.hypot(2 * filter_hz, pool_hz)
            return slices_around(self._to_hz(center), span_hz, self.grid, center.device)

        half = self._half_window_samples
        slices = self._cached_slices(compute_slices)
        return sliced_form(gains, slices, widths, half, self.reach_samples, self.grid)

    def _plain_form(self, dtype: torch.dtype) -> tuple[Blocks, Transform]:
        _, sigma, widths = self._clamped(dtype)
        kernels = self._kernels(math.ceil(_KERNEL_SIGMAS * sigma.max().item()), dtype)
        return direct_form(kernels, widths, self._half_window_samples, self.grid)
