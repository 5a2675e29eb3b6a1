"""Corpora of tones that the tests make, and models that are trained on them once."""

import numpy as np
import pandas as pd
import pytest
import soundfile

from fairtone.io.runs import create_run
from fairtone.training.plan import make_recipe, recipe_toml
from fairtone.training.running import train_run

CITIES = {"Helsinki": "Europe-1", "London": "Europe-1", "Lisbon": "Europe-2", "Lyon": "Europe-2"}


def tone(hz, seconds, rng):
    hz = hz * rng.uniform(0.97, 1.03)
    samples = 0.3 * np.sin(2 * np.pi * hz * np.arange(int(seconds * 16000)) / 16000)
    return samples + rng.normal(0, 0.003, len(samples))


def write_corpus(folder, clips):
    rows = []
    for number, (samples, row) in enumerate(clips):
        soundfile.write(folder / f"{number}.wav", samples, 16000)
        rows.append({"audio": f"{number}.wav", **row, "synthetic": "yes"})
    pd.DataFrame(rows).to_csv(folder / "manifest.csv", index=False)
    return folder / "manifest.csv"


@pytest.fixture(scope="session")
def scenes(tmp_path_factory):
    """Two scenes in four cities. In Lyon's test clips, each sounds like the other."""
    rng, clips = np.random.default_rng(0), []
    for city, region in CITIES.items():
        for take in range(10):
            split, label = ("train", "test")[take >= 4], ("park", "tram")[take % 2]
            is_low = (label == "park") != (city == "Lyon" and split == "test")
            row = {"split": split, "speaker": f"{city}{take // 2}", "label": label}
            clips.append(
                (tone(300 if is_low else 2000, 0.4, rng), row | {"city": city, "region": region})
            )
    return write_corpus(tmp_path_factory.mktemp("scenes"), clips)


@pytest.fixture(scope="session")
def syllables(tmp_path_factory):
    """A tone for the letter, then one for the tone number."""
    rng, clips = np.random.default_rng(0), []
    hz = {"a": 1500, "o": 3000, "1": 200, "2": 500}
    for take in range(8):
        for text in "a1", "a2", "o1", "o2":
            samples = np.concatenate(
                [tone(hz[part], rng.uniform(0.1, 0.15), rng) for part in text]
            )
            split = "train" if take < 4 else "valid" if take < 5 else "test"
            row = {"split": split, "speaker": f"voice{take}", "text": text, "language": "Mandarin"}
            clips.append((samples, row))
    return write_corpus(tmp_path_factory.mktemp("syllables"), clips)


def _train(manifest, name="run", **settings):
    values = {"name": name, "steps": 2, "batch_size": 8, "corpora": [{"manifest": str(manifest)}]}
    recipe = make_recipe(values | {"compute": {"device": "cpu"}} | settings, "test")
    run = create_run(name, recipe_toml(recipe), job=name)
    train_run(run)
    return run


@pytest.fixture
def train():
    return _train


@pytest.fixture(scope="session")
def trained(tmp_path_factory, scenes, syllables):
    """A run of each task."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("FAIRTONE_HOME", str(tmp_path_factory.mktemp("home")))
        return {
            "classes": _train(scenes, "scenes", task="classes", steps=40, excerpt_s=0.25),
            "text": _train(syllables, "syllables", task="text", steps=120, learning_rate=0.01),
        }
