"""Scores on held-out clips: as recorded, transposed down, and in poor acoustics."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from fairtone.audio import Audio
from fairtone.grid import SAMPLE_RATE_HZ
from fairtone.training.acoustics import degrade
from fairtone.training.bending import bend
from fairtone.training.examples import Example
from fairtone.transcription.decoding import decode
from fairtone.transcription.scoring import PITCH_METRIC, note_scores, pitch_accuracy
from fairtone.transcription.transcriber import Transcriber

# Lowering also slows the clip, which makes the fixed 50 ms tolerance stricter.
_LOWERED_SEMITONES = -6


def with_variants(name: str, examples: list[Example]) -> dict[str, list[Example]]:
    """Add harder copies, since valid splits hold few low voices and few bad microphones."""
    rng = np.random.default_rng(0)
    stretch = 2 ** (-_LOWERED_SEMITONES / 12)
    return {
        name: examples,
        f"{name} lowered": [
            bend(example, 0, int(len(example.samples) * stretch), _LOWERED_SEMITONES)
            for example in examples
        ],
        f"{name} degraded": [
            Example(degrade(example.samples, rng), example.notes, example.track)
            for example in examples
        ],
    }


def validate(transcriber: Transcriber, sets: Mapping[str, list[Example]]) -> pd.DataFrame:
    """Return a row a set, of scores averaged over its clips."""
    rows = []
    for name, examples in sets.items():
        for example in examples:
            frames = transcriber.frames(Audio(example.samples, SAMPLE_RATE_HZ))
            scores: dict[str, float | None] = {}
            if example.notes is not None:
                scores |= note_scores(example.notes, decode(frames, transcriber.thresholds))
            if example.track is not None:
                scores[PITCH_METRIC] = pitch_accuracy(example.track, frames.raw_pitch_track)
            rows.append(pd.Series(scores, name=name, dtype=float))
    return pd.DataFrame(rows).groupby(level=0, sort=False).mean()
