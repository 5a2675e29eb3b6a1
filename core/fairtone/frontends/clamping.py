"""Clamping a learned parameter without stopping its gradient."""

from typing import Any

import torch
from torch import Tensor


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
