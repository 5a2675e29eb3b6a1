"""Empirical risk minimisation, of which every other method overrides a part, and its batch."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor, nn

from fairtone.errors import InputError
from fairtone.mitigation.optimizers import OneProcess


class LossTerm(NamedTuple):
    """A loss that is the weighted mean of ``values``. Both are (batch, frames)."""

    values: Tensor
    weights: Tensor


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


class Method(nn.Module):
    needs_labels = False
    """Whether it reads ``labels``, which a trainer does not compute otherwise."""

    def __init__(self, groups: int) -> None:
        super().__init__()
        self.groups = groups
        self.processes = OneProcess()
        self.checks_groups = True
        """The check makes the host wait, and a recipe's groups need none."""
        self.parts: dict[str, Tensor] = {}
        """The parts of the latest loss by name, for logging. One may be ``adversary``."""

    def forward(
        self,
        losses: Tensor | Mapping[str, LossTerm],
        groups: Tensor,
        features: Tensor | None = None,
        labels: Tensor | None = None,
        logits: Tensor | None = None,
        head: nn.Module | None = None,
        mask: Tensor | None = None,
    ) -> Tensor:
        """Return the loss to call ``backward`` on. In evaluation mode the method learns nothing.

        Parameters
        ----------
        losses
            A loss for each example, as (batch,) or (batch, frames).
        groups
            Each example's group, (batch,), from 0. It is -1 where the group is unknown.
        features
            For an adversary: the encoder's output, as (batch, size) or (batch, frames, size).
        labels
            For ``ncal1``: class numbers or vectors, for each example or for each frame.
        logits, head
            For ``ncal2``: the model's output, and the module that makes it from ``features``.
        mask
            Which frames are real and not padding, (batch, frames).
        """
        groups = torch.as_tensor(groups)
        # Unsigned numbers cannot be compared with the -1 of an unknown group.
        groups = groups if groups.is_signed() else groups.long()
        batch = Batch(groups, features, labels, logits, head, mask)
        terms = loss_terms(losses, batch)
        if self.checks_groups:
            check_groups(batch.groups, self.groups)
        with torch.autocast(batch.groups.device.type, enabled=False):
            parts = self._average(terms, batch.groups)
            self.parts = dict(zip(terms, parts.detach(), strict=True))
            return parts.sum() + self._penalty(batch)

    @property
    def _is_learning(self) -> bool:
        return self.training and torch.is_grad_enabled()

    def _average(self, terms: Mapping[str, LossTerm], groups: Tensor) -> Tensor:
        """Return the loss of each term, which both the encoder and the head minimise."""
        return mean_losses(terms, self.processes)

    def _penalty(self, batch: Batch) -> Tensor | float:
        """Return a further loss for the encoder alone."""
        return 0.0


def mean_losses(terms: Mapping[str, LossTerm], processes: OneProcess) -> Tensor:
    """Return (terms,). They are stacked, so that a GPU averages them all at once."""
    values = torch.stack([term.values for term in terms.values()])
    weights = torch.stack([term.weights.to(values.dtype) for term in terms.values()])
    return processes.mean(values.flatten(1), weights.flatten(1))
