"""Score a transcriber's thresholds on singing that is in no test split, best first.

The onset thresholds are scored by COn. The activity threshold ends a note, so it is scored by
COnPOff, mostly on legato.

No valid split has both notes and sung words. But each RAVDESS clip has seven syllables on seven
notes, so there the count of notes is scored. The model must not have been trained on RAVDESS.
"""

import argparse
from collections import defaultdict
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.markdown_tables import print_markdown
from experiments.fairtone_notes.endings import legato_sets
from experiments.fairtone_notes.mixes import BACKING, examples_of, over_backing
from fairtone.corpus.cache import Example, cached_corpus
from fairtone.corpus.manifest import read_manifest
from fairtone.io.notes import Notes
from fairtone.models.folders import DEFAULT_MODEL
from fairtone.models.transcription.decoding import decode
from fairtone.models.transcription.transcriber import Transcriber, load_transcriber
from fairtone.tasks.note_metrics import note_scores
from fairtone.training.notes.clip_sets import synthetic_examples
from fairtone.training.notes.trainer import harder_copies
from fairtone.training.scoring import audio_of

ONSET_CANDIDATES = {"onset": (0.3, 0.4, 0.5, 0.6), "crowding": (0.0, 0.3, 0.6)}
OFFSET_CANDIDATES = {"active": (0.3, 0.4, 0.5, 0.6, 0.7, 0.8)}
RAVDESS_NOTES = 7
SYNTHETIC_CLIPS = 42


def held_out(corpora: Path) -> dict[str, list[Example]]:
    ssvd, ravdess = (cached_corpus(read_manifest(corpora / name)) for name in ("ssvd", "ravdess"))
    sets, rng = defaultdict(list), np.random.default_rng(0)
    for example in ssvd.split("valid").examples:
        for variant, copy in [("", example), *harder_copies(example, rng)]:
            sets[f"SSVD{variant}"].append(copy)
    backing = examples_of(corpora, BACKING, "valid")
    for name in ("SSVD", "SSVD lowered"):
        sets[f"{name} over backing"] = list(over_backing(sets[name], backing))
    sung_words = [*ravdess.split("train").examples, *ravdess.split("valid").examples]
    return sets | {
        "Synthetic": list(synthetic_examples(SYNTHETIC_CLIPS, "valid")),
        "RAVDESS count": sung_words,
        "RAVDESS count over backing": list(over_backing(sung_words, backing)),
    }


def legato_and_solfege(corpora: Path) -> dict[str, list[Example]]:
    sets = legato_sets(corpora, "valid") | {"SSVD": examples_of(corpora, "ssvd", "valid")}
    backing = examples_of(corpora, BACKING, "valid")
    return sets | {
        f"{name} over backing": list(over_backing(sets[name], backing)) for name in sets
    }


def f1(reference: Notes | None, found: Notes, metric: str) -> float | None:
    if reference is None:
        return 2 * min(len(found), RAVDESS_NOTES) / (len(found) + RAVDESS_NOTES)
    return note_scores(reference, found)[metric]


def rank_thresholds(
    transcriber: Transcriber,
    sets: dict[str, list[Example]],
    candidates: dict[str, tuple[float, ...]],
    metric: str,
) -> pd.DataFrame:
    rows = []
    for name, examples in sets.items():
        for example in examples:
            frames = transcriber.frames(audio_of(example))
            for values in product(*candidates.values()):
                setting = dict(zip(candidates, values, strict=True))
                found = decode(frames, replace(transcriber.thresholds, **setting))
                rows.append({**setting, name: f1(example.notes, found, metric)})
    table = 100 * pd.DataFrame(rows).groupby(list(candidates)).mean()
    table["Mean"] = table.mean(axis=1)
    return table.sort_values("Mean", ascending=False).round(2).reset_index()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, help="folder of the corpora")
    parser.add_argument("--model", default=DEFAULT_MODEL)
    arguments = parser.parse_args()
    transcriber, corpora = load_transcriber(arguments.model), arguments.corpora
    print_markdown(rank_thresholds(transcriber, held_out(corpora), ONSET_CANDIDATES, "COn"))
    print_markdown(
        rank_thresholds(transcriber, legato_and_solfege(corpora), OFFSET_CANDIDATES, "COnPOff")
    )


if __name__ == "__main__":
    main()
