"""Training a transcriber, with any network and any mitigation method."""

import math
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn

from fairtone.corpus.cache import CachedCorpus
from fairtone.errors import InputError
from fairtone.mitigation.erm import mean_losses
from fairtone.models.networks import TranscriberModel
from fairtone.models.transcription.configs import GRID
from fairtone.models.transcription.decoding import Thresholds, decode, held_while_voiced
from fairtone.models.transcription.networks import build_network
from fairtone.models.transcription.networks.base import Encoded, TranscriptionNetwork
from fairtone.models.transcription.transcriber import (
    Transcriber,
    load_transcriber,
    read_transcriber,
)
from fairtone.tasks.notes import NotesTask
from fairtone.training.device import Device
from fairtone.training.methods import PITCH_BALANCING
from fairtone.training.methods.attributes import joined
from fairtone.training.methods.probe import probe
from fairtone.training.methods.remedy import Remedy, own_optimizers
from fairtone.training.methods.settings import MethodSettings
from fairtone.training.notes.batches import ExcerptSampler, NotesBatch, render
from fairtone.training.notes.clip_sets import ClipSet, train_sets, valid_sets
from fairtone.training.notes.evaluation import audit_tables
from fairtone.training.notes.optimization import Schedule
from fairtone.training.notes.pitch_balancing import balancing_semitones
from fairtone.training.notes.recipe import Augmentation, NotesRecipe
from fairtone.training.notes.validation import lead_score, set_scores
from fairtone.training.scoring import audio_of, labelled_examples
from fairtone.training.trainer import Splits, Trainer
from fairtone.wording import counted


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
        self.network, self.sampler = network, ExcerptSampler(clip_sets, recipe, network)
        self._transcriber = Transcriber(network, recipe.thresholds)
        self.remedy = Remedy(recipe.method, joined(part.rows for part in clip_sets), device)
        self.method = self.remedy.loss(
            network.feature_size, network.condition_size, recipe.optimizer.max_gradient_norm
        )
        network.set_heads(self.remedy.heads)
        self.sampler.weights = self.remedy.sampling_weights(self.sampler.weights)
        self.sampler.augmentation = self.augmentation = self.remedy.augmentation(data.parts)
        if recipe.method.name == PITCH_BALANCING:
            self.sampler.extra_semitones = balancing_semitones(
                self.sampler, self.remedy.clip_groups
            )
        self.remarks += self._unequal_data()
        self.model = nn.ModuleDict({"network": network, "method": self.method}).to(device.torch)
        self.step_count = recipe.step_count(self._batches_in(clip_sets))
        self._schedule = Schedule(recipe, network, self.step_count, self.extra_state)
        self.optimizers |= self._schedule.optimizers | own_optimizers(self.method)
        self.extra_state["own_notes"] = {}
        if recipe.init is not None:
            self._self_label(1)

    def load_batch(self, step: int, batch_indices: range) -> NotesBatch:
        self.sampler.pseudo_labels = self.extra_state["own_notes"]
        return self.sampler(step, batch_indices)

    def step(self, batch: NotesBatch, step: int) -> dict[str, Tensor]:
        is_tuning = not self._schedule.is_probing(step)
        # A fixed encoder keeps its batch statistics too.
        self.network.train(is_tuning)
        with torch.set_grad_enabled(is_tuning):
            encoded = self._encode(batch)
        network, remedy = self.network, self.remedy
        logits = network.logits(encoded.features, remedy.heads_of(batch.clips))
        is_told_labels = self.recipe.method.name == "ncal1"
        loss = self.method(
            network.losses(encoded, logits, batch.targets, batch.note_weights),
            remedy.groups_of(batch.clips),
            encoded.features,
            labels=network.true_condition(batch.targets)[0] if is_told_labels else None,
            head=_NoteLogits(network, encoded),
            mask=batch.is_recorded,
        )
        optimizers = self._schedule.optimizers_at(step)
        self.device.update(loss, optimizers, self.recipe.optimizer.max_gradient_norm)
        return self.method.parts

    def validate(self, step: int) -> dict[str, float]:
        if step < self.step_count:
            self._self_label(step)
        settings, scores = self.recipe.validation, dict[str, float]()
        for name, clip_set in self._valid_sets.items():
            rows = self.remedy.with_head_choices(clip_set.rows)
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
        rows = self.remedy.with_head_choices(clips.rows)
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
            encoded = self.network.encode_excerpts(rows, hops)
        return encoded._replace(features=encoded.features.float())

    @property
    def _model(self) -> TranscriberModel:
        return TranscriberModel(self._transcriber)

    def _unequal_data(self) -> list[str]:
        """Say so if an adversary trains on clips that the other methods skip."""
        recipe, count = self.recipe, 0
        plain = recipe.model_copy(update={"method": MethodSettings()})
        for number, part in self.data.train.items():
            own, others = (r.learns_from(r.corpora[number], part.corpus) for r in (recipe, plain))
            count += int(own.sum() - others.sum())
        remark = (
            f"The adversarial methods also trained on {counted(count, 'clip')} with no labels, "
            "which other methods skip. To give all the same data, set "
            "method.skips_unlabelled_clips to true."
        )
        return [remark] if count else []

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
            clip_sets, self.recipe.model_copy(update={"augmentation": plain}), self.network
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
        other = self.recipe.labelling_model
        labeller = load_transcriber(other) if other else self._transcriber
        for clip, (clip_set, row) in enumerate(self.sampler.places):
            if (
                clip_set.sampling.is_self_labelled_at(step)
                and clip_set.examples[row].notes is None
            ):
                # Not the recipe's thresholds, so that those can be chosen after training.
                example = clip_set.examples[row]
                notes = decode(labeller.frames(audio_of(example)), Thresholds())
                if example.track is not None:
                    notes = held_while_voiced(notes, example.track)
                columns = np.array([notes.onset_s, notes.offset_s, notes.pitch_midi], float)
                self.extra_state["own_notes"][clip] = torch.from_numpy(columns)


class _NoteLogits(nn.Module):
    """The note head as NCAL 2 takes it. The bundled network adds its pitch logits."""

    def __init__(self, network: TranscriptionNetwork, encoded: Encoded) -> None:
        super().__init__()
        self.head, self._complete = network.head, partial(network.predicted_condition, encoded)

    def forward(self, features: Tensor) -> Tensor:
        return self._complete(self.head(features))
