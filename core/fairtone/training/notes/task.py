"""Training a transcriber, with any network and any mitigation method."""

import math
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn

from fairtone.corpus.cache import CachedCorpus
from fairtone.errors import InputError
from fairtone.models.networks import TranscriberModel
from fairtone.models.transcription.configs import GRID
from fairtone.models.transcription.decoding import Thresholds, decode
from fairtone.models.transcription.networks import build_network
from fairtone.models.transcription.networks.base import Encoded
from fairtone.models.transcription.transcriber import Transcriber, read_transcriber
from fairtone.tasks.notes import NotesTask
from fairtone.training.device import Device
from fairtone.training.methods import method_class
from fairtone.training.methods.attributes import joined
from fairtone.training.methods.erm import MethodContext, mean_losses
from fairtone.training.methods.probe import probe
from fairtone.training.notes.batches import ExcerptSampler, NotesBatch, render
from fairtone.training.notes.clip_sets import ClipSet, train_sets, valid_sets
from fairtone.training.notes.evaluation import audit_tables
from fairtone.training.notes.optimization import Schedule
from fairtone.training.notes.recipe import Augmentation, NotesRecipe
from fairtone.training.notes.validation import lead_score, set_scores
from fairtone.training.scoring import audio_of, labelled_examples
from fairtone.training.trainer import Splits, Trainer


