"""Scores on held-out clips: as recorded, and if asked for, lowered and in poor acoustics."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pandas as pd
import torch

from fairtone.auditing.run import Reference
from fairtone.auditing.systems import Listener
from fairtone.corpus.cache import Example, Examples
from fairtone.models.transcription.spectra import recording_level
from fairtone.tasks.note_scores import PITCH_METRIC
from fairtone.training.notes.acoustics import degrade
from fairtone.training.notes.evaluation import audio_of
from fairtone.training.notes.resampling import render_segment
from fairtone.training.notes.warping import warp

# Lowering also slows the clip, which makes the fixed 50 ms tolerance stricter.
_LOWERED_SEMITONES = -6


def set_scores(
    name: str, examples: Examples, listeners: Sequence[Listener], *, with_copies: bool
) -> dict[str, float]:
    """Return a set's scores, averaged over its clips, by names such as 'ssvd COnP'."""
    rows, rng = [], np.random.default_rng(0)
    for example, listen in zip(examples, listeners, strict=True):
        for variant, copy in [
            ("", example),
            *(harder_copies(example, rng) if with_copies else ()),
        ]:
            scores = Reference(copy.notes, copy.track).score(listen(audio_of(copy)))
            rows.append({f"{name}{variant} {metric}": score for metric, score in scores.items()})
    return pd.DataFrame(rows, dtype=float).mean().dropna().to_dict()


def lead_score(
    scores: Mapping[str, float], names: Sequence[str], lead: str | None
) -> float | None:
    """Average the sets that have the metric. Higher is better, so a loss changes its sign."""
    if lead == "loss":
        return -scores["loss"]
    metrics = [lead] if lead else ["COnP", PITCH_METRIC]
    keys = [next((k for m in metrics if (k := f"{name} {m}") in scores), None) for name in names]
    found = [scores[key] for key in keys if key]
    return float(np.mean(found)) if found else None


def harder_copies(example: Example, rng: np.random.Generator) -> Iterator[tuple[str, Example]]:
    """Valid splits hold few low voices and few bad microphones."""
    stretch = 2 ** (-_LOWERED_SEMITONES / 12)
    warped = warp(example, 0, int(len(example.samples) * stretch), _LOWERED_SEMITONES)
    yield " lowered", Example(render_segment(warped.segment).numpy(), warped.notes, warped.track)
    samples = torch.tensor(example.samples) / (recording_level(example.samples) or 1)
    yield " degraded", Example(degrade(samples, rng).numpy(), example.notes, example.track)
