"""Training a transcriber."""

from pathlib import Path

import pandas as pd
import torch
from torch import Tensor

from fairtone.corpus.cache import CachedCorpus
from fairtone.training.device import Device
from fairtone.training.notes.batches import Batch, Drawer, render
from fairtone.training.notes.losses import transcription_losses
from fairtone.training.notes.pools import corpus_pool, synthetic_examples, synthetic_pool
from fairtone.training.notes.recipe import NotesRecipe
from fairtone.training.notes.validation import clip_scores, validate
from fairtone.training.task import Data, Task
from fairtone.transcription.network import NoteNetwork
from fairtone.transcription.spectra import GRID, Spectra
from fairtone.transcription.targets import frame_targets
from fairtone.transcription.transcriber import Transcriber

_MAX_GRADIENT_NORM = 3.0


class NotesTask(Task[NotesRecipe]):
    def __init__(self, recipe: NotesRecipe, data: Data, device: Device) -> None:
        super().__init__(recipe, data, device)
        pools = [corpus_pool(recipe.corpora[number], part) for number, part in data.train.items()]
        self._valid_sets = {part.name: part.examples for part in data.valid.values()}
        if recipe.synthetic:
            pools.append(synthetic_pool(recipe.synthetic))
            if count := recipe.synthetic.valid_clips:
                self._valid_sets["synthetic"] = synthetic_examples(count, "valid")
        self._drawer = Drawer(pools, recipe, frame_targets)
        self.model = self._network = NoteNetwork(recipe.network).to(device.torch)
        self._spectra = Spectra().to(device.torch)
        self._transcriber = Transcriber(self._network, recipe.thresholds)
        frames = sum(pool.examples.sample_counts.sum() for pool in pools) / GRID.hop_samples
        self.step_count = recipe.step_count(frames / recipe.frames / recipe.batch_size)
        optimizer = torch.optim.AdamW(
            self.model.parameters(), recipe.learning_rate, weight_decay=recipe.weight_decay
        )
        self.optimizers["model"] = optimizer
        self.schedulers["model"] = torch.optim.lr_scheduler.OneCycleLR(
            optimizer, recipe.learning_rate, total_steps=self.step_count, pct_start=0.08
        )

    def draw(self, step: int, slots: range) -> Batch:
        return self._drawer(step, slots)

    def step(self, batch: Batch, step: int) -> dict[str, Tensor]:
        spectra = [self._spectra(render(row)[None], row.hop_samples) for row in batch.excerpts]
        with self.device.autocast():
            outputs = self._network(torch.cat(spectra))
        losses = transcription_losses(outputs, batch, self._network.pitch.bins_midi)
        loss = torch.stack(list(losses.values())).sum()
        self.device.update(loss, self.optimizers.values(), _MAX_GRADIENT_NORM)
        self.schedulers["model"].step()
        return losses

    def validate(self, step: int) -> dict[str, float]:
        return validate(self._transcriber, self._valid_sets)

    def evaluate(self, clips: CachedCorpus) -> dict[str, pd.DataFrame]:
        rows = [clip_scores(self._transcriber, example) for example in clips.examples]
        return {"results": pd.DataFrame(rows, dtype=float).assign(audio=clips.rows["audio"])}

    def save(self, folder: Path) -> None:
        self._transcriber.save(folder)
