"""A synthetic corpus whose groups sing the same pitches, and differ only in a planted whistle."""

from pkgutil import resolve_name

import numpy as np
import pandas as pd
import soundfile
import torch

from fairtone.io.notes import Notes
from fairtone.io.runs import create_run
from fairtone.pitch import midi_to_hz
from fairtone.training.device import Device
from fairtone.training.plan import make_recipe, recipe_toml
from fairtone.training.running import cache_corpora, train_run
from fairtone.training.trainer import Splits

WHISTLE_HZ = [2500, 3000, 3500]
SPLITS = ["train"] * 12 + ["valid"] * 4 + ["test"] * 2


def write_corpus(folder, *, plain_midi=60, whistling_midi=60):
    folder.mkdir()
    time_s, rows = np.arange(4 * 16_000) / 16_000, []
    onset_s = np.arange(0.1, 3.7, 0.26)
    for number, split in enumerate(SPLITS):
        whistles, rng = number % 2, np.random.default_rng(number)
        lowest_midi = whistling_midi if whistles else plain_midi
        notes = Notes(onset_s, onset_s + 0.2, lowest_midi + rng.permutation(14) % 7.0)
        samples = rng.normal(0, 0.1, len(time_s))
        samples += tones(notes, time_s, rng)
        samples += whistles * 0.1 * np.sin(2 * np.pi * time_s[:, None] * WHISTLE_HZ).sum(axis=1)
        soundfile.write(folder / f"{number}.wav", samples, 16_000)
        notes.save(folder / f"{number}.csv")
        rows.append(
            {
                "audio": f"{number}.wav",
                "notes": f"{number}.csv",
                "split": split,
                "speaker": f"singer {number}",
                "cue": "whistle" if whistles else "plain",
                "city": "ABC"[number // 2 % 3],
                "age": 20 + 7 * number % 41,
                "synthetic": "yes",
            }
        )
    pd.DataFrame(rows).to_csv(folder / "manifest.csv", index=False)
    return folder / "manifest.csv"


def tones(notes, time_s, rng):
    samples = np.zeros(len(time_s))
    for start_s, end_s, midi in notes.to_dataframe().to_numpy():
        sung = (time_s > start_s) & (time_s < end_s)
        cycles = midi_to_hz(midi + rng.uniform(-0.2, 0.2)) * time_s[sung, None] * [1, 2, 3, 4]
        samples[sung] = np.sin(2 * np.pi * cycles) @ rng.uniform(0.03, 0.2, 4)
    return samples


def changed(manifest, name, change):
    """Write a manifest beside the first, from what ``change`` returns for its rows."""
    path = manifest.with_name(f"{name}.manifest.csv")
    change(pd.read_csv(manifest, dtype=str)).to_csv(path, index=False)
    return path


def recipe(manifest, material=None, **values):
    tiny = {
        "steps": 2,
        "batch_size": 8,
        "frames": 30,
        "augmentation": {"acoustics": False, "tempo": False},
        "validation": {"max_clips": 0},
        "compute": {"device": "cpu", "precision": "fp32"},
        "corpora": [{"manifest": str(manifest), **(material or {})}],
    }
    if values.get("task", "notes") != "notes":
        tiny = {key: tiny[key] for key in ("steps", "batch_size", "compute", "corpora")}
    elif "init" not in values:
        tiny["network"] = {"encoder": "compact", "width": 16}
    return make_recipe(tiny | values, "the test's recipe")


def task(manifest, material=None, **values):
    made = recipe(manifest, material, **values)
    [corpus] = cache_corpora(made)
    torch.manual_seed(made.seed)
    data = Splits({0: corpus.split("train")}, {0: corpus.split("valid")})
    return resolve_name(made.trainer_class)(made, data, Device(made.compute))


def batch(built, step=1):
    return built.device.put(built.load_batch(step, range(built.recipe.batch_size)))


def new_run(name, manifest, material=None, **values):
    return create_run(name, recipe_toml(recipe(manifest, material, **values)))


def trained(name, manifest, material=None, **values):
    train_run(run := new_run(name, manifest, material, **values))
    return run
