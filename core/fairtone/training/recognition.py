"""Training a speech recogniser, with CTC over characters, or a classifier.

A model that starts from another keeps its characters, and its classes unless all are new.
LEAF's and SincNet's frequencies are learned in radians a sample, since in Hz, as published,
SincNet's would hardly move. They have no weight decay, which would pull filters towards 0 Hz.
"""

import math
from abc import abstractmethod
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar, cast

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn
from torch.nn import functional

from fairtone.corpus.cache import CachedCorpus
from fairtone.grid import SAMPLE_RATE_HZ
from fairtone.io.tables import column_key, merge_spellings
from fairtone.models.base import Model
from fairtone.models.folders import find_model
from fairtone.models.hub import Checkpoint
from fairtone.models.recognition.alphabet import Alphabet
from fairtone.models.recognition.config import ModelConfig
from fairtone.models.recognition.network import CrnnNetwork, RecognitionNetwork, length_mask
from fairtone.models.recognition.recogniser import (
    Recogniser,
    build_network,
    load_recogniser,
    padded,
)
from fairtone.tasks.base import TEXT, column_or_blank
from fairtone.tasks.classes import KEEP, MACRO_F1
from fairtone.tasks.error_rates import CER
from fairtone.tasks.spelling import normalise
from fairtone.tasks.text import is_tonal
from fairtone.training.device import Device
from fairtone.training.methods import joined
from fairtone.training.recipes.classes import ClassesRecipe
from fairtone.training.recipes.recognition import RecognitionRecipe
from fairtone.training.recipes.text import TextRecipe
from fairtone.training.scoring import example_at, score_examples
from fairtone.training.trainer import Mitigation, Splits, Trainer, epoch_indices, example_rng

if TYPE_CHECKING:
    from fairtone.models.recognition.ctc import CtcNetwork

_MAX_GRADIENT_NORM = 3.0
_WARM_UP_SHARE = 0.15

RecipeT = TypeVar("RecipeT", bound=RecognitionRecipe)


class RecognitionBatch(NamedTuple):
    audio: np.ndarray
    lengths: np.ndarray
    targets: np.ndarray
    target_lengths: np.ndarray
    clips: np.ndarray
    sample_counts: list[int]
    """The ``lengths`` again, for the host."""


