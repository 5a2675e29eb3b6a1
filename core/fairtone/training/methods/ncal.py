"""Note-conditioned adversarial learning: the encoder may keep what the notes give away."""

from torch import Tensor
from torch.nn.functional import linear

from fairtone.models.transcription.networks.base import Encoded
from fairtone.training.methods.adversarial import Adversarial
from fairtone.training.notes.batches import NotesBatch


class TrueNotes(Adversarial):
    """Variant 1. A frame with no labels has a condition of zeros."""

    is_conditioned = True

    def condition(self, encoded: Encoded, batch: NotesBatch) -> Tensor:
        return self.context.network.true_condition(batch.targets)[0]


class PredictedNotes(Adversarial):
    """Variant 2."""

    is_conditioned = True

    def condition(self, encoded: Encoded, batch: NotesBatch) -> Tensor:
        # The adversary's gradient passes through the note head, and must leave it as it is.
        network, head = self.context.network, self.context.network.head
        logits = linear(encoded.features, head.weight.detach(), head.bias.detach())
        return network.predicted_condition(encoded, logits)
