"""Group distributionally robust optimisation, in the online form of Sagawa et al. (2020)."""

import torch
from torch import Tensor
from torch.nn.functional import one_hot

from fairtone.models.transcription.configs import NO_GROUP
from fairtone.models.transcription.networks.base import LossTerm
from fairtone.training.methods.balanced_sampling import BalancedSampling
from fairtone.training.methods.erm import MethodContext
from fairtone.training.notes.batches import NotesBatch

_STEP_SIZE_AT_UNIT_STRENGTH = 0.05


class GroupDro(BalancedSampling):
    """Each step multiplies a group's weight by exp(step size × its loss), and renormalises.

    Clips with no group are not reweighted, and keep their share of the loss.
    """

    log_weights: Tensor

    def __init__(self, context: MethodContext) -> None:
        super().__init__(context)
        self._step_size = _STEP_SIZE_AT_UNIT_STRENGTH * (context.settings.strength or 0)
        self._unknown_share = float(context.sampler.weights[self.clip_groups == NO_GROUP].sum())
        self.register_buffer("log_weights", torch.zeros(len(self.groups.combinations)))

    def note_losses(self, terms: dict[str, LossTerm], batch: NotesBatch) -> dict[str, Tensor]:
        device, columns = self.context.device, len(self.log_weights) + 1
        # NO_GROUP is -1, so its clips fall into the last column.
        members = one_hot(self.groups_of(batch) % columns, columns).float()
        sums, weights = [], []
        for term in terms.values():
            frame_weights = term.weights.float().expand_as(term.values)
            sums.append(term.scale * (term.values * frame_weights).sum(dim=1) @ members)
            weights.append(frame_weights.sum(dim=1) @ members)
        totals = device.total(torch.stack(weights))
        parts = torch.stack(sums) / totals.clamp(min=1e-6)

        # If a group has no label for a term in this batch, it gets the other groups' mean loss.
        is_seen, seen = totals[:, :-1] > 0, device.total(parts)[:, :-1]
        mean_loss = seen.sum(dim=1, keepdim=True) / is_seen.sum(dim=1, keepdim=True).clamp(min=1)
        losses = seen.where(is_seen, mean_loss).sum(dim=0)
        self.log_weights.copy_((self.log_weights + self._step_size * losses).log_softmax(dim=0))

        known = self.log_weights.exp() * (1 - self._unknown_share)
        shares = torch.cat([known, known.new_tensor([self._unknown_share])])
        return dict(zip(terms, parts @ shares, strict=True))
