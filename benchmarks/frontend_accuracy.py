"""How near the fast forms are to their references, on real speech and singing."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn
from torch.nn import functional

import fairtone
from fairtone.frontends import create
from fairtone.frontends.base import Frontend, to_numpy
from frontend_baselines import nnaudio_cqt

CORPORA = ("common_voice", "mandarin_syllables", "mir1k", "ssvd")
CLIPS_PER_CORPUS = 3
CLIP_SAMPLES = 48_000
RANGE_DB = 60
TRAINING_STEPS = 60
# Far above the usual rates, so that a few steps move the filters a long way.
LEARNING_RATES = {
    "center_rad": 3e-3,
    "sigma_samples": 0.5,
    "pool_width": 5e-3,
    "extra_low_hz": 5.0,
    "extra_width_hz": 5.0,
}


@dataclass(frozen=True)
class Agreement:
    """Each figure is that of the worst clip."""

    median_db: float
    percentile_99_db: float
    gradient_cosine: float | None = None


def real_clips(corpora: Path, seed: int = 0) -> Tensor:
    """Return the middles of some training clips, (clips, samples), corpus by corpus."""
    clips = []
    for corpus in CORPORA:
        manifest = pd.read_csv(corpora / corpus / "manifest.csv").query("split == 'train'")
        for path in manifest.sample(CLIPS_PER_CORPUS, random_state=seed)["audio"]:
            samples = fairtone.load_audio(corpora / corpus / path).samples
            middle = samples[max(0, (len(samples) - CLIP_SAMPLES) // 2) :][:CLIP_SAMPLES]
            clips.append(np.pad(middle, (0, CLIP_SAMPLES - len(middle))))
    return torch.from_numpy(np.stack(clips))


def train(bank: Frontend, clips: Tensor) -> Frontend:
    """Train the bank and a linear layer to tell which corpus a frame comes from."""
    torch.manual_seed(0)
    head = nn.Sequential(nn.BatchNorm1d(bank.bands), nn.Conv1d(bank.bands, len(CORPORA), 1))
    head.to(clips.device)
    groups = [
        {"params": [values], "lr": LEARNING_RATES.get(name, 1e-2)}
        for name, values in [*bank.named_parameters(), *head.named_parameters()]
    ]
    optimiser = torch.optim.Adam(groups)
    labels = torch.arange(len(clips), device=clips.device) // CLIPS_PER_CORPUS
    for _ in range(TRAINING_STEPS):
        logits = head(bank(clips[:, : CLIP_SAMPLES // 3]))
        optimiser.zero_grad()
        functional.cross_entropy(logits, labels[:, None].expand(-1, logits.shape[-1])).backward()
        optimiser.step()
    return bank


def against_nnaudio(bins_per_octave: int, clips: Tensor) -> Agreement:
    bank = create("cqt", bins_per_octave=bins_per_octave).to(clips.device)
    reference = nnaudio_cqt(bank, clips.device, bins_per_octave)(clips)
    return Agreement(*_errors_db(bank.energies(clips), reference))


def against_plain_form(name: str, bank: Frontend, clips: Tensor) -> Agreement:
    plain = create(name, reference=True).to(clips.device)
    plain.load_state_dict(bank.state_dict())
    (fast_energies, fast_gradients), (plain_energies, plain_gradients) = (
        _energies_and_gradients(form, clips) for form in (bank, plain)
    )
    cosines = [
        functional.cosine_similarity(fast, plain, dim=0, eps=1e-30).item()
        for fast, plain in zip(fast_gradients, plain_gradients, strict=True)
    ]
    return Agreement(*_errors_db(fast_energies, plain_energies), min(cosines, default=None))


def _energies_and_gradients(bank: Frontend, clips: Tensor) -> tuple[Tensor, list[Tensor]]:
    """Weight the features at random, which stands for any model that follows."""
    generator = torch.Generator().manual_seed(0)
    filters = list(bank.parameters(recurse=False))
    energies, gradients = [], []
    for clip in clips:
        energy = bank.energies(clip[None])
        energies.append(energy.detach())
        if filters:
            weights = torch.randn(energy.shape, generator=generator).to(energy)
            gradients += torch.autograd.grad((bank.compression(energy) * weights).sum(), filters)
    return torch.cat(energies), gradients


def _errors_db(energies: Tensor, reference: Tensor) -> tuple[float, float]:
    quantiles = []
    for ours, theirs in zip(to_numpy(energies), to_numpy(reference), strict=True):
        is_heard = theirs > theirs.max() * 10 ** (-RANGE_DB / 10)
        error_db = np.abs(10 * np.log10(ours[is_heard] / theirs[is_heard]))
        quantiles.append(np.quantile(error_db, [0.5, 0.99]))
    median_db, percentile_99_db = np.max(quantiles, axis=0)
    return float(median_db), float(percentile_99_db)
