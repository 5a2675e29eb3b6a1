"""Synthetic singers who all sing the same pitches. Half are heard through a dull microphone."""

import numpy as np
import pandas as pd
import soundfile

import planted
from fairtone.io.notes import Notes

SPLITS = ["train"] * 120 + ["valid"] * 60
DULLING_HZ, DULLING_DB = [1000, 4000], [0, -20]
WHITENING = {"strength": 3.0, "adversary_whitens": True, "adversary_units": 32}
# Drawing is slow, and this many already go through the corpus eight times.
BATCHES = 200


def write_corpus(folder, seed):
    time_s, onset_s, rows = np.arange(2 * 16_000) / 16_000, 0.1 + 0.26 * np.arange(7), []
    dulling_db = np.interp(np.fft.rfftfreq(len(time_s), 1 / 16_000), DULLING_HZ, DULLING_DB)
    for number, split in enumerate(SPLITS):
        is_dull, rng = number % 2, np.random.default_rng([seed, number])
        notes = Notes(onset_s, onset_s + 0.2, 60.0 + rng.permutation(7))
        samples = rng.normal(0, rng.uniform(0.01, 0.04), len(time_s))
        samples += planted.tones(notes, time_s, rng)
        samples = np.fft.irfft(np.fft.rfft(samples) * 10 ** (is_dull * dulling_db / 20))
        soundfile.write(folder / f"{number}.wav", samples, 16_000)
        notes.save(folder / f"{number}.csv")
        microphone = "dull" if is_dull else "plain"
        rows.append([f"{number}.wav", f"{number}.csv", split, number, microphone, "yes"])
    columns = ["audio", "notes", "split", "speaker", "microphone", "synthetic"]
    pd.DataFrame(rows, columns=columns).to_csv(folder / "manifest.csv", index=False)
    return folder / "manifest.csv"


def trainer(folder, seed):
    """Return a function that trains a compact encoder, and gives its probe and its valid COnP."""
    manifest, batches = write_corpus(folder, seed), {}

    def train(name, settings=WHITENING):
        task = planted.task(
            manifest,
            seed=seed,
            steps=500,
            batch_size=16,
            frames=32,
            learning_rate=5e-3,
            network={"encoder": "compact", "width": 24, "dropout": 0.0},
            method={"name": name, "by": ["microphone"], **settings},
        )
        for step in range(1, task.step_count + 1):
            if (number := step % BATCHES) not in batches:
                batches[number] = planted.batch(task, step)
            task.step(batches[number], step)
        task.model.eval()
        results = task.evaluate(task.data.valid[0])["results"]
        return task.measure()["probe"]["microphone"], results["COnP"].mean()

    return train
