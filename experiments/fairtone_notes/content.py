"""Fit the classifier behind a transcriber's warnings, or count how often those are right.

Several singers are always a mix of solo recordings, since no corpus has a real ensemble.
"""

import argparse
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import safetensors.torch
import torch

from benchmarks.markdown_tables import print_markdown
from experiments.fairtone_notes.mixes import BACKING, examples_of, mixed, over_backing
from fairtone.corpus.cache import Example, cached_corpus
from fairtone.corpus.manifest import read_manifest
from fairtone.models.folders import CONTENT_FILE, DEFAULT_MODEL, find_model
from fairtone.models.transcription.configs import GRID
from fairtone.models.transcription.content import (
    WINDOW_FRAMES,
    Content,
    ContentClassifier,
    content_features,
)
from fairtone.models.transcription.spectra import recording_level
from fairtone.models.transcription.transcriber import load_transcriber
from fairtone.training.notes.acoustics import degrade
from fairtone.training.notes.clip_sets import sung_examples, synthetic_examples
from fairtone.training.notes.warping import render_segment, warp
from fairtone.training.scoring import audio_of, evenly

SINGING = ("ssvd", "ssvd", "mir1k", "mir1k", "qbsh", "pjs")
MADE_SINGING = ("synthetic", "sung syllables")
SPEECH = ("speechocean", "common_voice")
BACKINGS = (BACKING, "rendered_backing")
WINDOWS = {
    Content.ONE_SINGER: 1600,
    Content.SPEECH: 600,
    Content.SEVERAL_SINGERS: 1000,
    Content.NO_SINGER: 600,
}
WINDOW_SAMPLES = WINDOW_FRAMES * GRID.hop_samples
STEPS, BATCH_SIZE = 3000, 64


class Windows:
    """Draws windows of each kind from the train splits."""

    def __init__(self, corpora: Path) -> None:
        names = {*SINGING, *SPEECH, *BACKINGS, "esc10"}
        self.clips = {name: examples_of(corpora, name, "train") for name in names}
        self.clips["synthetic"] = list(synthetic_examples(900, "train"))
        # Speech that a vocoder makes sing leaves the way of holding a pitch as the only cue.
        syllables = cached_corpus(read_manifest(corpora / "mandarin_syllables")).split("train")
        self.clips["sung syllables"] = list(sung_examples(syllables, 500))
        self.rng = np.random.default_rng(0)

    def cut(self, *names: str) -> np.ndarray:
        rng, clips = self.rng, self.clips[self.rng.choice(names)]
        clip, semitones = clips[rng.integers(len(clips))], rng.uniform(-3, 3) * rng.integers(2)
        spare_s = len(clip.samples) / GRID.sample_rate_hz - WINDOW_FRAMES * GRID.hop_s
        start_s = rng.uniform(min(spare_s, 0), max(spare_s, 0))
        segment = warp(Example(clip.samples), start_s, WINDOW_SAMPLES, semitones).segment
        return render_segment(segment).numpy() / recording_level(clip.samples)

    def __call__(self, kind: Content) -> torch.Tensor:
        rng = self.rng
        if kind is Content.NO_SINGER:
            samples = self.cut(*BACKINGS, "esc10")
        elif kind is Content.SEVERAL_SINGERS:
            gains = 10 ** (-rng.uniform(0, 6, rng.choice([2, 2, 3, 4])) / 20)
            samples = np.sum([gain * self.cut(*SINGING) for gain in gains], axis=0)
        else:
            samples = self.cut(*(SPEECH if kind is Content.SPEECH else (*SINGING, *MADE_SINGING)))
        if rng.random() < 0.4:
            # The spoken clips are short, and silence around a voice must not be taken for speech.
            lead, tail = rng.integers(0, WINDOW_SAMPLES // 4, 2)
            samples = np.pad(samples[lead : WINDOW_SAMPLES - tail], (lead, tail))
        if kind is not Content.NO_SINGER and rng.random() < 0.4:
            samples = samples + 10 ** (-rng.uniform(-3, 12) / 20) * self.cut(*BACKINGS)
        window = torch.tensor(samples / (recording_level(samples) or 1), dtype=torch.float32)
        return degrade(window, rng) if rng.random() < 0.5 else window


def fit(corpora: Path, model: str) -> None:
    network, draw = load_transcriber(model).network.eval(), Windows(corpora)
    kinds = [kind for kind, count in WINDOWS.items() for _ in range(count)]
    with torch.no_grad():
        # Neighbouring frames say much the same, so every third is enough.
        rows = [content_features(network.encode([draw(kind)]))[0, ::3].clone() for kind in kinds]
    features, labels = torch.stack(rows), torch.tensor([list(Content).index(k) for k in kinds])
    torch.manual_seed(0)
    classifier = ContentClassifier(network.feature_size)
    optimizer = torch.optim.AdamW(classifier.parameters(), weight_decay=0.1)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 0.01, total_steps=STEPS)
    for batch in torch.randint(len(labels), (STEPS, BATCH_SIZE)):
        logits = classifier(features[batch]).mean(dim=1)
        optimizer.zero_grad()
        torch.nn.functional.cross_entropy(logits, labels[batch]).backward()
        optimizer.step()
        schedule.step()
    safetensors.torch.save_file(classifier.state_dict(), find_model(model) / CONTENT_FILE)


def held_out(corpora: Path, split: str, most: int) -> Iterator[tuple[Content, str, list[Example]]]:
    def some(name: str) -> list[Example]:
        examples = examples_of(corpora, name, split)
        return [examples[place] for place in evenly(len(examples), most)]

    is_test, backing = split == "test", some(BACKING)
    for name in ("ssvd", "mir1k", "qbsh", "ravdess", *(("marg", "singreal") if is_test else ())):
        yield Content.ONE_SINGER, name, some(name)
    singers = some("mir1k")
    yield Content.ONE_SINGER, "mir1k over backing", list(over_backing(singers, backing))
    for name in SPEECH if is_test else SPEECH[:1]:
        yield Content.SPEECH, name, some(name)
    # The manifest lists each singer's clips together, so these are another singer's.
    others = [np.resize(e.samples, 30 * GRID.sample_rate_hz) for e in singers]
    others = others[len(others) // 2 :] + others[: len(others) // 2]
    duets = [mixed(*pair) for pair in zip(singers, others, strict=True)]
    yield Content.SEVERAL_SINGERS, "two of mir1k, mixed", duets
    yield Content.NO_SINGER, BACKING, backing
    other = "esc10" if is_test else "rendered_backing"
    yield Content.NO_SINGER, other, some(other)


def verdicts(corpora: Path, model: str, split: str, most: int) -> pd.DataFrame:
    """Return the percentage of each set's clips that is judged to hold each kind of content."""
    transcriber, rows = load_transcriber(model), []
    for truth, name, examples in held_out(corpora, split, most):
        counts = Counter(transcriber.transcription(audio_of(e)).content for e in examples)
        shares = {kind.value: round(100 * counts[kind] / len(examples)) for kind in Content}
        rows.append({"Holds": truth.value, "Corpus": name, "Clips": len(examples)} | shares)
    return pd.DataFrame(rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, help="folder of the corpora")
    parser.add_argument("--model", default=DEFAULT_MODEL)
    parser.add_argument("--fit", action="store_true", help="write it to the model's folder first")
    parser.add_argument("--split", default="valid", choices=["valid", "test"])
    arguments = parser.parse_args()
    if arguments.fit:
        fit(arguments.corpora, arguments.model)
    print_markdown(verdicts(arguments.corpora, arguments.model, arguments.split, most=100))


if __name__ == "__main__":
    main()
