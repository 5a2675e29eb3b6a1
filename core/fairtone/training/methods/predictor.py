"""The attribute predictor, which serves as the adversary and as the probe."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from fairtone.training.methods.attributes import Attribute


class Predictor(nn.Module):
    """Linear embeddings of the features and the notes, then two layers. It sees one frame."""

    def __init__(
        self, attributes: Sequence[Attribute], feature_size: int, condition_size: int, units: int
    ) -> None:
        super().__init__()
        self._class_counts = [len(attribute.classes) for attribute in attributes]
        self.features = nn.Linear(feature_size, units)
        self.condition = nn.Linear(condition_size, units) if condition_size else None
        self._widths = [count if count > 2 else 1 for count in self._class_counts]
        self.layers = nn.Sequential(
            nn.ReLU(),
            nn.Linear(units * (2 if condition_size else 1), units),
            nn.ReLU(),
            nn.Linear(units, sum(self._widths)),
        )

    def forward(self, features: Tensor, condition: Tensor | None = None) -> tuple[Tensor, ...]:
        """Return each attribute's outputs: a number, one logit for two classes, or one a class."""
        embedded = self.features(features)
        if self.condition is not None:
            embedded = torch.cat([embedded, self.condition(condition)], dim=-1)
        return self.layers(embedded).split(self._widths, dim=-1)

    def losses(self, outputs: Sequence[Tensor], values: Tensor) -> Tensor:
        """Return (..., attributes). Where a value is NaN, the caller must give it no weight."""
        losses = []
        for output, value, count in zip(
            outputs, values.nan_to_num().unbind(-1), self._class_counts, strict=True
        ):
            target = value.expand(output.shape[:-1])
            if count > 2:
                chosen = output.log_softmax(dim=-1).take_along_dim(target.long()[..., None], -1)
                losses.append(-chosen[..., 0])
            elif count:
                logit = output[..., 0]
                losses.append(binary_cross_entropy_with_logits(logit, target, reduction="none"))
            else:
                losses.append((output[..., 0] - target).square())
        return torch.stack(losses, dim=-1)
