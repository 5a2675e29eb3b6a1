"""What training a speech recogniser and training a classifier share."""

import math
from abc import abstractmethod
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn

from fairtone.auditing.loop import score_clips
from fairtone.corpus.cache import CachedCorpus
from fairtone.grid import SAMPLE_RATE_HZ
from fairtone.models.folders import find_model
from fairtone.models.networks import RecogniserModel
from fairtone.models.recognition.config import ModelConfig
from fairtone.models.recognition.network import CrnnNetwork, length_mask
from fairtone.models.recognition.recogniser import (
    Recogniser,
    build_network,
    load_recogniser,
    padded,
)
from fairtone.tasks.base import TEXT, column_or_blank
from fairtone.tasks.text import is_tonal
from fairtone.training.device import Device
from fairtone.training.recognition.recipe import RecognitionRecipe
from fairtone.training.scoring import labelled_examples
from fairtone.training.trainer import Remedy, Splits, Trainer, epoch_indices, example_rng

_MAX_GRADIENT_NORM = 3.0
_WARM_UP_SHARE = 0.15

RecipeT = TypeVar("RecipeT", bound=RecognitionRecipe)


class RecognitionBatch(NamedTuple):
    audio: np.ndarray
    lengths: np.ndarray
    targets: np.ndarray
    target_lengths: np.ndarray
    clips: np.ndarray


