"""Domain-independent training (Wang et al. 2020): one encoder, and a note head for each group."""

import pandas as pd
from torch import Tensor

from fairtone.models.transcription.configs import NO_GROUP
from fairtone.models.transcription.networks.base import Encoded, Heads
from fairtone.training.methods.erm import GroupMethod
from fairtone.training.notes.batches import NotesBatch


class MeanOfHeads(GroupMethod):
    """Each clip trains its group's head. A clip with no group trains the mean of all heads."""

    def heads(self) -> Heads:
        return Heads(tuple(Heads.group_name(list(c.values())) for c in self.groups.cells))

    def logits(self, encoded: Encoded, batch: NotesBatch) -> Tensor:
        return self.context.network.logits(encoded.features, self.groups_of(batch))


class OwnHead(MeanOfHeads):
    """Trains as `MeanOfHeads` does, and transcribes each clip with its own group's head."""

    def heads(self) -> Heads:
        return Heads(super().heads().groups, tuple(part.name for part in self.groups.attributes))

    def head_choices(self, rows: pd.DataFrame) -> list[dict[str, str]]:
        cells = self.groups.cells
        return [{} if group == NO_GROUP else cells[group] for group in self.groups.read(rows)]