class RecognitionTrainer(Trainer[RecipeT]):
    config: ModelConfig
    recogniser: Model
    _excerpt_s: float | None = None

    def __init__(self, recipe: RecipeT, data: Splits, device: Device) -> None:
        super().__init__(recipe, data, device)
        self._parts = list(data.train.values())
        rows = joined(part.rows for part in self._parts)
        self._task = recipe.scoring_task()
        self._rows = self._usable(rows[column_or_blank(rows, self._task.label_columns[0]) != ""])
        """The labelled train clips, indexed as `example_at` numbers them."""
        self.mitigation = Mitigation(recipe.method, self._rows, device)
        self._network = network = self._build()
        sizes = network.head.in_features, network.head.out_features
        self.method = self.mitigation.loss(*sizes, _MAX_GRADIENT_NORM)
        self.augmentation = self.mitigation.augmentation(data.parts)
        self._weights = self.mitigation.sampling_weights(np.ones(len(self._rows)))
        self.model = nn.ModuleDict({"network": network, "method": self.method}).to(device.torch)
        self._start_hz = self._center_hz()
        self.step_count = recipe.step_count(len(self._rows) / recipe.batch_size)
        self._targets = self._encode(self._rows) if self.step_count else []
        self.optimizers["model"] = optimizer = self._make_optimizer()
        self._rates = [group["lr"] for group in optimizer.param_groups]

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
        size = round((self._excerpt_s or 0) * SAMPLE_RATE_HZ)
        clips = []
        for number, batch_index in zip(numbers, batch_indices, strict=True):
            samples = example_at(self._parts, self._rows.index[number]).samples
            if 0 < size < len(samples):
                rng = example_rng(self.recipe.seed, step, batch_index)
                start = rng.integers(len(samples) - size + 1)
                samples = samples[start : start + size]
            clips.append(samples)
        targets = [self._targets[number] for number in numbers]
        return RecognitionBatch(*padded(clips), *padded(targets), numbers, list(map(len, clips)))

    def step(self, batch: Any, step: int) -> dict[str, Tensor]:
        network, mitigation, audio = self._network, self.mitigation, batch.audio
        if self.augmentation:
            audio = self.augmentation(audio, batch.lengths)
        with self.device.autocast():
            features, feature_steps = self._features(audio, batch)
        features, labels = features.float(), None
        logits, steps = network.logits(features, feature_steps, mitigation.heads_of(batch.clips))
        if self.method.needs_labels:
            labels = self._true_labels(logits, steps, batch).reshape(*features.shape[:2], -1)
        loss = self.method(
            self._losses(logits, steps, batch),
            mitigation.groups_of(batch.clips),
            features,
            labels=labels,
            head=network.head,
            mask=length_mask(feature_steps, features.shape[1]),
        )
        for group, rate in zip(self.optimizers["model"].param_groups, self._rates, strict=True):
            group["lr"] = rate * self._rate_share(step)
        self.device.update(loss, self.optimizers.values(), _MAX_GRADIENT_NORM)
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
        self._own.save(folder)

    def measure(self) -> dict[str, Any]:
        parts = self._network.named_children()
        sizes = {name: sum(p.numel() for p in part.parameters()) for name, part in parts}
        return {
            "parameters": sizes,
            "start_center_hz": self._start_hz,
            "end_center_hz": self._center_hz(),
            "tonal_share": round(float(is_tonal(self._rows).mean()), 4),
        }

    def _results(self, clips: CachedCorpus) -> pd.DataFrame:
        rows = self.mitigation.with_head_choices(clips.rows)
        return score_examples(self.recogniser, self._task, rows, clips.examples)

    def _usable(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Return those of the labelled train clips that it can learn from."""
        return rows

    def _build(self) -> RecognitionNetwork:
        start = self._read_start()
        if start and self.recipe.steps == 0:
            config = start.config
        else:
            config = self._config(self._rows, start)
        self.config = replace(config, heads=self.mitigation.heads)
        network = build_network(self.config, self.recipe.dropout)
        if start:
            self._start_from(start, network)
        self.recogniser = self._own = Recogniser(self.config, network)
        self._excerpt_s = self.config.excerpt_s
        return network

    def _features(self, audio: Tensor, batch: Any) -> tuple[Tensor, Tensor]:
        if isinstance(self._network, CrnnNetwork):
            return self._network.encode(audio, torch.tensor(batch.sample_counts))
        return self._network.encode(audio, batch.lengths)

    def _draw(self, step: int, batch_indices: range) -> np.ndarray:
        """Go through the clips epoch by epoch, unless some are to be drawn more often."""
        count, weights = len(self._rows), self._weights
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

    def _kept_symbols(self, start: Recogniser | None) -> list[str]:
        return start.config.symbols if start and self.recipe.keeps_symbols else []

    def _start_from(self, start: Recogniser, network: RecognitionNetwork) -> None:
        """Take another model's weights, and its outputs for the symbols that both have."""
        for name, part in start.network.named_children():
            if name != "head":
                network.get_submodule(name).load_state_dict(part.state_dict())
        if start.config.heads.groups != self.config.heads.groups:
            start.network.head.regroup(network.head.groups)
        blank = [""] if self.config.task == TEXT else []
        # Both are in order, so the symbols that they share pair up.
        symbols, old_symbols = blank + self.config.symbols, blank + start.config.symbols
        new_rows, old_rows = np.isin(symbols, old_symbols), np.isin(old_symbols, symbols)
        shape = (network.head.groups * network.outputs_per_step, -1)
        for name, old in start.network.head.named_parameters():
            new = network.head.get_parameter(name)
            new.data.unflatten(0, shape)[:, new_rows] = old.data.unflatten(0, shape)[:, old_rows]

    def _make_optimizer(self) -> torch.optim.Optimizer:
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
        betas = (0.9, recipe.adam_beta2)
        return torch.optim.AdamW(
            groups, recipe.learning_rate, betas, weight_decay=recipe.weight_decay, fused=True
        )

    def _rate_share(self, step: int) -> float:
        if self.recipe.schedule == "constant":
            return 1
        share = (step - 0.5) / self.step_count
        return min(share / _WARM_UP_SHARE, (1 - share) / (1 - _WARM_UP_SHARE))


class TextTrainer(RecognitionTrainer[TextRecipe]):
    lead_score = "1 - CER"

    def _config(self, rows: pd.DataFrame, start: Recogniser | None) -> ModelConfig:
        if start and start.config.architecture:
            added = set().union(*map(Alphabet(start.config.symbols).lacks, rows["text"]))
            return replace(start.config, symbols=sorted([*start.config.symbols, *added]))
        recipe, frontend = self.recipe, self.recipe.frontend
        characters = set("".join(map(normalise, rows["text"])))
        symbols = sorted(characters.union(self._kept_symbols(start)))
        return ModelConfig(recipe.task, frontend.name, frontend.options, recipe.preset, symbols)

    def _read_start(self) -> Recogniser | None:
        if not self.recipe.starts_from_hub:
            return super()._read_start()
        from fairtone.models.recognition.ctc import CtcModel, as_recogniser

        model = CtcModel(Checkpoint(str(self.recipe.init))).with_language(self.recipe.language)
        model.switch_to_only(self._rows)
        return as_recogniser(model)

    def _start_from(self, start: Recogniser, network: RecognitionNetwork) -> None:
        super()._start_from(start, network)
        if self.config.architecture:
            cast("CtcNetwork", network).freeze(self.recipe.frozen_layers)

    @cached_property
    def _alphabet(self) -> Alphabet:
        return Alphabet(["", *self.config.symbols])

    def _encode(self, rows: pd.DataFrame) -> list[np.ndarray]:
        return list(map(self._alphabet.encode, rows["text"]))

    def _losses(self, logits: Tensor, steps: Tensor, batch: Any) -> Tensor:
        # Torch has no CTC loss for Apple's GPUs.
        where = "cpu" if logits.device.type == "mps" else logits.device
        # Torch reads both lengths on the host, and this way waits for them once.
        lengths = torch.stack([steps, batch.target_lengths]).cpu()
        losses = functional.ctc_loss(
            self._alphabet.log_probabilities(logits).transpose(0, 1).to(where),
            batch.targets.to(where),
            lengths[0],
            lengths[1],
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


def text_trainer(recipe: TextRecipe, data: Splits, device: Device) -> TextTrainer:
    if not recipe.lora_rank:
        return TextTrainer(recipe, data, device)
    from fairtone.training.lora_trainers import CtcLoraTrainer, WhisperLoraTrainer

    is_whisper = Checkpoint(str(recipe.init)).settings()["model_type"] == "whisper"
    return (WhisperLoraTrainer if is_whisper else CtcLoraTrainer)(recipe, data, device)


class ClassesTrainer(RecognitionTrainer[ClassesRecipe]):
    lead_score = MACRO_F1

    def _config(self, rows: pd.DataFrame, start: Recogniser | None) -> ModelConfig:
        recipe, labels = self.recipe, self._classes(rows)
        within = recipe.within and column_key(recipe.within)
        contexts = labels.groupby(column_or_blank(rows, within).to_numpy())
        symbols, kept = set(labels), self._kept_symbols(start)
        if not symbols.isdisjoint(kept):
            respelt = set() if recipe.class_case == KEEP else set(map(str.casefold, symbols))
            symbols |= {name for name in kept if name.casefold() not in respelt}
        return ModelConfig(
            recipe.task,
            recipe.frontend.name,
            recipe.frontend.options,
            recipe.preset,
            symbols=sorted(symbols),
            excerpt_s=recipe.excerpt_s,
            within=within,
            classes_within={name: sorted(set(classes)) for name, classes in contexts if name},
        )

    def _encode(self, rows: pd.DataFrame) -> list[np.ndarray]:
        """A target is the class, then a flag for each class that the clip could have had."""
        codes = {symbol: code for code, symbol in enumerate(self.config.symbols)}
        contexts = column_or_blank(rows, self.config.within)
        allowed = {name: self._own.allowed_classes(name) for name in set(contexts)}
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
