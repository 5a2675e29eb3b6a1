"""The attribute predictor, which serves as the adversary and as the probe."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from fairtone.errors import InputError

# The ridge is this share of the mean variance. It bounds the gain of directions in which the
# features hardly vary.
_RIDGE_SHARE = 1e-4


class Predictor(nn.Module):
    """Predicts attributes from one frame: linear embeddings of its inputs, then two layers.

    ``class_counts`` has each attribute's number of classes, or 0 if it is a number. A size of None
    is set by `fit_sizes`, and a ``condition_size`` of 0 means that there is no condition.

    With ``whitens``, it takes (frames, size) and normalises over those frames. An encoder then
    gains nothing by shrinking a cue, and no ReLU unit can die while there is no cue to find.
    """

    def __init__(
        self,
        class_counts: Sequence[int],
        feature_size: int | None,
        condition_size: int | None,
        units: int,
        *,
        whitens: bool = False,
    ) -> None:
        super().__init__()
        self.whitens = whitens
        activation = _StandardisedReLU if whitens else nn.ReLU
        self._class_counts = class_counts
        self.features = _embedding(feature_size, units)
        self.condition = None if condition_size == 0 else _embedding(condition_size, units)
        self._widths = [count if count > 2 else 1 for count in self._class_counts]
        self.layers = nn.Sequential(
            activation(),
            nn.Linear(units * (1 if condition_size == 0 else 2), units),
            activation(),
            nn.Linear(units, sum(self._widths)),
        )

    def fit_sizes(self, features: Tensor, condition: Tensor | None = None) -> None:
        """Take the sizes of the first inputs, and refuse later ones of other sizes."""
        for name, layer, values in (
            ("features", self.features, features),
            ("labels or logits", self.condition, condition),
        ):
            if layer is None or values is None:
                continue
            if isinstance(layer, nn.LazyLinear):
                # Weights that are made in inference mode could never be trained.
                with torch.inference_mode(False), torch.no_grad():
                    layer(values)
            if values.shape[-1] != layer.weight.shape[1]:
                raise InputError(
                    f"The {name} have the size {values.shape[-1]} in their last axis, and the "
                    f"adversary takes {layer.weight.shape[1]}. Frames go in the middle axis."
                )

    def forward(self, features: Tensor, condition: Tensor | None = None) -> tuple[Tensor, ...]:
        """Return each attribute's output: a number, one logit if binary, or one per class."""
        embedded = self.features(_whitened(features) if self.whitens else features)
        if self.condition is not None:
            embedded = torch.cat([embedded, self.condition(condition)], dim=-1)
        return self.layers(embedded).split(self._widths, dim=-1)

    def losses(self, outputs: Sequence[Tensor], values: Tensor) -> Tensor:
        """Return the losses, (..., attributes). The caller must mask those whose value is NaN."""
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


def _embedding(size: int | None, units: int) -> nn.Linear:
    return nn.LazyLinear(units) if size is None else nn.Linear(size, units)


class _StandardisedReLU(nn.Module):
    def forward(self, values: Tensor) -> Tensor:
        centred = values - values.mean(dim=0)
        variance = centred.square().sum(dim=0) / max(len(values), 1)
        return (centred * (variance + 1e-5).rsqrt()).relu()


def _whitened(features: Tensor) -> Tensor:
    centred = features - features.mean(dim=0)
    covariance = centred.T @ centred / max(len(features), 1)
    ridge = _RIDGE_SHARE * covariance.diag().mean() + 1e-12
    identity = torch.eye(len(covariance), device=features.device)
    # torch.linalg.cholesky would raise on NaN, and hide the message for a run that has diverged.
    root, _ = torch.linalg.cholesky_ex(covariance + ridge * identity)
    return torch.linalg.solve_triangular(root.T, centred, upper=True, left=False)
