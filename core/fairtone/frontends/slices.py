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
    filters: Tensor
    bins: Tensor
    first_bins: list[int]


class Slices(NamedTuple):
    by_rate: list[SlicesAtRate]
    restore: Tensor
    """The order that takes the filters from `by_rate` back to their own."""
    is_mirrored: Tensor | None = None
    """For SincNet: which slices hold their filter's mirror image too."""


def slices_around(
    center_hz: np.ndarray, span_hz: np.ndarray, grid: FrameGrid, device: torch.device
) -> Slices:
    # Parameters that training has turned to NaN give NaN features, as in any other module.
    center_hz, span_hz = np.nan_to_num(center_hz), np.nan_to_num(span_hz)
    wanted = np.maximum(span_hz * grid.hop_s, _MIN_SAMPLES_PER_HOP)
    rates = np.array([min(fast_size(samples), grid.hop_samples) for samples in wanted])
    by_rate = []
    for rate in np.unique(rates).tolist():
        size, filters = rate * BLOCK_HOPS, np.flatnonzero(rates == rate)
        first_bins = np.round(center_hz[filters] * grid.hop_s * BLOCK_HOPS).astype(int) - size // 2
        index = torch.as_tensor(filters, device=device)
        bins = torch.as_tensor(first_bins[:, None] + np.arange(size), device=device)
        by_rate.append(SlicesAtRate(rate, index, bins, first_bins.tolist()))
    return Slices(by_rate, torch.as_tensor(rates.argsort(kind="stable").argsort(), device=device))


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
