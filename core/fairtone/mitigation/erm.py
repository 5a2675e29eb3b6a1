"""Empirical risk minimisation: the mean loss. Every other method overrides a part of it."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn

from fairtone.mitigation.batch import Batch, LossTerm, check_groups, loss_terms
from fairtone.mitigation.optimizers import OneProcess


class Method(nn.Module):
    needs_labels = False
    """Whether it reads ``labels``, which a trainer does not compute otherwise."""

    def __init__(self, groups: int) -> None:
        super().__init__()
        self.groups = groups
        self.processes = OneProcess()
        self.parts: dict[str, Tensor] = {}
        """The parts of the latest loss by name, for logging. One may be ``adversary``."""

    def forward(
        self,
        losses: Tensor | Mapping[str, LossTerm],
        groups: Tensor,
        features: Tensor | None = None,
        *,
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
        batch = Batch(torch.as_tensor(groups), features, labels, logits, head, mask)
        terms = loss_terms(losses, batch)
        self._check_groups(batch.groups)
        with torch.autocast(batch.groups.device.type, enabled=False):
            parts = self._average(terms, batch.groups)
            self.parts = {name: part.detach() for name, part in parts.items()}
            return torch.stack(list(parts.values())).sum() + self._penalty(batch)

    @property
    def _is_learning(self) -> bool:
        return self.training and torch.is_grad_enabled()

    def _check_groups(self, groups: Tensor) -> None:
        check_groups(groups, self.groups)

    def _average(self, terms: Mapping[str, LossTerm], groups: Tensor) -> dict[str, Tensor]:
        """Return the terms that both the encoder and the head minimise."""
        return mean_losses(terms, self.processes)

    def _penalty(self, batch: Batch) -> Tensor | float:
        """Return a further loss for the encoder alone."""
        return 0.0


def mean_losses(terms: Mapping[str, LossTerm], processes: OneProcess) -> dict[str, Tensor]:
    return {name: t.scale * processes.mean(t.values, t.weights) for name, t in terms.items()}
