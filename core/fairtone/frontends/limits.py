"""Keeping a learned value in range without ending its learning."""

from typing import Any

import torch
from torch import Tensor


def limited(values: Tensor, low: float, high: float) -> Tensor:
    """Clamp, but let through the gradients that would lead a value back inside.

    Behind a plain clamp, a filter that once oversteps a limit has no gradient ever again.
    """
    return _Limited.apply(values, low, high)


class _Limited(torch.autograd.Function):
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