class NotesTrainer(Trainer[NotesRecipe]):
    lead_score = "lead"

    def __init__(self, recipe: NotesRecipe, data: Splits, device: Device) -> None:
        super().__init__(recipe, data, device)
        clip_sets, self._valid_sets = (
            train_sets(recipe, data.train),
            valid_sets(recipe, data.valid),
        )
        if recipe.init is None:
            network = build_network(recipe.network)
        else:
            network = read_transcriber(recipe.init, recipe.network).network
        self.network, self.sampler = network, ExcerptSampler(clip_sets, recipe, network.targets)
        self._transcriber = Transcriber(network, recipe.thresholds)
        rows, max_norm = (
            joined(clip_set.rows for clip_set in clip_sets),
            recipe.optimizer.max_gradient_norm,
        )
        context = MethodContext(recipe.method, network, self.sampler, rows, device, max_norm)
        self.method = method_class(recipe.method.name)(context)
        network.set_heads(self.method.heads())
        self.model = nn.ModuleDict({"network": network, "method": self.method}).to(device.torch)
        self.step_count = recipe.step_count(self._batches_in(clip_sets))
        self._schedule = Schedule(recipe, network, self.step_count, self.extra_state)
        self.optimizers |= self._schedule.optimizers | self.method.optimizers
        self.extra_state["own_notes"] = {}

    def load_batch(self, step: int, batch_indices: range) -> NotesBatch:
        self.sampler.pseudo_labels = self.extra_state["own_notes"]
        return self.sampler(step, batch_indices)

    def step(self, batch: NotesBatch, step: int) -> dict[str, Tensor]:
        is_tuning = not self._schedule.is_probing(step)
        # A fixed encoder keeps its batch statistics too.
        self.network.train(is_tuning)
        with torch.set_grad_enabled(is_tuning):
            encoded = self._encode(batch)
        logits = self.method.logits(encoded, batch)
        terms = self.network.losses(encoded, logits, batch.targets, batch.note_weights)
        losses = self.method.note_losses(terms, batch)
        penalty, figures = self.method.penalty(encoded, batch)
        self.device.update(
            torch.stack(list(losses.values())).sum() + penalty,
            self._schedule.optimizers_at(step),
            self.recipe.optimizer.max_gradient_norm,
        )
        return losses | figures

    def validate(self, step: int) -> dict[str, float]:
        if step < self.step_count:
            self._self_label(step)
        settings, scores = self.recipe.validation, dict[str, float]()
        for name, clip_set in self._valid_sets.items():
            rows = self._with_head_choices(clip_set.rows)
            scores |= set_scores(
                name, self._model, rows, clip_set.examples, with_copies=settings.harder_copies
            )
        if self.recipe.needs_valid_loss:
            scores["loss"] = self._valid_loss()
            self._schedule.observe(scores["loss"])
        if self.recipe.keep != "best":
            return scores
        if (lead := lead_score(scores, list(self._valid_sets), settings.lead)) is None:
            raise InputError(
                f"No valid clip has the labels for {settings.lead or 'COnP or RPA'}, by which the "
                "best model is kept. Set 'validation.lead' to another score."
            )
        return scores | {self.lead_score: lead}

    def evaluate(self, clips: CachedCorpus) -> dict[str, pd.DataFrame]:
        recipe, manifest = self.recipe, clips.corpus.manifest
        material = next(
            entry
            for entry, path in zip(recipe.corpora, recipe.manifests, strict=True)
            if path.resolve() in (manifest.resolve(), manifest.parent.resolve())
            and clips.corpus.splits[0] in entry.splits
        )
        rows = self._with_head_choices(clips.rows)
        labelled = labelled_examples(NotesTask(), rows, clips.examples)
        return audit_tables(self._model, labelled, material)

    def measure(self) -> dict[str, Any]:
        if not (by := self.recipe.method.by):
            return {}
        torch.manual_seed(self.recipe.seed)
        train, valid = list(self.data.train.values()), list(self.data.valid.values())
        return {"probe": probe(self.network, by, train, valid)}

    def save(self, folder: Path) -> None:
        self._transcriber.save(folder)

    def _encode(self, batch: NotesBatch) -> Encoded:
        rows, hops = (
            [render(row) for row in batch.excerpts],
            [r.hop_samples for r in batch.excerpts],
        )
        with self.device.autocast():
            encoded = self.network.encode(rows, hops)
        return encoded._replace(features=encoded.features.float())

    @property
    def _model(self) -> TranscriberModel:
        return TranscriberModel(self._transcriber)

    def _with_head_choices(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Put in each row the attributes by which the method picks its note head."""
        choices = self.method.head_choices(rows)
        columns = self.network.heads.by
        return rows.assign(**{name: [own.get(name, "") for own in choices] for name in columns})

    def _batches_in(self, clip_sets: list[ClipSet]) -> float:
        frames = (
            sum(clip_set.examples.sample_counts.sum() for clip_set in clip_sets) / GRID.hop_samples
        )
        return frames / self.recipe.frames / self.recipe.batch_size

    @torch.no_grad()
    def _valid_loss(self) -> float:
        """Return the note loss on the same plain excerpts each time, one epoch of them."""
        clip_sets = list(self._valid_sets.values())
        plain = Augmentation(acoustics=False, tempo=False)
        sampler = ExcerptSampler(
            clip_sets, self.recipe.model_copy(update={"augmentation": plain}), self.network.targets
        )
        losses = []
        for number in range(math.ceil(self._batches_in(clip_sets))):
            batch = self.device.put(
                sampler(number, self.device.batch_indices(self.recipe.batch_size))
            )
            encoded = self._encode(batch)
            logits = self.network.logits(encoded.features)
            terms = self.network.losses(encoded, logits, batch.targets, batch.note_weights)
            losses.append(torch.stack(list(mean_losses(terms, self.device).values())).sum())
        return float(self.device.total(torch.stack(losses)).mean())

    def _self_label(self, step: int) -> None:
        """Label clean clips with the model, so that it learns to hear degraded ones alike."""
        for clip, (clip_set, row) in enumerate(self.sampler.places):
            if (
                clip_set.sampling.is_self_labelled_at(step)
                and clip_set.examples[row].notes is None
            ):
                # Not the recipe's thresholds, so that those can be chosen after training.
                notes = decode(
                    self._transcriber.frames(audio_of(clip_set.examples[row])), Thresholds()
                )
                columns = np.array([notes.onset_s, notes.offset_s, notes.pitch_midi], float)
                self.extra_state["own_notes"][clip] = torch.from_numpy(columns)
