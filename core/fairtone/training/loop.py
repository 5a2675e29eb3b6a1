"""The training loop. It reads the train and valid splits, and never the test split."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
import torch

from fairtone.audio import Audio
from fairtone.corpus.manifest import read_manifest
from fairtone.grid import SAMPLE_RATE_HZ
from fairtone.training.batches import Pool, draw_batches
from fairtone.training.examples import Example, load_examples, synthetic_examples
from fairtone.training.losses import transcription_losses
from fairtone.training.recipe import Recipe
from fairtone.training.validation import validate, with_variants
from fairtone.transcription.decoding import Thresholds, decode
from fairtone.transcription.network import NoteNetwork
from fairtone.transcription.transcriber import Transcriber

_SYNTHETIC_VALID_CLIPS = 42


@dataclass(frozen=True, eq=False)
class Checkpoint:
    """``losses`` are means since the last checkpoint. ``transcriber`` goes on being trained."""

    step: int
    losses: dict[str, float]
    validation: pd.DataFrame
    transcriber: Transcriber


def train(recipe: Recipe, corpora_folder: Path) -> Iterator[Checkpoint]:
    """Train, and yield after each validation. The recipe's manifests lie in ``corpora_folder``."""
    torch.manual_seed(recipe.seed)
    rng = np.random.default_rng(recipe.seed)
    pools, valid_sets = _load(recipe, corpora_folder, rng)
    network = NoteNetwork(recipe.network)
    transcriber = Transcriber(network, recipe.thresholds)
    optimizer = torch.optim.AdamW(
        network.parameters(), recipe.learning_rate, weight_decay=recipe.weight_decay, fused=True
    )
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimizer, recipe.learning_rate, total_steps=recipe.steps, pct_start=0.08
    )

    history = []
    batches = draw_batches(pools, recipe, rng)
    for step in range(1, recipe.steps + 1):
        batch = next(batches)
        with torch.autocast("cpu", torch.bfloat16, enabled=recipe.bfloat16):
            outputs = network.train()(batch.spectra)
        losses = transcription_losses(outputs, batch, network.pitch.bins_midi)
        optimizer.zero_grad()
        torch.stack(list(losses.values())).sum().backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 3.0, error_if_nonfinite=True)
        optimizer.step()
        schedule.step()
        history.append({name: loss.item() for name, loss in losses.items()})
        if step % recipe.validate_every_steps == 0 or step == recipe.steps:
            means = pd.DataFrame(history).mean().to_dict()
            yield Checkpoint(step, means, validate(transcriber, valid_sets), transcriber)
            history.clear()
            batches = draw_batches(_self_label(pools, transcriber, step), recipe, rng)


def _self_label(pools: list[Pool], transcriber: Transcriber, step: int) -> list[Pool]:
    """Label clean clips with the model, so that it learns to hear degraded ones alike."""

    def label(example: Example) -> Example:
        if example.notes is not None:
            return example
        # Not the recipe's thresholds, so that those can be chosen after training.
        frames = transcriber.frames(Audio(example.samples, SAMPLE_RATE_HZ))
        return replace(example, notes=decode(frames, Thresholds()))

    return [
        (material, list(map(label, examples)) if material.is_self_labelled_at(step) else examples)
        for material, examples in pools
    ]


def _load(
    recipe: Recipe, corpora_folder: Path, rng: np.random.Generator
) -> tuple[list[Pool], dict[str, list[Example]]]:
    pools: list[Pool] = []
    valid_sets: dict[str, list[Example]] = {}
    for material in recipe.corpora:
        corpus = read_manifest(corpora_folder / material.manifest)
        examples = load_examples(corpus.split("train"), onsets_only=material.onsets_only)
        pools.append((material, examples))
        if "valid" in corpus.splits:
            name = corpus.manifest.parent.name
            valid_sets |= with_variants(name, load_examples(corpus.split("valid")))
    valid_sets["synthetic"] = synthetic_examples(_SYNTHETIC_VALID_CLIPS, rng)
    pools.append((recipe.synthetic, synthetic_examples(recipe.synthetic.clips, rng)))
    return pools, valid_sets
