"""What follows the filters: a logarithm, or per-channel energy normalisation."""

import math
from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from fairtone.frontends.blocks import concatenate_parts, recomputed

# 100 dB below full scale, about the noise of 16-bit audio.
ENERGY_FLOOR = 1e-10

_SCAN_FRAMES = 32
_PIECE_FRAMES = _SCAN_FRAMES**3


class Log(nn.Module):
    """The natural logarithm of the energy above a floor."""

    def forward(self, energies: Tensor) -> Tensor:
        return (energies + ENERGY_FLOOR).log_()


class Pcen(nn.Module):
    """Per-channel energy normalisation (Wang et al. 2017) of (batch, bands, frames).

    M[t] = (1 - s) M[t-1] + s E[t], starting at E[0]; out = (E / (eps + M)^alpha + delta)^r -
    delta^r. The parameters are held as logarithms or logits, so training cannot push them out of
    range. Alpha and r are capped at 1, as in LEAF. Unless it is learned, r is 1/2.
    """

    smoothing_logit: Tensor
    log_alpha: Tensor
    log_delta: Tensor
    log_root: Tensor

    def __init__(self, smoothing: float, alpha: float, *, learned_bands: int = 0) -> None:
        """Learn one set of parameters for each of ``learned_bands``, or else share a fixed set."""
        super().__init__()
        self._is_learned = bool(learned_bands)
        starts = {
            "smoothing_logit": math.log(smoothing / (1 - smoothing)),
            "log_alpha": math.log(alpha),
            "log_delta": math.log(2.0),
            "log_root": math.log(0.5),
        }
        for name, start in starts.items():
            values = torch.full((learned_bands or 1, 1), start)
            if learned_bands:
                self.register_parameter(name, nn.Parameter(values))
            else:
                self.register_buffer(name, values, persistent=False)

    @classmethod
    def fixed(cls, hop_s: float) -> "Pcen":
        """Use librosa's defaults: a time constant T of 0.4 s, so s = (sqrt(1 + 4T²) - 1) / 2T²."""
        frames = 0.4 / hop_s
        return cls((math.sqrt(1 + 4 * frames**2) - 1) / (2 * frames**2), alpha=0.98)

    @classmethod
    def learned(cls, bands: int) -> "Pcen":
        """Start from LEAF's values."""
        return cls(0.04, alpha=0.96, learned_bands=bands)

    def forward(self, energies: Tensor) -> Tensor:
        return concatenate_parts(self._pieces(energies), energies.shape[-1], dim=-1)

    def _pieces(self, energies: Tensor) -> Iterator[Tensor]:
        normalise = self._normalise
        if energies.requires_grad and energies.shape[-1] > _PIECE_FRAMES:
            normalise = recomputed(normalise)
        level = energies[..., :1] + ENERGY_FLOOR
        for piece in energies.split(_PIECE_FRAMES, dim=-1):
            features, level = normalise(piece, level)
            yield features

    def _normalise(self, energies: Tensor, level: Tensor) -> tuple[Tensor, Tensor]:
        """Return these frames' features, and M + eps after them given ``level`` before them."""
        logit = self.smoothing_logit.to(energies.dtype)
        smoothing, log_decay = logit.sigmoid(), functional.logsigmoid(-logit)
        alpha, root = (
            clamp_learnable(log, -math.inf, 0).exp() for log in (self.log_alpha, self.log_root)
        )
        delta = self.log_delta.exp()

        # Smoothing E + eps gives M + eps, and keeps long silences clear of slow denormal numbers.
        inflow = (energies + ENERGY_FLOOR).mul_(smoothing)
        inflow[..., :1] += log_decay.exp() * level
        levels = _decaying_sum(inflow, log_decay)
        gained = torch.addcmul(delta, energies, _power(levels, -alpha))
        if self._is_learned:
            features = _power(gained, root) - _power(delta, root)
        else:
            features = gained.sqrt_() - delta.sqrt()
        return features, levels[..., -1:].clone()


def _power(base: Tensor, exponent: Tensor) -> Tensor:
    # This is several times faster than pow with a tensor as its exponent.
    return base.log().mul_(exponent).exp_()


def _decaying_sum(inflow: Tensor, log_decay: Tensor) -> Tensor:
    """Solve y[t] = decay y[t-1] + inflow[t] along the last axis of (batch, bands, frames).

    Within a short run of frames this is one matrix product. What each run hands to the next obeys
    the same recurrence, so the depth grows only with the logarithm of the length.
    """
    frames = inflow.shape[-1]
    step = torch.arange(_SCAN_FRAMES, device=inflow.device)
    lag = (step - step[:, None]).clamp(min=0)
    # The weights are held above 1e-26, because denormal numbers are slow.
    weights = (log_decay[..., None] * lag).clamp(min=-60).exp().triu()
    runs = functional.pad(inflow, (0, -frames % _SCAN_FRAMES)).unflatten(-1, (-1, _SCAN_FRAMES))
    # Unlike @, this does not copy each band's weights for every clip.
    sums = torch.einsum("cbrt,bts->cbrs", runs, weights)
    if frames > _SCAN_FRAMES:
        ends = _decaying_sum(sums[..., :-1, -1], log_decay * _SCAN_FRAMES)
        handed = functional.pad(ends, (1, 0))[..., None]
        sums = torch.addcmul(sums, handed, weights[:, :1] * log_decay[..., None].exp())
    return sums.flatten(2)[..., :frames]


def clamp_learnable(values: Tensor, low: float, high: float) -> Tensor:
    """Clamp, and let through those gradients that would move a value back inside its limits.

    With a plain clamp, a filter that once passes a limit never gets a gradient again.
    """
    return _ClampLearnable.apply(values, low, high)


class _ClampLearnable(torch.autograd.Function):
    generate_vmap_rule = True

    @staticmethod
    def forward(values: Tensor, low: float, high: float) -> Tensor:
        return values.clamp(low, high)

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
        ctx.save_for_backward(inputs[0] - output)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, None, None]:
        (excess,), (gradient,) = ctx.saved_tensors, gradients
        return gradient.masked_fill(excess * gradient < 0, 0), None, None
