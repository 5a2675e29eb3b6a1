"""Note-conditioned adversarial learning (NCAL).

The adversary is given the notes, so the encoder may keep whatever the notes already reveal.
"""

from torch import Tensor
from torch.nn.functional import linear

from fairtone.models.transcription.networks.base import Encoded
from fairtone.training.methods.adversarial import Adversarial
from fairtone.training.notes.batches import NotesBatch


class TrueNotes(Adversarial):
    """Variant 1: the adversary is given the reference notes, or zeros in an unlabelled frame."""

    is_conditioned = True

    def condition(self, encoded: Encoded, batch: NotesBatch) -> Tensor:
        return self.context.network.true_condition(batch.targets)[0]


class PredictedNotes(Adversarial):
    """Variant 2: the adversary is given the note head's logits."""

    is_conditioned = True

    def condition(self, encoded: Encoded, batch: NotesBatch) -> Tensor:
        # The adversary's gradient passes through the note head, but must not update it.
        network, head = self.context.network, self.context.network.head
        logits = linear(encoded.features, head.weight.detach(), head.bias.detach())
        return network.predicted_condition(encoded, logits)
