"""A recipe's method, built from `fairtone.mitigation` for one set of train clips."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from fairtone.corpus.cache import CachedCorpus
from fairtone.mitigation.adversarial import Adversarial
from fairtone.mitigation.augmentation import Augmentation, group_medians
from fairtone.mitigation.catalogue import METHOD_CLASSES
from fairtone.mitigation.erm import Method
from fairtone.mitigation.sampling import balanced
from fairtone.models.heads import NO_GROUP, Heads
from fairtone.training.device import Device
from fairtone.training.methods import AUGMENTATION, METHODS, UNMITIGATED
from fairtone.training.methods.attributes import (
    fit_attributes,
    fit_groups,
    joined,
    read_all,
)
from fairtone.training.methods.settings import MethodSettings
from fairtone.training.scoring import audio_of


class Remedy:
    """``rows`` has a manifest row for each train clip, and batches name clips by their row."""

    def __init__(self, settings: MethodSettings, rows: pd.DataFrame, device: Device) -> None:
        self._settings, self._entry, self._device = settings, METHODS[settings.name], device
        self._rows = rows
        self.groups = fit_groups(rows, settings.by) if settings.needs_groups else None
        self.clip_groups = self.groups.read(rows) if self.groups else np.full(len(rows), NO_GROUP)
        # An excerpt of no clip has the number -1, so it gets this last entry.
        by_clip = np.append(self.clip_groups, NO_GROUP)
        if self._entry.has_adversary:
            values = read_all(fit_attributes(rows, settings.by), rows)
            by_clip = np.vstack([values, values[0] * np.nan]).astype(np.float32)
        self._by_clip = torch.tensor(by_clip, device=device.torch)

    def groups_of(self, clips: Tensor) -> Tensor:
        """Return what the method's loss takes as these clips' groups."""
        return self._by_clip[clips]

    def heads_of(self, clips: Tensor) -> Tensor | None:
        return self._by_clip[clips] if self._entry.heads else None

    def loss(self, feature_size: int, condition_size: int, max_gradient_norm: float) -> Method:
        settings, options = self._settings, dict[str, Any]()
        groups: Any = len(self.groups.combinations) if self.groups else 1
        if self._entry.loss != UNMITIGATED:
            options["strength"] = settings.strength
        if self._entry.has_adversary:
            groups = [len(part.classes) for part in fit_attributes(self._rows, settings.by)]
            options |= {
                "learning_rate": settings.adversary_rate,
                "optimizer": settings.adversary_optimizer,
                "units": settings.adversary_units,
                "whitens": bool(settings.adversary_whitens),
                "max_gradient_norm": max_gradient_norm,
                "feature_size": feature_size,
                "condition_size": condition_size,
            }
        method = METHOD_CLASSES[self._entry.loss](groups, **options)
        method.processes = self._device
        return method

    def sampling_weights(self, weights: np.ndarray) -> np.ndarray:
        return balanced(weights, self.clip_groups) if self._entry.balances else weights

    @property
    def heads(self) -> Heads:
        if not (self._entry.heads and self.groups):
            return Heads()
        names = tuple(Heads.group_name(list(cells.values())) for cells in self.groups.cells)
        columns = tuple(part.name for part in self.groups.attributes)
        return Heads(names, columns if self._entry.heads == "own" else ())

    def with_head_choices(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Put in each row the attributes by which a calibrated model picks its head."""
        if not (self.groups and (columns := self.heads.by)):
            return rows
        cells = [*self.groups.cells, {}]
        own = [cells[group] for group in self.groups.read(rows)]
        return rows.assign(**{name: [one.get(name, "") for one in own] for name in columns})

    def augmentation(self, parts: Sequence[CachedCorpus]) -> Augmentation | None:
        """Measure the groups of the train and valid splits in ``parts``, and span them."""
        settings = self._settings
        if settings.name != AUGMENTATION:
            return None
        assert settings.properties and settings.strength is not None
        rows = joined(part.rows for part in parts)
        places = [(part.examples, row) for part in parts for row in range(len(part.examples))]
        groups = fit_groups(rows, settings.by)
        medians = group_medians(
            lambda number: audio_of(places[number][0][places[number][1]]),
            groups.read(rows),
            (rows["split"] == "train").to_numpy(),
        )
        return Augmentation.spanning(*medians, settings.properties, settings.strength)


def own_optimizers(method: Method) -> dict[str, torch.optim.Optimizer]:
    """Checkpoints of format 1 may hold an adversary's optimiser under this name alone."""
    return {"adversary": method.optimizer} if isinstance(method, Adversarial) else {}
