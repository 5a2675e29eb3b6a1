"""Drawing batches: an excerpt, at another pitch and tempo, in another room."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from fairtone.grid import SAMPLE_RATE_HZ, FrameGrid
from fairtone.notes import Notes
from fairtone.pitch import PitchTrack
from fairtone.training.acoustics import degrade, drop_fundamental, noise, roughen
from fairtone.training.bending import bend
from fairtone.training.examples import Example
from fairtone.training.recipe import Material, Recipe
from fairtone.transcription.spectra import GRID, Spectra
from fairtone.transcription.targets import frame_targets

_TEMPO_RANGE = (0.7, 1.6)
_NOISE_ONLY_SHARE = 0.015
_UNDEGRADED_SHARE = 0.2
_ROUGH_SHARE = 0.2
_NO_FUNDAMENTAL_SHARE = 0.1

Pool = tuple[Material, list[Example]]


class Batch(NamedTuple):
    """``targets`` is (5, batch, frames), in the order of `Targets`."""

    spectra: Tensor
    targets: Tensor
    note_weights: Tensor


def draw_batches(
    pools: Sequence[Pool], recipe: Recipe, rng: np.random.Generator
) -> Iterator[Batch]:
    make_spectra = Spectra()
    drawn = [(material, example) for material, examples in pools for example in examples]
    chances = np.concatenate([material.share * _length_shares(pool) for material, pool in pools])
    while True:
        spectra, targets, weights = [], [], []
        for number in rng.choice(len(drawn), recipe.batch_size, p=chances / chances.sum()):
            material, example = drawn[number]
            excerpt, grid = _excerpt(example, material, recipe.frames, rng)
            samples = torch.from_numpy(excerpt.samples).float()
            spectra.append(make_spectra(samples[None], grid.hop_samples))
            time_s = grid.times_s(recipe.frames)
            targets.append(frame_targets(time_s, excerpt.notes, excerpt.track))
            weights.append(material.note_weight)
        stacked = torch.tensor(np.array(targets)).float().transpose(0, 1)
        yield Batch(torch.cat(spectra), stacked, torch.tensor(weights)[:, None])


def _length_shares(examples: list[Example]) -> np.ndarray:
    lengths = np.array([len(example.samples) for example in examples])
    return lengths / lengths.sum()


def _excerpt(
    example: Example, material: Material, frames: int, rng: np.random.Generator
) -> tuple[Example, FrameGrid]:
    semitones = rng.uniform(*material.transpose_semitones) * (rng.random() < 0.8)
    speed = 2 ** (semitones / 12)
    # The hop undoes the change of tempo that transposing brings, and then sets a new one.
    tempo = np.exp(rng.uniform(*np.log(_TEMPO_RANGE)))
    grid = FrameGrid(SAMPLE_RATE_HZ, round(GRID.hop_samples * tempo / speed))
    sample_count = (frames - 1) * grid.hop_samples
    if rng.random() < _NOISE_ONLY_SHARE:
        no_pitch = PitchTrack(grid.times_s(frames), np.full(frames, np.nan))
        return Example(noise(sample_count, rng), Notes(*np.zeros((3, 0))), no_pitch), grid

    latest_s = max(0.0, (len(example.samples) - sample_count * speed) / SAMPLE_RATE_HZ)
    ornament_rng = rng if rng.random() < material.ornament_chance else None
    bent = bend(example, rng.uniform(-0.3, latest_s + 0.3), sample_count, semitones, ornament_rng)
    samples, track, choice = bent.samples, bent.track, rng.random()
    if track is not None and len(track.voiced_midi):
        if choice < _ROUGH_SHARE:
            samples = roughen(samples, track, rng)
        elif choice < _ROUGH_SHARE + _NO_FUNDAMENTAL_SHARE:
            samples = drop_fundamental(samples, track)
    if rng.random() > _UNDEGRADED_SHARE:
        samples = degrade(samples, rng)
    return Example(samples, bent.notes, track), grid
