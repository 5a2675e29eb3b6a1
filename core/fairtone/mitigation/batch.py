"""What a method is given in one call, and the checks of its shapes."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from torch import Tensor, nn

from fairtone.errors import InputError


class LossTerm(NamedTuple):
    """A loss of ``scale`` times the weighted mean of ``values``. Both are (batch, frames)."""

    values: Tensor
    weights: Tensor
    scale: float = 1.0


@dataclass(frozen=True)
class Batch:
    """The arguments of `Method.forward` other than the losses."""

    groups: Tensor
    features: Tensor | None
    labels: Tensor | None
    logits: Tensor | None
    head: nn.Module | None
    mask: Tensor | None


def loss_terms(losses: Tensor | Mapping[str, LossTerm], batch: Batch) -> Mapping[str, LossTerm]:
    if not isinstance(losses, Tensor):
        return losses
    if losses.ndim not in (1, 2):
        raise InputError(
            f"'losses' has the shape {tuple(losses.shape)}. Give a loss for each example, as "
            "(batch,) or (batch, frames). Torch's losses do that with reduction='none'."
        )
    check_shape("groups", batch.groups.shape[:1], losses.shape[:1], "a number for each example")
    values = losses.float().reshape(len(losses), -1)
    if losses.ndim == 1 or batch.mask is None:
        return {"loss": LossTerm(values, values.new_ones(values.shape))}
    check_shape("mask", batch.mask.shape, losses.shape, "a flag for each frame of the losses")
    is_real = batch.mask.bool()
    return {"loss": LossTerm(values.where(is_real, 0), is_real)}


def check_groups(groups: Tensor, count: int) -> None:
    if groups.ndim != 1 or groups.is_floating_point():
        raise InputError(
            f"'groups' is {groups.dtype} with the shape {tuple(groups.shape)}. "
            "Give a whole number for each example, as (batch,)."
        )
    if ((groups < -1) | (groups >= count)).any():
        raise InputError(
            f"'groups' holds numbers from {int(groups.min())} to {int(groups.max())}. With "
            f"{count} groups, give 0 to {count - 1}, or -1 where the group is unknown."
        )


def check_shape(name: str, found: tuple[int, ...], wanted: tuple[int, ...], meaning: str) -> None:
    if tuple(found) != tuple(wanted):
        raise InputError(
            f"'{name}' has the shape {tuple(found)}, and needs {tuple(wanted)}: {meaning}."
        )
