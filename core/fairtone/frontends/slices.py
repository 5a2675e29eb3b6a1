"""Which slice of the spectrum each of LEAF's and SincNet's filters reads.

That is worked out on the host from the filters' parameters. Reading those makes a GPU finish all
its queued work, so there the slices are kept from call to call.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from fairtone.frontends.blocks import fast_size
from fairtone.grid import FrameGrid

BLOCK_HOPS = 96
# A pooling window needs a few samples in each hop.
_MIN_SAMPLES_PER_HOP = 4
# A training step moves a filter by a few Hz at most, and a slice is hundreds of Hz wide.
_TRAINING_CALLS_PER_UPDATE = 8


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
    wanted = np.fmax(span_hz * grid.hop_s, _MIN_SAMPLES_PER_HOP)
    return np.array([min(fast_size(samples), grid.hop_samples) for samples in wanted])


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


class KeptSlices:
    """Keeps a bank's slices until its parameters change, or in training for a few steps."""

    def __init__(self, bank: nn.Module) -> None:
        self._slices: Slices | None = None
        self._state: object = None
        self._training_calls = 0
        bank.register_load_state_dict_post_hook(self._forget)

    def __call__(self, bank: nn.Module, compute: Callable[[], Slices]) -> Slices:
        parameters = list(bank.parameters())
        if parameters[0].is_cpu:
            return compute()
        is_training = torch.is_grad_enabled() and any(p.requires_grad for p in parameters)
        self._training_calls += is_training
        changes = (
            self._training_calls // _TRAINING_CALLS_PER_UPDATE
            if is_training
            else (self._training_calls, [p._version for p in parameters if not p.is_inference()])
        )
        state = parameters[0].device, torch.is_inference_mode_enabled(), changes
        if self._slices is None or state != self._state:
            self._slices, self._state = compute(), state
        return self._slices

    def _forget(self, *_: object) -> None:
        self._slices = None
