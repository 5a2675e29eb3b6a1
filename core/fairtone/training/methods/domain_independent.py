"""Domain-independent training (Wang et al. 2020): one encoder, and a note head for each group."""

import pandas as pd
from torch import Tensor

from fairtone.models.transcription.networks.base import Encoded, Heads
from fairtone.training.methods.attributes import NO_GROUP
from fairtone.training.methods.erm import GroupMethod
from fairtone.training.notes.batches import NotesBatch


class MeanOfHeads(GroupMethod):
    """A clip trains its group's head. With no group, it trains the mean of them all."""

    def heads(self) -> Heads:
        return Heads(tuple(Heads.group_name(list(c.values())) for c in self.groups.cells))

    def logits(self, encoded: Encoded, batch: NotesBatch) -> Tensor:
        return self.context.network.logits(encoded.features, self.groups_of(batch))


class OwnHead(MeanOfHeads):
    """With calibration: it trains alike, and is told each clip's group when it transcribes."""

    def heads(self) -> Heads:
        return Heads(super().heads().groups, tuple(part.name for part in self.groups.attributes))

    def head_choices(self, rows: pd.DataFrame) -> list[dict[str, str]]:
        cells = self.groups.cells
        return [{} if group == NO_GROUP else cells[group] for group in self.groups.read(rows)]
