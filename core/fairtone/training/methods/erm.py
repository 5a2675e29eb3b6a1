"""Empirical risk minimisation. Every other method overrides a part of it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn

from fairtone.models.transcription.configs import NO_GROUP
from fairtone.models.transcription.networks.base import (
    Encoded,
    Heads,
    LossTerm,
    TranscriptionNetwork,
)
from fairtone.training.device import Device
from fairtone.training.methods.attributes import fit_groups
from fairtone.training.methods.settings import MethodSettings
from fairtone.training.notes.batches import ExcerptSampler, NotesBatch


@dataclass(frozen=True, eq=False)
class MethodContext:
    """What a method is built from. ``rows`` has a manifest row for each sampled clip."""

    settings: MethodSettings
    network: TranscriptionNetwork
    sampler: ExcerptSampler
    rows: pd.DataFrame
    device: Device
    max_gradient_norm: float


class Method(nn.Module):
    """A mitigation method. Its weights and buffers go into checkpoints, not the final model."""

    def __init__(self, context: MethodContext) -> None:
        super().__init__()
        self.context = context
        self.optimizers: dict[str, torch.optim.Optimizer] = {}

    def heads(self) -> Heads:
        return Heads()

    def logits(self, encoded: Encoded, batch: NotesBatch) -> Tensor:
        return self.context.network.logits(encoded.features)

    def note_losses(self, terms: dict[str, LossTerm], batch: NotesBatch) -> dict[str, Tensor]:
        """Return the loss terms that both the encoder and the note head minimise."""
        return mean_losses(terms, self.context.device)

    def penalty(
        self, encoded: Encoded, batch: NotesBatch
    ) -> tuple[Tensor | float, dict[str, Tensor]]:
        """Return an extra loss for the encoder alone, and values to log in the curves."""
        return 0.0, {}

    def head_choices(self, rows: pd.DataFrame) -> list[dict[str, str]]:
        """Return, for each clip to be scored, the attributes that pick its note head."""
        return [{}] * len(rows)


class GroupMethod(Method):
    """A method that needs each clip to be in one group, or in `NO_GROUP`."""

    _group_by_clip: Tensor

    def __init__(self, context: MethodContext) -> None:
        super().__init__(context)
        self.groups = fit_groups(context.rows, context.settings.by)
        self.clip_groups = self.groups.read(context.rows)
        # NO_CLIP is -1, so it indexes this last entry.
        by_clip = torch.tensor(np.append(self.clip_groups, NO_GROUP))
        self.register_buffer("_group_by_clip", by_clip, persistent=False)

    def groups_of(self, batch: NotesBatch) -> Tensor:
        return self._group_by_clip[batch.clips]


def mean_losses(terms: dict[str, LossTerm], device: Device) -> dict[str, Tensor]:
    return {
        name: term.scale * device.mean(term.values, term.weights) for name, term in terms.items()
    }
