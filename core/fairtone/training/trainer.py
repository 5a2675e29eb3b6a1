"""The interface between the training loop and a kind of model."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn

from fairtone.corpus.cache import CachedCorpus
from fairtone.mitigation.augmentation import Augmentation
from fairtone.training.device import Device
from fairtone.training.recipe import Recipe

RecipeT = TypeVar("RecipeT", bound=Recipe)


@dataclass(frozen=True)
class Splits:
    """The train and valid splits of each corpus, by the corpus's position in the recipe.

    A trainer first sees a test split in `Trainer.evaluate`, when its weights are final.
    """

    train: dict[int, CachedCorpus]
    valid: dict[int, CachedCorpus]

    @property
    def parts(self) -> list[CachedCorpus]:
        return [*self.train.values(), *self.valid.values()]


class Trainer(ABC, Generic[RecipeT]):
    """A model with its batches, losses and scores.

    A checkpoint holds ``model``, ``optimizers``, ``schedulers`` and ``extra_state``, so nothing
    else may change during training. Torch is seeded before it is built, and before each step.
    """

    model: nn.Module
    """A module that holds every trained weight, on the device."""
    step_count: int
    lead_score: str
    """The key of `validate` by which the best model is kept. Higher is better."""

    def __init__(self, recipe: RecipeT, data: Splits, device: Device) -> None:
        self.recipe, self.data, self.device = recipe, data, device
        self.optimizers: dict[str, torch.optim.Optimizer] = {}
        self.schedulers: dict[str, torch.optim.lr_scheduler.LRScheduler] = {}
        """The trainer steps its schedulers itself."""
        self.extra_state: dict[str, Any] = {}
        """Tensors, numbers and text, in lists and dicts. Tensors are restored to the CPU."""
        self.augmentation: Augmentation | None = None
        self.remarks: list[str] = []
        """What a reader of the run's scores must know."""

    @abstractmethod
    def load_batch(self, step: int, batch_indices: range) -> Any:
        """Return these examples of a step's batch, as a named tuple with ``lengths`` in samples.

        It is called ahead of time in another thread, though never past a validation. So it must
        use only NumPy, and take its random numbers from `example_rng` or `epoch_indices`.
        """

    @abstractmethod
    def step(self, batch: Any, step: int) -> dict[str, Tensor]:
        """Train on a batch whose arrays are now tensors, and return its `Device.mean` losses."""

    @abstractmethod
    def validate(self, step: int) -> dict[str, float]:
        """Return the scores on the valid splits by name, or an empty dict if there are none."""

    @abstractmethod
    def evaluate(self, clips: CachedCorpus) -> dict[str, pd.DataFrame]:
        """Return tables whose ``audio`` column names these clips.

        ``results`` has a row for each clip that was scored. The loop adds their attributes.
        """

    @abstractmethod
    def save(self, folder: Path) -> None:
        """Write the final model's weights, and a config that names its ``task``."""

    def measure(self) -> dict[str, Any]:
        """Return further facts about the final model, for the run's record.

        Like `evaluate` and `save` it runs in the main process alone, so no `Device.total` here.
        """
        return {}


def example_rng(seed: int, step: int, batch_index: int) -> np.random.Generator:
    """Return the random generator of one example, which is the same in any process."""
    return np.random.default_rng([seed, step, batch_index])


def epoch_indices(
    count: int, recipe: Recipe, step: int, batch_indices: Sequence[int]
) -> np.ndarray:
    """Return the data set indices of these examples of a batch. Each epoch is a new shuffle."""
    epochs, places = np.divmod((step - 1) * recipe.batch_size + np.array(batch_indices), count)
    orders = {e: np.random.default_rng([recipe.seed, e]).permutation(count) for e in set(epochs)}
    return np.array([orders[epoch][place] for epoch, place in zip(epochs, places, strict=True)])
