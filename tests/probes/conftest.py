from itertools import product

import numpy as np
import pandas as pd
import pytest
import soundfile

RATE_HZ = 16000
FORMANTS_HZ = {"a": 900, "i": 2400, "u": 450}
HISS_HZ = {"s": 6000, "x": 3500}
GLIDES = {"1": (1.3, 1.3), "2": (0.8, 1.1), "4": (1.5, 0.7)}


def syllable(pitch_hz, initial, final, tone, random):
    """A band of noise, and then a vowel of one formant whose pitch glides."""
    track_hz = pitch_hz * np.linspace(*GLIDES[tone], 2400)
    partials_hz = np.outer(np.arange(1, 20), track_hz)
    gains = 0.1 + np.exp(-(((partials_hz - FORMANTS_HZ[final]) / 250) ** 2))
    vowel = (gains * np.sin(2 * np.pi * partials_hz.cumsum(axis=1) / RATE_HZ)).sum(axis=0)
    is_passed = np.abs(np.fft.rfftfreq(1280, 1 / RATE_HZ) - HISS_HZ[initial]) < 600
    hiss = np.fft.irfft(np.fft.rfft(random.standard_normal(1280)) * is_passed)
    sound = np.concatenate([np.zeros(800), hiss, vowel])
    return 0.1 * sound + 1e-4 * random.standard_normal(len(sound))


@pytest.fixture(scope="session")
def syllables(tmp_path_factory):
    """The manifest of 18 synthetic syllables by each of four voices."""
    folder, random, rows = tmp_path_factory.mktemp("syllables"), np.random.default_rng(0), []
    voices = {"ann": 230, "bea": 250, "cal": 110, "dan": 120}
    for speaker, *parts in product(voices, HISS_HZ, FORMANTS_HZ, GLIDES):
        name = f"{speaker}_{''.join(parts)}.wav"
        soundfile.write(folder / name, syllable(voices[speaker], *parts, random), RATE_HZ)
        rows.append((name, speaker, *parts, "high" if voices[speaker] > 200 else "low", "yes"))
    columns = ["audio", "speaker", "initial", "final", "tone", "register", "synthetic"]
    pd.DataFrame(rows, columns=columns).to_csv(folder / "manifest.csv", index=False)
    return folder / "manifest.csv"


@pytest.fixture
def edited(syllables, tmp_path):
    """Write a copy of that manifest, changed by a function of its table."""

    def write(change):
        rows = pd.read_csv(syllables, dtype=str)
        rows["audio"] = [str(syllables.parent / name) for name in rows["audio"]]
        change(rows).to_csv(tmp_path / "edited.csv", index=False)
        return tmp_path / "edited.csv"

    return write
