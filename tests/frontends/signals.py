"""Test signals, and the measures of agreement that several test files share."""

import numpy as np
import torch

from fairtone.frontends import LABELS

RATE_HZ = 16_000
NAMES = list(LABELS)
LEARNABLE = ["leaf", "sincnet"]


def noise(clips, samples, seed=0):
    return 0.1 * torch.randn(clips, samples, generator=torch.Generator().manual_seed(seed))


def tones(frequency_hz, duration_s=1.0, rate_hz=RATE_HZ, amplitude=0.5):
    """Return one sine for each frequency, (frequencies, samples)."""
    time_s = np.arange(round(duration_s * rate_hz)) / rate_hz
    waves = amplitude * np.sin(2 * np.pi * np.outer(frequency_hz, time_s))
    return torch.tensor(waves, dtype=torch.float32)


def voice(pitch_hz=110.0, duration_s=1.5, rate_hz=RATE_HZ):
    """Return a breathy note with vibrato that stops dead in digital silence, (1, samples)."""
    time_s = np.arange(round(duration_s * rate_hz)) / rate_hz
    phase = 2 * np.pi * pitch_hz * (time_s + 0.0005 * np.sin(2 * np.pi * 5.5 * time_s))
    harmonics = np.arange(1, min(60, int(0.45 * rate_hz / pitch_hz)))[:, None]
    note = torch.tensor((np.sin(harmonics * phase) / harmonics**1.5).sum(axis=0))
    is_sung = torch.tensor((time_s > 0.1 * duration_s) & (time_s < 0.8 * duration_s))
    return ((0.2 * note + 0.01 * noise(1, len(time_s))) * is_sung).float()


def errors_db(energies, reference, range_db=60):
    """Return the size of the error in each cell within ``range_db`` of the reference's peak."""
    assert energies.shape == reference.shape
    is_heard = reference > reference.max() * 10 ** (-range_db / 10)
    return (10 * torch.log10(energies[is_heard] / reference[is_heard])).abs().detach()


def assert_same_frontend(energies, reference):
    for ours, theirs in zip(energies, reference, strict=True):
        error_db = errors_db(ours, theirs)
        assert error_db.median() < 0.1
        assert error_db.quantile(0.99) < 1.0
