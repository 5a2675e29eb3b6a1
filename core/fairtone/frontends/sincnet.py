"""SincNet (Ravanelli and Bengio 2018): band-pass filters that learn their two cut-offs.

The output is squared and pooled with LEAF's Gaussian window.

A Hamming window ends in a step, so each filter also passes the whole spectrum, 50 to 80 dB down.
In quiet bands that leak is most of the energy and nearly all of the gradient. The fast form
therefore adds two parts whose power responses sum to the filter's: a slice around the pass band,
and the leak, which comes from the kernel's two ends and so from short-time spectra.

On a pure tone, bands that hear it only through their side lobes can be nearly 1 dB off. The
near-zero gradient of a cut-off with no sound near it is inexact too.
"""

import math
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from fairtone.errors import InputError
from fairtone.frontends.base import to_numpy
from fairtone.frontends.blocks import Blocks, Form, Transform, in_large_steps
from fairtone.frontends.compression import clamp_learnable
from fairtone.frontends.envelopes import (
    BLOCK_HOPS,
    POOL_WIDTH,
    Layout,
    Passed,
    SlicedBank,
    direct_form,
    pool_windows,
    slice_rates,
)
from fairtone.frontends.options import Options
from fairtone.frontends.scales import MEL

MIN_LOW_HZ = 50.0
MIN_WIDTH_HZ = 50.0

# The slice holds the filter to this far beyond each cut-off, then fades into the leak.
_SKIRT_HZ = 100.0
# The fade is wider for low filters, which lie beside a voice's strongest harmonics.
_FADE_AT_HZ, _FADE_HZ = (200.0, 800.0), (300.0, 60.0)
_HOPS_APART = 3
# The leak's short cut holds for a window of this many hops. Others take the plain form.
_WINDOW_HOPS = (2.45, 2.55)
# The window fills this much of the FFT. A longer one would wrap around in E conj(L).
_WINDOW_SHARE = 0.8
_LEAK_PIECE_FRAMES = 512


class _Tables(NamedTuple):
    """What the layout keeps. ``kept`` has the share of its filter that each slice holds."""

    cutoffs_hz: Tensor
    kept: list[Passed]
    leaked: Tensor


