"""Scores on held-out clips: as recorded, transposed down, and in poor acoustics."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd
import torch

from fairtone.audio import Audio
from fairtone.corpus.cache import Example, Examples
from fairtone.grid import SAMPLE_RATE_HZ
from fairtone.training.notes.acoustics import degrade
from fairtone.training.notes.bending import bend
from fairtone.training.notes.playback import play
from fairtone.transcription.decoding import decode
from fairtone.transcription.scoring import PITCH_METRIC, note_scores, pitch_accuracy
from fairtone.transcription.spectra import recording_level
from fairtone.transcription.transcriber import Transcriber

# Lowering also slows the clip, which makes the fixed 50 ms tolerance stricter.
_LOWERED_SEMITONES = -6


def clip_scores(transcriber: Transcriber, example: Example) -> dict[str, float | None]:
    frames = transcriber.frames(Audio(np.array(example.samples), SAMPLE_RATE_HZ))
    scores: dict[str, float | None] = {}
    if example.notes is not None:
        scores |= note_scores(example.notes, decode(frames, transcriber.thresholds))
    if example.track is not None:
        scores[PITCH_METRIC] = pitch_accuracy(example.track, frames.raw_pitch_track)
    return scores


def validate(transcriber: Transcriber, sets: Mapping[str, Examples]) -> dict[str, float]:
    """Return each set's scores, averaged over its clips, by names such as 'ssvd COnP'."""
    rows, rng = [], np.random.default_rng(0)
    for name, examples in sets.items():
        for example in examples:
            if example.notes is None and example.track is None:
                continue
            for variant, changed in _variants(example, rng):
                scores = clip_scores(transcriber, changed).items()
                rows.append({f"{name}{variant} {metric}": score for metric, score in scores})
    return pd.DataFrame(rows, dtype=float).mean().dropna().to_dict()


def _variants(example: Example, rng: np.random.Generator) -> Iterator[tuple[str, Example]]:
    """Add harder copies, since valid splits hold few low voices and few bad microphones."""
    yield "", example
    stretch = 2 ** (-_LOWERED_SEMITONES / 12)
    bent = bend(example, 0, int(len(example.samples) * stretch), _LOWERED_SEMITONES)
    yield " lowered", Example(play(bent.reading).numpy(), bent.notes, bent.track)
    samples = torch.tensor(example.samples) / (recording_level(example.samples) or 1)
    yield " degraded", Example(degrade(samples, rng).numpy(), example.notes, example.track)
