"""Classification of music, scenes or anything else that has a label."""

from typing import Any

import numpy as np
import pandas as pd
from torch import Tensor
from torch.nn import functional

from fairtone.io.tables import column_key, merge_spellings
from fairtone.models.recognition.config import ModelConfig
from fairtone.models.recognition.recogniser import Recogniser
from fairtone.tasks.base import column_or_blank
from fairtone.tasks.classes import KEEP, MACRO_F1
from fairtone.training.recognition.recipe import ClassesRecipe
from fairtone.training.recognition.task import RecognitionTrainer


class ClassesTrainer(RecognitionTrainer[ClassesRecipe]):
    lead_score = MACRO_F1

    def _config(self, rows: pd.DataFrame, start: Recogniser | None) -> ModelConfig:
        recipe, labels = self.recipe, self._classes(rows)
        within = recipe.within and column_key(recipe.within)
        contexts = labels.groupby(column_or_blank(rows, within).to_numpy())
        return ModelConfig(
            recipe.task,
            recipe.frontend.name,
            recipe.frontend.options,
            recipe.preset,
            symbols=sorted(set(labels)),
            excerpt_s=recipe.excerpt_s,
            within=within,
            classes_within={name: sorted(set(held)) for name, held in contexts if name},
        )

    def _encode(self, rows: pd.DataFrame) -> list[np.ndarray]:
        """A target is the class, then a flag for each class that the clip could have had."""
        codes = {symbol: code for code, symbol in enumerate(self.config.symbols)}
        contexts = column_or_blank(rows, self.config.within)
        allowed = {name: self.recogniser.allowed_classes(name) for name in set(contexts)}
        return [
            np.array([codes[label], *allowed[context]], np.int64)
            for label, context in zip(self._classes(rows), contexts, strict=True)
        ]

    def _classes(self, rows: pd.DataFrame) -> pd.Series:
        return merge_spellings(rows["label"], keep_case=self.recipe.class_case == KEEP)

    def _losses(self, logits: Tensor, steps: Tensor, batch: Any) -> Tensor:
        allowed = logits[:, 0].masked_fill(batch.targets[:, 1:] == 0, -np.inf)
        return functional.cross_entropy(allowed, batch.targets[:, 0], reduction="none")

    def _true_labels(self, logits: Tensor, steps: Tensor, batch: Any) -> Tensor:
        return functional.one_hot(batch.targets[:, :1], logits.shape[-1]).float()

    def _lead(self, scores: dict[str, float]) -> float:
        return scores[MACRO_F1]
