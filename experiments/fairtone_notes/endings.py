"""Measure how transcribers end notes that run into the next, and their notes where none are sung.

Legato needs known boundaries, which no real corpus here has. So there are three kinds of evidence:
synthetic humming and vowels, real notes that resampling divides with a step in pitch, and the gaps
that a model leaves where a real corpus's pitch track shows no break in the voice.
"""

import argparse
from collections.abc import Iterator
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.markdown_tables import print_markdown
from experiments.fairtone_notes.mixes import BACKING, examples_of
from fairtone.corpus.cache import Example
from fairtone.corpus.synthetic.singers import VOICE_TYPES, compose, random_singer
from fairtone.corpus.synthetic.voice import sing
from fairtone.io.notes import Notes
from fairtone.models.folders import DEFAULT_MODEL, SOLO_MODEL
from fairtone.models.transcription.decoding import held_while_voiced
from fairtone.models.transcription.transcriber import load_transcriber
from fairtone.tasks.note_metrics import note_scores
from fairtone.training.notes.warping import render_segment, warp
from fairtone.training.scoring import audio_of

CLIP_S = 8.0


def legato_sets(corpora: Path, split: str) -> dict[str, list[Example]]:
    rng, synthetic, stepped = np.random.default_rng(list(f"legato {split}".encode())), [], []
    for voice, style in product(VOICE_TYPES.values(), 2 * ("hum", "vowel")):
        sung = sing(compose(voice, style, CLIP_S, rng), random_singer(voice, rng), CLIP_S, rng)
        synthetic.append(Example(sung.audio.samples, sung.notes))
    for example in examples_of(corpora, "ssvd", split):
        # Steps down slow the clip, so its end needs room.
        warped = warp(example, 0, round(1.1 * len(example.samples)), 0, rng)
        stepped.append(Example(render_segment(warped.segment).numpy(), warped.notes))
    return {"synthetic humming and vowels": synthetic, "SSVD with legato steps": stepped}


def voiced_gaps_s(example: Example, notes: Notes) -> np.ndarray:
    """Return the gap after each note that the voice carries on into the next."""
    held = held_while_voiced(notes, example.track)
    return (held.offset_s - notes.offset_s)[:-1][held.offset_s[:-1] == held.onset_s[1:]]


def figures(corpora: Path, model: str, split: str) -> Iterator[tuple[str, float]]:
    transcriber = load_transcriber(model)

    def heard(examples: list[Example]) -> list[tuple[Example, Notes]]:
        return [(example, transcriber(audio_of(example))) for example in examples]

    for name, examples in legato_sets(corpora, split).items():
        scores = [note_scores(e.notes, notes)["COnPOff"] for e, notes in heard(examples)]
        yield f"COnPOff on {name}", 100 * np.mean(scores)
    for name in ("qbsh", "mir1k"):
        gaps_s = [voiced_gaps_s(*pair) for pair in heard(examples_of(corpora, name, split))]
        yield f"Mean gap in an unbroken voice on {name}, ms", 1000 * np.concatenate(gaps_s).mean()
    tracks = heard(examples_of(corpora, BACKING, split))
    minutes = sum(audio_of(track).duration_s for track, _ in tracks) / 60
    yield "Notes a minute on backing alone", sum(len(notes) for _, notes in tracks) / minutes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, help="folder of the corpora")
    parser.add_argument("--models", nargs="+", default=[SOLO_MODEL, DEFAULT_MODEL])
    parser.add_argument("--split", default="valid", choices=["valid", "test"])
    arguments = parser.parse_args()
    columns = {m: dict(figures(arguments.corpora, m, arguments.split)) for m in arguments.models}
    print_markdown(pd.DataFrame(columns).round(1).rename_axis("Measure").reset_index())


if __name__ == "__main__":
    main()
