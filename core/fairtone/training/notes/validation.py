"""Scores on held-out clips: as recorded, and if asked for, lowered and in poor acoustics."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np
import pandas as pd
import torch

from fairtone.corpus.cache import Example, Examples
from fairtone.models.base import Model
from fairtone.models.transcription.spectra import recording_level
from fairtone.tasks.note_metrics import PITCH_METRIC
from fairtone.tasks.notes import NotesTask
from fairtone.training.notes.acoustics import degrade
from fairtone.training.notes.warping import render_segment, warp
from fairtone.training.scoring import score_examples

# Lowering also slows the clip, which makes the fixed 50 ms tolerance stricter.
_LOWERED_SEMITONES = -6


def set_scores(
    name: str, model: Model, rows: pd.DataFrame, examples: Examples, *, with_copies: bool
) -> dict[str, float]:
    """Return a set's scores, averaged over its clips, by names such as 'ssvd COnP'."""

    def scores(variant: str, rows: pd.DataFrame, examples: Iterable[Example]) -> pd.DataFrame:
        numbered = rows.assign(audio=list(map(str, range(len(rows)))))
        table = score_examples(model, NotesTask(), numbered, examples)
        return table.drop(columns="audio").add_prefix(f"{name}{variant} ")

    tables, rng = [scores("", rows, examples)], np.random.default_rng(0)
    # One copy at a time, so that memory does not grow with the set.
    for row, example in enumerate(examples if with_copies else ()):
        for variant, copy in harder_copies(example, rng):
            tables.append(scores(variant, rows.iloc[[row]], [copy]))
    return pd.concat(tables).mean().dropna().to_dict()


def lead_score(
    scores: Mapping[str, float], names: Sequence[str], lead: str | None
) -> float | None:
    """Average the sets that have the metric. Higher is better, so a loss changes its sign."""
    if lead == "loss":
        return -scores["loss"]
    metrics = [lead] if lead else ["COnP", PITCH_METRIC]
    values = []
    for name in names:
        if keys := [f"{name} {metric}" for metric in metrics if f"{name} {metric}" in scores]:
            values.append(scores[keys[0]])
    return float(np.mean(values)) if values else None


def harder_copies(example: Example, rng: np.random.Generator) -> Iterator[tuple[str, Example]]:
    """Valid splits hold few low voices and few bad microphones."""
    stretch = 2 ** (-_LOWERED_SEMITONES / 12)
    warped = warp(example, 0, int(len(example.samples) * stretch), _LOWERED_SEMITONES)
    yield " lowered", Example(render_segment(warped.segment).numpy(), warped.notes, warped.track)
    samples = torch.tensor(example.samples) / (recording_level(example.samples) or 1)
    yield " degraded", Example(degrade(samples, rng).numpy(), example.notes, example.track)
