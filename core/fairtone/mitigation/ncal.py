"""Note-conditioned adversarial learning (NCAL), for any kind of label.

The adversary is given the labels, so the encoder may keep whatever the labels already reveal.
"""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from fairtone.errors import InputError
from fairtone.mitigation.adversarial import Adversarial, call_frozen
from fairtone.mitigation.batch import Batch


class Ncal1(Adversarial):
    """Variant 1: the adversary is given the true labels. A negative class number is no label."""

    is_conditioned = True

    def __init__(self, groups: int | Sequence[int], *, classes: int = 256, **options: Any) -> None:
        super().__init__(groups, **options)
        self._classes = classes

    def _condition(self, batch: Batch, features: Tensor) -> Tensor:
        if (labels := batch.labels) is None:
            raise InputError("'ncal1' needs the true labels. Call it with labels=...")
        if labels.is_floating_point():
            is_scalar = labels.ndim == 1 or (
                features.ndim == 3 and labels.shape == features.shape[:2]
            )
            return _checked("labels", labels[..., None] if is_scalar else labels, features)
        if (labels >= self._classes).any():
            raise InputError(
                f"'labels' has the class {int(labels.max())}. Create the method with "
                "classes=N, where N is the number of classes."
            )
        one_hot = labels[..., None] == torch.arange(self._classes, device=labels.device)
        return _checked("labels", one_hot, features)


class Ncal2(Adversarial):
    """Variant 2: the adversary is given the head's logits.

    Its gradient reaches the encoder through the head too, but must not update the head. So the
    logits are computed again with the head frozen. Without the head they are taken as constants.
    """

    is_conditioned = True

    def _condition(self, batch: Batch, features: Tensor) -> Tensor:
        if batch.head is not None:
            dtype = next(batch.head.parameters(), features).dtype
            return _checked("head", call_frozen(batch.head, features.to(dtype)), features)
        if batch.logits is None:
            raise InputError(
                "'ncal2' needs the module that makes the logits. Call it with head=..."
            )
        return _checked("logits", batch.logits.detach(), features)


def _checked(name: str, vectors: Tensor, features: Tensor) -> Tensor:
    if vectors.shape[:-1] not in (features.shape[:1], features.shape[:-1]):
        raise InputError(
            f"'{name}' gives the shape {tuple(vectors.shape[:-1])}, and 'features' has "
            f"{tuple(features.shape)}. Give one for each example, or for each frame."
        )
    return vectors
