"""Name the makam of real melodies through each front-end, with and without their microtones.

One synthetic voice sings each melody low and high, as performed and rounded to semitones. With a
folder of corpora it measures, and stores a study. It prints the stored study's table.
"""

import argparse
from collections.abc import Iterator
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from torch import Tensor
from torch.nn import functional

from benchmarks.markdown_tables import print_markdown
from experiments.store_study import ScoredRun, store
from fairtone.frontends import LABELS, create
from fairtone.grid import SAMPLE_RATE_HZ
from fairtone.io.runs import now
from fairtone.report.numbers import percent, points
from fairtone.stats.metric import mean_of
from fairtone.stats.table import SYSTEM, SideBySide
from fairtone.studies.benchmark import find_benchmarks
from fairtone.studies.scores import CLIP, MEL, SEED, score_table

STUDY, CORPUS = "frontends-makam", "makam_pitch"
SOURCE = (
    "Melodies of 998 Turkish makam recordings (Karakurt, Şentürk and Serra 2016; CC BY-NC-SA "
    "4.0), sung by one synthetic voice from a fixed tonic. A linear classifier reads counts of "
    "audio words, and is tested on other artists. Rounding also removes vibrato and glides."
)
PERFORMED, ROUNDED = "as performed", "rounded"
TONICS_HZ = {"low": 98.0, "high": 294.0}
RANGE_CENTS = (-900, 2100)
TRACK_HOP_SAMPLES = round(512 / 44100 * SAMPLE_RATE_HZ)
MAX_S = 30
VOWEL_FORMANTS_HZ = np.array(
    [(700, 1200, 2600), (450, 1900, 2600), (300, 2200, 3000), (480, 850, 2600), (330, 800, 2400)]
)
SYLLABLE_S, NOISE_DB = 0.4, -30
HARMONICS, CYCLE_SAMPLES = 48, 512
# None of these was tuned.
SEEDS, WORDS, FRAME_STEP, FOLDS, RIDGE = (0, 1), 512, 3, 5, 1.0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, nargs="?", help="folder of the corpora")
    if corpora := parser.parse_args().corpora:
        measure(corpora / CORPUS)
    print_markdown(table(find_benchmarks(STUDY)[0].clips))


@torch.inference_mode()
def measure(folder: Path) -> None:
    recordings, tracks = pd.read_csv(folder / "recordings.csv"), np.load(folder / "midi_cents.npz")
    melodies = [above_tonic(tracks[r.recording], r.tonic_hz) for r in recordings.itertuples()]
    makams, artists = (pd.factorize(recordings[column])[0] for column in ("makam", "artist"))
    tables: dict[tuple[str, int], list[pd.DataFrame]] = {}
    for register, pitch in product(TONICS_HZ, (PERFORMED, ROUNDED)):
        sung = melodies if pitch == PERFORMED else [np.round(cents, -2) for cents in melodies]
        for (name, seed), counts in count_words(sung, TONICS_HZ[register]):
            columns = {
                "speaker": [f"artist {artist + 1}" for artist in artists],
                "rendering": f"{register}, {pitch}",
                "register": register,
                "pitch": pitch,
                "label": [f"class {makam + 1}" for makam in makams],
                "predicted": [f"class {m + 1}" for m in predict(counts, makams, artists, seed)],
            }
            tables.setdefault((name, seed), []).append(pd.DataFrame(columns))
    runs = {}
    for (name, seed), parts in tables.items():
        results = pd.concat(parts, ignore_index=True).assign(corpus=CORPUS, split="test")
        results["audio"] = [f"clip {row + 1}" for row in results.index]
        runs[f"{STUDY}-{name}-{seed}"] = scored_run(name, seed, results)
    store(STUDY, runs, "Makam melodies")


