"""Triangular filters on a power spectrogram: mel, ERB and Bark differ only in their scale.

The triangles have height 1, under a Hann window of 25 ms by default. The FFT is lengthened when
narrow triangles need it, unless ``n_fft`` is given.
"""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import torch
from torch import Tensor

from fairtone.errors import InputError
from fairtone.frontends.base import Frontend
from fairtone.frontends.blocks import Blocks, Form, Transform, in_large_steps
from fairtone.frontends.options import Options, check_number
from fairtone.frontends.scales import FrequencyScale, hann_power

_PIECE_FRAMES = 1024
# Neighbouring triangles share one product, over the bins that they cover.
_GROUP_BANDS = 16
# The FFT is padded further, up to this many times, until each triangle spans enough bins.
_MAX_PADDING_FACTOR = 4
_MIN_BASE_BINS = 1.5
_MAX_FFT_SAMPLES = 65_536


@dataclass(frozen=True)
class FftOptions(Options):
    n_fft: int | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.n_fft is not None:
            check_number("n_fft", self.n_fft, self.window_samples, _MAX_FFT_SAMPLES, whole=True)
            if self.n_fft % 2:
                raise InputError(f"n_fft must be even, not {self.n_fft}.")


class TriangularBank(Frontend):
    """Triangles of height 1 between ``bands + 2`` points, evenly spaced on ``_scale``."""

    _options_type = FftOptions
    _scale: ClassVar[FrequencyScale]
    _default_bands: ClassVar[int]
    _default_compression: ClassVar[str] = "log"

    _window: Tensor
    _weights: Tensor

    def __init__(self, options: Options) -> None:
        bands, fmin_hz, fmax_hz = options.span(self._default_bands, 0.0, options.nyquist_hz)
        super().__init__(options, bands, self._default_compression)
        self._points_hz = self._scale.points_hz(fmin_hz, fmax_hz, bands + 2)
        self._window_samples = window_samples = options.window_samples
        n_fft = options.n_fft if isinstance(options, FftOptions) else None
        self._fft_samples = int(n_fft or self._fft_size(window_samples))
        self._bin_hz = np.fft.rfftfreq(self._fft_samples, 1 / self.grid.sample_rate_hz)

        corners_hz = np.lib.stride_tricks.sliding_window_view(self._points_hz, 3)
        self._triangles = np.stack([np.interp(self._bin_hz, at, [0, 1, 0]) for at in corners_hz])
        if empty := int((self._triangles.max(axis=1) < 1e-6).sum()):
            raise InputError(
                f"{empty} of {bands} filters between {fmin_hz:g} and {fmax_hz:g} Hz would be "
                f"empty, being narrower than the FFT's bins of {self._bin_hz[1]:.1f} Hz. "
                "Use fewer bands or a wider range, or use cqt for finer bands."
            )

        window = np.hanning(window_samples + 1)[:-1]
        # By Parseval's theorem, this gain makes the one-sided bins add up to the mean square.
        self._gain = 2 / (self._fft_samples * np.sum(window**2))
        spare = self._fft_samples - window_samples
        self._register_constant("_window", np.pad(window, (spare // 2, spare - spare // 2)))
        # Giving the squared real and imaginary parts the same weights saves a pass to add them.
        self._register_constant("_weights", self._gain * self._triangles.repeat(2, axis=1))
        self._groups = []
        for first in range(0, bands, _GROUP_BANDS):
            group = slice(first, first + _GROUP_BANDS)
            used = np.flatnonzero(self._triangles[group].any(axis=0))
            self._groups.append((group, slice(2 * int(used[0]), 2 * int(used[-1]) + 2)))

    @property
    def center_hz(self) -> np.ndarray:
        return self._points_hz[1:-1].copy()

    @property
    def reach_samples(self) -> int:
        return (self._window_samples + 1) // 2

    def power_response(self, frequency_hz: np.ndarray) -> np.ndarray:
        # The window blurs each triangle, and sets the true width of the narrow ones.
        window_s = self._window_samples / self.grid.sample_rate_hz
        blur = hann_power((self._bin_hz[:, None] - np.asarray(frequency_hz)) * window_s)
        # A Hann window's power covers 1.5 bins of an FFT with no padding.
        return self._triangles @ blur * (self._bin_hz[1] * window_s / 1.5)

    def _fft_size(self, window_samples: int) -> int:
        narrowest_hz = np.min(self._points_hz[2:] - self._points_hz[:-2])
        size = 1 << (window_samples - 1).bit_length()
        limit = _MAX_PADDING_FACTOR * size
        while size < limit and narrowest_hz * size < _MIN_BASE_BINS * self.grid.sample_rate_hz:
            size *= 2
        return size

    @property
    def _blocks(self) -> Blocks:
        return Blocks(1, self._fft_samples, self._fft_samples // 2, _PIECE_FRAMES)

    def _fast_form(self, dtype: torch.dtype) -> Form:
        return self._blocks, self._short_time_energies(dtype)

    def _short_time_energies(self, dtype: torch.dtype, step: int = 1) -> Transform:
        """The map takes every ``step``-th sample of low-passed audio, multiplied by ``step``."""
        window, size = self._window[::step].to(dtype).contiguous(), self._fft_samples // step
        weights = self._weights.to(dtype)

        def transform(segment: Tensor) -> Tensor:
            frames = segment.unfold(1, size, self.grid.hop_samples // step) * window
            squares = torch.view_as_real(torch.fft.rfft(frames)).flatten(2).square_()
            if in_large_steps(segment):
                return (squares @ weights[:, : size + 2].T).mT
            groups = [squares[..., bins] @ weights[bands, bins].T for bands, bins in self._groups]
            return torch.cat(groups, dim=2).mT

        return transform

    def _plain_form(self, dtype: torch.dtype) -> Form:
        from torchaudio.functional import spectrogram

        size, hop = self._fft_samples, self.grid.hop_samples
        window, weights = self._window.to(dtype), self._plain_weights().to(dtype)

        def transform(segment: Tensor) -> Tensor:
            return weights @ spectrogram(
                segment, 0, window, size, hop, size, power=2, normalized=False, center=False
            )

        return self._blocks, transform

    def _plain_weights(self) -> Tensor:
        """Return the filter bank of the plain form, (bands, FFT bins)."""
        return self._weights[:, ::2]