class SincNet(SlicedBank):
    """Filters h(t) = hamming(t) (2 f2 sinc(2 f2 t) - 2 f1 sinc(2 f1 t)), of pass-band gain 1."""

    _time_rad: Tensor
    _taper: Tensor
    _to_ends: Tensor
    _leak_window: Tensor
    _leak_turn: Tensor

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

        half = self._half_window_samples
        # Just beside 0, sin(w t) / (pi t) has its limit. That tap is shared by the two halves.
        time = np.arange(half + 1).clip(min=1e-4)
        taper = (0.54 + 0.46 * np.cos(np.pi * time / half)) / (np.pi * time)
        taper[0] /= 2
        self._register_constant("_time_rad", 2 * np.pi * time / self.grid.sample_rate_hz)
        self._register_constant("_taper", taper)
        self._is_reference |= (
            not _WINDOW_HOPS[0] <= 2 * half / options.hop_samples <= _WINDOW_HOPS[1]
        )
        if not self._is_reference:
            self._register_leak_constants()
        self._lay_out()

    @property
    def center_hz(self) -> np.ndarray:
        return to_numpy(self._cutoffs_hz()).mean(axis=0)

    @property
    def reach_samples(self) -> int:
        # This covers the kernel, the pooling window and the ringing that the fade causes.
        return 2 * self._half_window_samples + round(2 * self.grid.sample_rate_hz / min(_FADE_HZ))

    def power_response(self, frequency_hz: np.ndarray) -> np.ndarray:
        half = self._half_window_samples
        time_s = np.arange(-half, half + 1) / self.grid.sample_rate_hz
        cosines = np.cos(2 * np.pi * time_s[:, None] * np.asarray(frequency_hz))
        return (to_numpy(self._kernels()) @ cosines) ** 2

    def _cutoffs_hz(self) -> Tensor:
        """Return the low and the high cut-offs, (2, bands)."""
        nyquist_hz = self.grid.sample_rate_hz / 2
        low_hz = MIN_LOW_HZ + self.extra_low_hz.abs()
        low_hz = clamp_learnable(low_hz, 0, nyquist_hz - MIN_WIDTH_HZ)
        high_hz = low_hz + MIN_WIDTH_HZ + self.extra_width_hz.abs()
        return torch.stack([low_hz, clamp_learnable(high_hz, 0, nyquist_hz)])

    def _right_halves(self, dtype: torch.dtype) -> Tensor:
        """Return what, added to its mirror image, gives each filter, (bands, taps from 0 on)."""
        low, high = torch.sin(self._cutoffs_hz()[..., None].to(dtype) * self._time_rad)
        return (high - low) * self._taper

    def _kernels(self, dtype: torch.dtype = torch.float32) -> Tensor:
        """Return the filters, (bands, taps)."""
        right = self._right_halves(dtype)
        return torch.cat([right[:, 1:].flip(1), 2 * right[:, :1], right[:, 1:]], dim=1)

    def _new_layout(self) -> Layout:
        """Lay a slice around each pass band.

        A slice that was cut off at 0 Hz or Nyquist would ring through the whole block. One that
        reaches either is centred there instead, and gives the filter's real output.
        """
        cutoffs_hz = self._cutoffs_hz()
        low_hz, high_hz = to_numpy(cutoffs_hz)
        hop, rate_hz = self.grid.hop_samples, self.grid.sample_rate_hz
        fade_hz = np.interp(low_hz, _FADE_AT_HZ, _FADE_HZ)
        middle_hz, reach_hz = (low_hz + high_hz) / 2, (high_hz - low_hz) / 2 + _SKIRT_HZ + fade_hz
        edge_hz = np.where(middle_hz < rate_hz / 4, 0, rate_hz / 2)
        is_real = np.abs(middle_hz - edge_hz) < self._rounded_reach_hz(reach_hz)
        center_hz = np.where(is_real, edge_hz, middle_hz)
        reach_hz += np.abs(middle_hz - center_hz)
        # A wider fade is more exact, so it also takes what the slice's FFT size leaves spare.
        fade_hz += (self._rounded_reach_hz(reach_hz) - reach_hz).clip(min=0)
        layout = self._slices_around(center_hz, 2 * reach_hz, is_real)
        # Positive frequencies alone carry half of a real signal's power.
        sides = np.where(is_real, 1, 2)
        per_filter = cutoffs_hz.new_tensor(np.stack([low_hz, high_hz, fade_hz, sides]))[..., None]

        def fade_angle(frequency_hz: Tensor, filters: Tensor | slice) -> Tensor:
            """Return 0 near the pass band, rising to pi / 2, whose cosine weights the slice."""
            low, high, fade, _ = per_filter[:, filters]
            outside_hz = torch.maximum(low - frequency_hz, frequency_hz - high) - _SKIRT_HZ
            return (outside_hz / fade).clamp(0, 1) * (math.pi / 2)

        size, kept = BLOCK_HOPS * hop, []
        for slices in layout.slices:
            mirrored = torch.minimum(slices.bins.abs(), size - slices.bins)
            is_two_sided = per_filter[3, slices.filters] == 1
            at_bins = torch.where(is_two_sided, mirrored, slices.bins)
            shares = fade_angle(at_bins * (rate_hz / size), slices.filters).cos()
            # A window gives half its weight to the real parts, and half to any imaginary ones.
            power = per_filter[3, slices.filters] * (1 if slices.is_real else 2)
            widths = cutoffs_hz.new_full((len(mirrored),), POOL_WIDTH)
            windows = pool_windows(widths, slices.pool_time, slices.pool_log_shares)
            # Where the real parts of these bins lie among the values of all filters' spectra.
            rows = torch.arange(self.bands, device=mirrored.device)[slices.filters, None]
            places = 2 * (rows * (size // 2 + 1) + mirrored).flatten()
            kept.append(Passed(places, shares * power.sqrt() * (2 / size), windows))
        leak_hz = torch.linspace(0, rate_hz / 2, hop + 1, device=cutoffs_hz.device)
        leaked = fade_angle(leak_hz, slice(None)).sin()[..., None]
        return layout._replace(tables=_Tables(cutoffs_hz, kept, leaked))

    def _rounded_reach_hz(self, reach_hz: np.ndarray) -> np.ndarray:
        return slice_rates(2 * reach_hz, self.grid) / self.grid.hop_s / 2

    def _fast_form(self, dtype: torch.dtype) -> Form:
        layout, right = self._layout, self._right_halves(dtype)
        cutoffs_hz, kept, leaked = layout.tables
        self._check_layout(lambda: ~((self._cutoffs_hz() - cutoffs_hz).abs() > _SKIRT_HZ / 4))
        # A symmetric kernel's spectrum is twice the real part of that of its right half.
        spectra = torch.fft.rfft(right, BLOCK_HOPS * self.grid.hop_samples)
        values, passed = torch.view_as_real(spectra).flatten(), []
        for slices, (places, shares, windows) in zip(layout.slices, kept, strict=True):
            gains = values.index_select(0, places).view_as(shares) * shares
            passed.append(Passed(slices.bins, gains, windows.to(dtype)))
        blocks, sliced = self._sliced_form(layout, passed)
        ends = (right @ self._to_ends.to(dtype)).unflatten(1, (-1, 2)) * leaked
        leak = self._leak_transform(ends, blocks)
        return blocks, lambda segment: sliced(segment) + leak(segment)

    def _plain_form(self, dtype: torch.dtype) -> Form:
        kernels = self._kernels(dtype)
        widths = kernels.new_full((self.bands,), POOL_WIDTH)
        return direct_form(kernels[None], widths, self._half_window_samples, self.grid)

    def _register_leak_constants(self) -> None:
        """Complex tables are held as real pairs, since casting a module drops imaginary parts."""
        half, hop = self._half_window_samples, self.grid.hop_samples
        size, apart = 2 * hop, _HOPS_APART * hop - 2 * half
        cycles, time = np.arange(hop + 1) / size, np.arange(half + 1)[:, None]
        # This ramp and its mirror image add up to 1, and it keeps only the step at +T.
        late = sum(
            (1 + np.sin(np.pi * at / (2 * half))) * np.exp(2j * np.pi * (half - at) * cycles)
            for at in (time, -time)
        )
        # The gain is Parseval's for one-sided spectra, divided by 4 since `late` gives twice C.
        gain = np.where(np.arange(hop + 1) % hop, 2, 1) / (4 * size)
        self._register_constant("_to_ends", (late * np.sqrt(gain)).view(float))
        time = np.arange(-hop, hop)
        window = np.exp(-0.25 * (time / (POOL_WIDTH * half)) ** 2)
        window *= np.abs(time) <= round(_WINDOW_SHARE * hop)
        window /= np.linalg.norm(window)
        self._register_constant("_leak_window", window)
        turn = 2 * np.exp(2j * np.pi * apart * cycles) / (window[apart:] @ window[:-apart])
        self._register_constant("_leak_turn", turn.view(float).reshape(-1, 2))

    def _leak_transform(self, ends: Tensor, blocks: Blocks) -> Transform:
        """Compute the energy that each filter lets in far from its pass band.

        For a kernel that ends at ±T, H(w) is there C(w) exp(-iwT) plus its conjugate, with a
        smooth C. So the pooled energy is the sum over bins of |C|² (|E|² + |L|²) +
        2 Re(C² E conj(L)), where E and L are the short-time spectra of x(t - T) and x(t + T).

        2T is 2.5 hops. Spectra 3 hops apart stand in for E and L, so that one STFT gives both.
        Their Gaussian windows then lie a little apart, which only scales and turns E conj(L). The
        powers are blended with those of the two frames between, to put them back at ±T.

        ``ends`` holds the part of C that the slices leave, (bands, bins, real and imaginary).
        """
        half, hop = self._half_window_samples, self.grid.hop_samples
        # This gives the four frames the same spread in time as the two at ±T.
        outer_share = ((2 * half / hop) ** 2 - 1) / (_HOPS_APART**2 - 1)
        power_weights = ends.square().sum(dim=-1).T
        turn = torch.view_as_complex(self._leak_turn)
        cross_weights = (
            torch.view_as_real(turn * torch.view_as_complex(ends).square()).flatten(1).T
        )

        def energies(frames: Tensor) -> Tensor:
            spectra = torch.fft.rfft(frames * self._leak_window)
            cross = spectra[:, :-_HOPS_APART].conj() * spectra[:, _HOPS_APART:]
            parts = torch.view_as_real(spectra)
            squares = parts.square() if cross.requires_grad else parts.square_()
            power = (squares[..., 0] + squares[..., 1]) @ power_weights
            inner, outer = power[:, 1:-2] + power[:, 2:-1], power[:, :-3] + power[:, 3:]
            both = inner.lerp_(outer, outer_share)
            # The cross term can make the sum slightly negative.
            return (torch.view_as_real(cross).flatten(2) @ cross_weights).add_(both).relu_().mT

        def transform(segment: Tensor) -> Tensor:
            frame_count = (segment.shape[1] - blocks.samples) // hop + blocks.frames
            first = blocks.lead_samples - hop - _HOPS_APART * hop // 2
            frames = (
                segment[:, first:].unfold(1, 2 * hop, hop).narrow(1, 0, frame_count + _HOPS_APART)
            )
            if in_large_steps(segment):
                return energies(frames)
            count = max(1, _LEAK_PIECE_FRAMES // len(segment))
            starts = range(0, frame_count, count)
            pieces = [energies(frames[:, at : at + count + _HOPS_APART]) for at in starts]
            return torch.cat(pieces, dim=2)

        return transform