class RecognitionTrainer(Trainer[RecipeT]):
    def __init__(self, recipe: RecipeT, data: Splits, device: Device) -> None:
        super().__init__(recipe, data, device)
        self._parts = list(data.train.values())
        rows = pd.concat([part.rows for part in self._parts], keys=range(len(self._parts)))
        self._task = recipe.scoring_task()
        self._rows = rows[
            column_or_blank(rows, self._task.label_columns[0]).fillna("") != ""
        ].fillna("")
        """The labelled train clips, by their part and their place in it."""
        self._places = self._rows.index.tolist()
        self.remedy = Remedy(recipe.method, self._rows, device)
        start = self._read_start()
        self.config = replace(self._config(self._rows, start), heads=self.remedy.heads)
        self._network = network = build_network(self.config, recipe.dropout)
        if start:
            self._start_from(start)
        self._prepare()
        sizes = network.head.in_features, network.head.out_features
        self.method = self.remedy.loss(*sizes, _MAX_GRADIENT_NORM).to(device.torch)
        self.augmentation = self.remedy.augmentation(data.parts)
        self._weights = self.remedy.sampling_weights(np.ones(len(self._rows)))
        # A checkpoint of format 1 may hold the network alone, with no prefix to its names.
        parts = {"network": network, "method": self.method}
        self.model = nn.ModuleDict(parts) if self.method.state_dict() else network
        self.model.to(device.torch)
        self._start_hz = self._center_hz()
        self.recogniser = Recogniser(self.config, network)
        self._targets = self._encode(self._rows)
        self.step_count = recipe.step_count(len(self._rows) / recipe.batch_size)
        self._add_optimizer()

    @abstractmethod
    def _config(self, rows: pd.DataFrame, start: Recogniser | None) -> ModelConfig: ...

    @abstractmethod
    def _encode(self, rows: pd.DataFrame) -> list[np.ndarray]:
        """Return each row's target as integers."""

    @abstractmethod
    def _losses(self, logits: Tensor, steps: Tensor, batch: Any) -> Tensor:
        """Return each clip's loss."""

    @abstractmethod
    def _true_labels(self, logits: Tensor, steps: Tensor, batch: Any) -> Tensor:
        """Return each output's probability under the reference, in the shape of ``logits``."""

    @abstractmethod
    def _lead(self, scores: dict[str, float]) -> float:
        """Return the score to keep the best model by. Higher is better."""

    def load_batch(self, step: int, batch_indices: range) -> RecognitionBatch:
        numbers = self._draw(step, batch_indices)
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
            *padded(clips), *padded([self._targets[number] for number in numbers]), numbers
        )

    def step(self, batch: Any, step: int) -> dict[str, Tensor]:
        network, remedy, audio = self._network, self.remedy, batch.audio
        if self.augmentation:
            audio = self.augmentation(audio, batch.lengths)
        with self.device.autocast():
            features, feature_steps = network.encode(audio, batch.lengths)
        features, labels = features.float(), None
        logits, steps = network.logits(features, feature_steps, remedy.heads_of(batch.clips))
        if self.recipe.method.name == "ncal1":
            labels = self._true_labels(logits, steps, batch).reshape(*features.shape[:2], -1)
        loss = self.method(
            self._losses(logits, steps, batch),
            remedy.groups_of(batch.clips),
            features,
            labels=labels,
            head=network.head,
            mask=length_mask(feature_steps, features.shape[1]),
        )
        self.device.update(loss, self.optimizers.values(), _MAX_GRADIENT_NORM)
        self.schedulers["model"].step()
        return self.method.parts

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
            "start_center_hz": self._start_hz,
            "end_center_hz": self._center_hz(),
            "tonal_share": round(float(is_tonal(self._rows).mean()), 4),
        }

    def _results(self, clips: CachedCorpus) -> pd.DataFrame:
        labelled = labelled_examples(
            self._task, self.remedy.with_head_choices(clips.rows), clips.examples
        )
        scored = score_clips(RecogniserModel(self.recogniser), labelled)
        return scored.scores.assign(audio=list(scored.estimates))

    def _draw(self, step: int, batch_indices: range) -> np.ndarray:
        """Go through the clips epoch by epoch, unless some are to be drawn more often."""
        count, weights = len(self._places), self._weights
        if weights.min() == weights.max():
            return epoch_indices(count, self.recipe, step, batch_indices)
        rng = np.random.default_rng([self.recipe.seed, step])
        return rng.choice(count, self.recipe.batch_size, p=weights / weights.sum())[batch_indices]

    def _center_hz(self) -> list[float]:
        if not isinstance(self._network, CrnnNetwork):
            return []
        return self._network.frontend.center_hz.round(2).tolist()

    def _read_start(self) -> Recogniser | None:
        init = self.recipe.init
        return load_recogniser(find_model(init, self.recipe.task)) if init else None

    def _prepare(self) -> None:
        """Freeze whatever is not to be trained."""

    def _start_from(self, start: Recogniser) -> None:
        """Take another model's weights, and its outputs for the symbols that both have."""
        network = self._network
        for name, part in start.network.named_children():
            if name != "head":
                network.get_submodule(name).load_state_dict(part.state_dict())
        if start.config.heads.groups != self.config.heads.groups:
            start.network.head.regroup(network.head.groups)
        blank = [""] * (self.config.task == TEXT)
        theirs = {symbol: row for row, symbol in enumerate(blank + start.config.symbols)}
        ours = {s: row for row, s in enumerate(blank + self.config.symbols) if s in theirs}
        for new, old in zip(
            network.head.parameters(), start.network.head.parameters(), strict=True
        ):
            target, source = (
                p.data.unflatten(0, (network.head.groups * network.outputs_per_step, -1))
                for p in (new, old)
            )
            target[:, list(ours.values())] = source[:, [theirs[symbol] for symbol in ours]]

    def _add_optimizer(self) -> None:
        recipe, network = self.recipe, self._network
        named = [(name, p) for name, p in network.named_parameters() if p.requires_grad]
        filters = {name: p for name, p in named if name.startswith("frontend.")}
        groups: list[dict[str, Any]] = [
            {"params": [p for name, p in named if name not in filters]}
        ]
        for name, parameter in filters.items():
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
        share = (done + 0.5) / max(self.step_count, 1)
        return max(0, min(share / _WARM_UP_SHARE, (1 - share) / (1 - _WARM_UP_SHARE)))