def above_tonic(midi_cents: np.ndarray, tonic_hz: float) -> np.ndarray:
    """Return the last pitched frames in cents, with the melody in the tonic's own octave."""
    cents = midi_cents[midi_cents > 0] - 6900 - 1200 * np.log2(tonic_hz / 440)
    cents = cents - 1200 * np.floor((np.median(cents) + 100) / 1200)
    cents = cents[(RANGE_CENTS[0] < cents) & (cents < RANGE_CENTS[1])]
    return cents[-MAX_S * SAMPLE_RATE_HZ // TRACK_HOP_SAMPLES :]


class Voice:
    """It has one cycle of a wave for each vowel and semitone, and reads those at any pitch."""

    def __init__(self, tonic_hz: float) -> None:
        self._tonic_hz = tonic_hz
        semitones = np.arange(RANGE_CENTS[0] // 100, RANGE_CENTS[1] // 100 + 1)
        harmonics = np.arange(HARMONICS + 1)
        hz = tonic_hz * 2 ** (semitones[:, None] / 12) * harmonics
        peaks = 1 / (1 + ((hz[..., None] - VOWEL_FORMANTS_HZ[:, None, None]) / 120) ** 2)
        gains = (0.1 + peaks.sum(axis=-1)) * ((hz > 0) & (hz < 7000)) / np.maximum(harmonics, 1)
        cycles = np.fft.irfft(gains, CYCLE_SAMPLES)
        self._cycles = torch.tensor(0.1 * cycles / cycles.std(axis=-1, keepdims=True)).float()

    def sing(self, cents: np.ndarray, seed: int) -> Tensor:
        """The same seed gives the same vowels and noise, whatever the pitches."""
        random, track = torch.Generator().manual_seed(seed), torch.tensor(cents)
        syllable_frames = round(SYLLABLE_S * SAMPLE_RATE_HZ / TRACK_HOP_SAMPLES)
        vowels = torch.randint(len(self._cycles), (len(track),), generator=random)
        vowels = vowels[torch.arange(len(track)) // syllable_frames]
        semitones = ((track - RANGE_CENTS[0]) / 100).round().long()
        steps = self._tonic_hz * 2 ** (track / 1200) / SAMPLE_RATE_HZ
        phases = steps.repeat_interleave(TRACK_HOP_SAMPLES).cumsum(0).frac()
        places = (phases * CYCLE_SAMPLES).long().view(len(track), -1)
        audio = self._cycles[vowels, semitones].gather(1, places).view(1, -1)
        return audio + 0.1 * 10 ** (NOISE_DB / 20) * torch.randn(audio.shape, generator=random)


def count_words(
    melodies: list[np.ndarray], tonic_hz: float
) -> Iterator[tuple[tuple[str, int], Tensor]]:
    """Yield a bag of audio words for each melody, by front-end and seed.

    The words are random frames of slow glides through the range, so no recording chooses them.
    """
    voice, banks = Voice(tonic_hz), {name: create(name) for name in LABELS}
    glides = voice.sing(np.tile(np.r_[slice(*RANGE_CENTS)], 5).astype(float), len(melodies))
    words, counts = {}, {name: [] for name in banks}
    for name, bank in banks.items():
        frames = bank(glides)[0].T
        picks = [np.random.default_rng(s).choice(len(frames), WORDS, replace=False) for s in SEEDS]
        words[name] = frames[np.concatenate(picks)].numpy()
    for number, cents in enumerate(melodies):
        audio = voice.sing(cents, number)
        for name, bank in banks.items():
            frames, own = bank(audio)[0, :, ::FRAME_STEP].T.numpy(), words[name]
            nearness = frames @ own.T - np.square(own).sum(axis=1) / 2
            nearest = nearness.reshape(-1, len(SEEDS), WORDS).argmax(axis=2)
            counts[name].append([np.bincount(ids, minlength=WORDS) for ids in nearest.T])
    for name, (place, seed) in product(banks, enumerate(SEEDS)):
        yield (name, seed), torch.tensor(np.array(counts[name])[:, place]).float()


def predict(counts: Tensor, makams: np.ndarray, artists: np.ndarray, seed: int) -> np.ndarray:
    """Predict each recording's makam by ridge regression on the other folds' artists."""
    features = functional.normalize(counts.sqrt())
    targets = functional.one_hot(torch.tensor(makams)).float()
    folds = np.random.default_rng(seed).permutation(artists.max() + 1)[artists] % FOLDS
    predicted = np.zeros_like(makams)
    for is_test in (folds == fold for fold in range(FOLDS)):
        centred = features - features[~is_test].mean(dim=0)
        train = centred[~is_test]
        gram = train.T @ train + RIDGE * torch.eye(train.shape[1])
        weights = torch.linalg.solve(gram, train.T @ targets[~is_test])
        predicted[is_test] = (centred[is_test] @ weights).argmax(dim=1)
    return predicted


def scored_run(frontend: str, seed: int, results: pd.DataFrame) -> ScoredRun:
    recipe = {"name": STUDY, "task": "classes", "seed": seed}
    record = recipe | {
        "command": "python -m experiments.frontends_makam.measure CORPORA",
        "source": SOURCE,
        "data": {CORPUS: {"is_synthetic": True}},
        "finished_at": now(),
    }
    return ScoredRun(record, recipe | {"frontend": {"name": frontend, "matched": False}}, results)


def table(clips: pd.DataFrame) -> pd.DataFrame:
    def compare(rows: pd.DataFrame, baseline: str) -> SideBySide:
        is_right = (rows["label"] == rows["predicted"]).to_numpy(float)
        return score_table(rows, mean_of(is_right)).against(baseline, pair_seeds=True)

    # A melody is one clip, however it is rendered.
    clips = clips.assign(**{CLIP: clips.groupby([SYSTEM, SEED, "rendering"]).cumcount()})
    columns = {}
    for register, rows in clips.groupby("register", sort=False):
        performed = compare(rows[rows["pitch"] == PERFORMED], MEL)
        columns[f"Accuracy, {register} (%)"] = {
            name: percent(gaps.overall_estimate) for name, gaps in performed.gaps.items()
        }
        columns[f"Against mel, {register}"] = {
            name: points(change) for name, change in performed.overall_changes.items()
        }
        columns[f"Over rounded, {register}"] = {
            name: points(compare(own.assign(**{SYSTEM: own["pitch"]}), ROUNDED).changes[0].overall)
            for name, own in rows.groupby(SYSTEM)
        }
    found = pd.DataFrame(columns).reindex(list(LABELS)).rename(index=LABELS)
    return found.fillna("").reset_index(names="Front-end")


if __name__ == "__main__":
    main()
