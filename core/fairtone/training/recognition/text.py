"""Speech recognition with CTC over characters."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any, cast

import numpy as np
import pandas as pd
import torch
from torch import Tensor
from torch.nn import functional

from fairtone.models.hub import Checkpoint
from fairtone.models.recognition.config import ModelConfig
from fairtone.models.recognition.recogniser import Recogniser
from fairtone.tasks.error_rates import CER
from fairtone.tasks.spelling import normalise
from fairtone.training.recognition.recipe import TextRecipe
from fairtone.training.recognition.task import RecognitionTrainer

if TYPE_CHECKING:
    from fairtone.models.recognition.ctc import CtcNetwork


class TextTrainer(RecognitionTrainer[TextRecipe]):
    lead_score = "1 - CER"

    def _config(self, rows: pd.DataFrame, start: Recogniser | None) -> ModelConfig:
        recipe, symbols = self.recipe, sorted(set("".join(map(normalise, rows["text"]))))
        if start and start.config.architecture:
            return replace(start.config, symbols=sorted({*symbols, *start.config.symbols}))
        frontend = recipe.frontend
        return ModelConfig(recipe.task, frontend.name, frontend.options, recipe.preset, symbols)

    def _read_start(self) -> Recogniser | None:
        if not self.recipe.starts_from_hub:
            return super()._read_start()
        from fairtone.models.recognition.ctc import read_checkpoint

        return Recogniser(*read_checkpoint(Checkpoint(str(self.recipe.init))))

    def _prepare(self) -> None:
        if self.config.architecture:
            cast("CtcNetwork", self._network).freeze(self.recipe.frozen_layers)

    def _encode(self, rows: pd.DataFrame) -> list[np.ndarray]:
        codes = {symbol: code for code, symbol in enumerate(self.config.symbols, 1)}
        return [np.array([codes[c] for c in normalise(text)], np.int64) for text in rows["text"]]

    def _losses(self, logits: Tensor, steps: Tensor, batch: Any) -> Tensor:
        # Torch has no CTC loss for Apple's GPUs.
        where = "cpu" if logits.device.type == "mps" else logits.device
        losses = functional.ctc_loss(
            logits.log_softmax(2).transpose(0, 1).to(where),
            batch.targets.to(where),
            steps.to(where),
            batch.target_lengths.to(where),
            reduction="none",
            # A clip that is too short for its text teaches nothing, and must not stop the run.
            zero_infinity=True,
        )
        return losses.to(logits.device) / batch.target_lengths.clamp(min=1)

    def _true_labels(self, logits: Tensor, steps: Tensor, batch: Any) -> Tensor:
        """Align the transcript softly. CTC's gradient is the softmax less that alignment."""
        logits = logits.detach().requires_grad_()
        loss = self._losses(logits, steps, batch) @ batch.target_lengths.clamp(min=1).float()
        return logits.detach().softmax(2) - torch.autograd.grad(loss, logits)[0]

    def _lead(self, scores: dict[str, float]) -> float:
        return 1 - scores[CER]
