"""What training a speech recogniser and training a classifier share."""

import math
from abc import abstractmethod
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from fairtone.auditing.loop import score_clips
from fairtone.corpus.cache import CachedCorpus
from fairtone.grid import SAMPLE_RATE_HZ
from fairtone.models.folders import find_model
from fairtone.models.networks import RecogniserModel
from fairtone.models.recognition.config import ModelConfig
from fairtone.models.recognition.network import RecognitionNetwork
from fairtone.models.recognition.recogniser import Recogniser, load_recogniser, padded
from fairtone.tasks.base import TEXT, column_or_blank
from fairtone.tasks.registry import TASKS
from fairtone.tasks.text import is_tonal
from fairtone.training.device import Device
from fairtone.training.recognition.recipe import RecognitionRecipe
from fairtone.training.scoring import labelled_examples
from fairtone.training.trainer import Splits, Trainer, epoch_indices, example_rng

_MAX_GRADIENT_NORM = 3.0
_WARM_UP_SHARE = 0.15

RecipeT = TypeVar("RecipeT", bound=RecognitionRecipe)


class RecognitionBatch(NamedTuple):
    audio: np.ndarray
    lengths: np.ndarray
    targets: np.ndarray
    target_lengths: np.ndarray


class RecognitionTrainer(Trainer[RecipeT]):
    def __init__(self, recipe: RecipeT, data: Splits, device: Device) -> None:
        super().__init__(recipe, data, device)
        self._parts = list(data.train.values())
        rows = pd.concat([part.rows for part in self._parts], keys=range(len(self._parts)))
        self._task = TASKS[recipe.task]
        self._rows = rows[
            column_or_blank(rows, self._task.label_columns[0]).fillna("") != ""
        ].fillna("")
        """The labelled train clips, by their part and their place in it."""
        self._places = self._rows.index.tolist()
        self.config = self._config(self._rows)
        self.model = self._network = RecognitionNetwork(self.config, recipe.dropout)
        if recipe.init is not None:
            self._start_from(load_recogniser(find_model(recipe.init, recipe.task)))
        self._network.to(device.torch)
        self._start_hz = self._network.frontend.center_hz
        self.recogniser = Recogniser(self.config, self._network)
        self._targets = self._encode(self._rows)
        self.step_count = recipe.step_count(len(self._rows) / recipe.batch_size)
        self._add_optimizer()

    @abstractmethod
    def _config(self, rows: pd.DataFrame) -> ModelConfig: ...

    @abstractmethod
    def _encode(self, rows: pd.DataFrame) -> list[np.ndarray]:
        """Return each row's target as integers."""

    @abstractmethod
    def _losses(self, logits: Tensor, steps: Tensor, batch: Any) -> Tensor:
        """Return each clip's loss."""

    @abstractmethod
    def _lead(self, scores: dict[str, float]) -> float:
        """Return the score to keep the best model by. Higher is better."""

    def load_batch(self, step: int, batch_indices: range) -> RecognitionBatch:
        numbers = epoch_indices(len(self._places), self.recipe, step, batch_indices)
        clips = []
        for number, batch_index in zip(numbers, batch_indices, strict=True):
            part, place = self._places[number]
            samples = self._parts[part].examples[place].samples
            size = round((self.config.excerpt_s or 0) * SAMPLE_RATE_HZ)
            if 0 < size < len(samples):
                start = example_rng(self.recipe.seed, step, batch_index).integers(
                    len(samples) - size + 1
                )
                samples = samples[start : start + size]
            clips.append(samples)
        return RecognitionBatch(
            *padded(clips), *padded([self._targets[number] for number in numbers])
        )

    def step(self, batch: Any, step: int) -> dict[str, Tensor]:
        with self.device.autocast():
            logits, steps = self._network(batch.audio, batch.lengths)
        losses = self._losses(logits, steps, batch)
        loss = self.device.mean(losses, torch.ones_like(losses))
        self.device.update(loss, self.optimizers.values(), _MAX_GRADIENT_NORM)
        self.schedulers["model"].step()
        return {"loss": loss}

    def validate(self, step: int) -> dict[str, float]:
        parts = [
            self._task.overall_scores(self._results(part)) for part in self.data.valid.values()
        ]
        if not parts:
            return {}
        lead = float(np.mean([self._lead(scores) for scores in parts]))
        return pd.DataFrame(parts).mean().to_dict() | {self.lead_score: lead}

    def evaluate(self, clips: CachedCorpus) -> dict[str, pd.DataFrame]:
        return {"results": self._results(clips)}

    def save(self, folder: Path) -> None:
        self.recogniser.save(folder)

    def measure(self) -> dict[str, Any]:
        parts = self._network.named_children()
        return {
            "parameters": {
                name: sum(p.numel() for p in part.parameters()) for name, part in parts
            },
            "start_center_hz": self._start_hz.round(2).tolist(),
            "end_center_hz": self._network.frontend.center_hz.round(2).tolist(),
            "tonal_share": round(float(is_tonal(self._rows).mean()), 4),
        }

    def _results(self, clips: CachedCorpus) -> pd.DataFrame:
        labelled = labelled_examples(self._task, clips.rows, clips.examples)
        scored = score_clips(RecogniserModel(self.recogniser), labelled)
        return scored.scores.assign(audio=list(scored.estimates))

    def _start_from(self, start: Recogniser) -> None:
        """Take another model's weights, and its outputs for the symbols that both have."""
        network = self._network
        network.frontend.load_state_dict(start.network.frontend.state_dict())
        network.backend.load_state_dict(start.network.backend.state_dict())
        blank = [""] * (self.config.task == TEXT)
        theirs = {symbol: row for row, symbol in enumerate(blank + start.config.symbols)}
        ours = {s: row for row, s in enumerate(blank + self.config.symbols) if s in theirs}
        for new, old in zip(
            network.head.parameters(), start.network.head.parameters(), strict=True
        ):
            target, source = (
                p.data.unflatten(0, (network.outputs_per_step, -1)) for p in (new, old)
            )
            target[:, list(ours.values())] = source[:, [theirs[symbol] for symbol in ours]]

    def _add_optimizer(self) -> None:
        recipe, network = self.recipe, self._network
        groups: list[dict[str, Any]] = [
            {"params": [*network.backend.parameters(), *network.head.parameters()]}
        ]
        for name, parameter in network.frontend.named_parameters():
            # Adam's steps ignore units: left in Hz, SincNet's filters would all but stand still.
            unit = SAMPLE_RATE_HZ / math.tau if name.endswith("_hz") else 1
            rate = recipe.frontend_learning_rate * unit
            # Decay would drag every filter towards 0 Hz, and pass for a learned allocation.
            groups.append({"params": [parameter], "lr": rate, "weight_decay": 0})
        optimizer = torch.optim.AdamW(
            groups,
            recipe.learning_rate,
            (0.9, recipe.adam_beta2),
            weight_decay=recipe.weight_decay,
            fused=True,
        )
        self.optimizers["model"] = optimizer
        self.schedulers["model"] = torch.optim.lr_scheduler.LambdaLR(
            optimizer, lambda done: self._rate_share(done)
        )

    def _rate_share(self, done: int) -> float:
        if self.recipe.schedule == "constant":
            return 1
        share = (done + 0.5) / self.step_count
        return max(0, min(share / _WARM_UP_SHARE, (1 - share) / (1 - _WARM_UP_SHARE)))
