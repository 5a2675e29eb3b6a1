"""Adversarial learning, by Algorithm 1 of Gu, Zeng and Wang (2023)."""

import numpy as np
import torch
from torch import Tensor

from fairtone.models.transcription.networks.base import Encoded
from fairtone.training.methods.attributes import fit_attributes, read_all
from fairtone.training.methods.erm import Method, MethodContext
from fairtone.training.methods.predictor import Predictor
from fairtone.training.notes.batches import NotesBatch
from fairtone.training.notes.optimization import make_optimizer

# With this weight decay and no momentum, the adversary soon forgets features that the encoder has
# stopped using.
_WEIGHT_DECAY = 1.0


class Adversarial(Method):
    is_conditioned = False
    _values_by_clip: Tensor

    def __init__(self, context: MethodContext) -> None:
        super().__init__(context)
        settings, network = context.settings, context.network
        assert settings.adversary_units and settings.adversary_optimizer
        assert settings.adversary_rate and settings.strength is not None
        self._strength = settings.strength
        attributes = fit_attributes(context.rows, settings.by)
        # NO_CLIP is -1, so it indexes this last row of NaN.
        values = np.vstack([read_all(attributes, context.rows), [np.nan] * len(attributes)])
        self.register_buffer("_values_by_clip", torch.tensor(values).float(), persistent=False)
        condition_size = network.condition_size * self.is_conditioned
        self.adversary = Predictor(
            attributes,
            network.feature_size,
            condition_size,
            settings.adversary_units,
            whitens=bool(settings.adversary_whitens),
        ).to(context.device.torch)
        self.optimizers["adversary"] = make_optimizer(
            settings.adversary_optimizer,
            self.adversary.parameters(),
            settings.adversary_rate,
            _WEIGHT_DECAY,
            momentum=0,
        )

    def condition(self, encoded: Encoded, batch: NotesBatch) -> Tensor | None:
        """Return the adversary's input besides the features, or None if it has none."""
        return None

    def penalty(self, encoded: Encoded, batch: NotesBatch) -> tuple[Tensor, dict[str, Tensor]]:
        """Update the adversary on detached features, and return its loss for the encoder.

        The encoder minimises the note loss minus λ times the adversary's loss.
        """
        features, condition = encoded.features, self.condition(encoded, batch)
        detached = None if condition is None else condition.detach()
        self.context.device.update(
            self._loss(features.detach(), detached, batch),
            self.optimizers.values(),
            self.context.max_gradient_norm,
        )
        loss = self._loss(features, condition, batch)
        return -self._strength * loss, {"adversary": loss}

    def _loss(self, features: Tensor, condition: Tensor | None, batch: NotesBatch) -> Tensor:
        values = self._values_by_clip[batch.clips][:, None]
        weights = batch.is_recorded[..., None] & ~values.isnan()
        if self.adversary.whitens:
            # Unused frames must stay out of the whitening statistics, or they would get a
            # gradient.
            used = weights.any(dim=-1)
            values, weights = values.expand_as(weights)[used], weights[used]
            features, condition = features[used], None if condition is None else condition[used]
        losses = self.adversary.losses(self.adversary(features, condition), values)
        pairs = zip(losses.unbind(-1), weights.unbind(-1), strict=True)
        return torch.stack([self.context.device.mean(*pair) for pair in pairs]).sum()
