"""Run ABX on real syllables and the interval test, and print their tables for the manual.

With a folder of corpora it measures, and writes the results that the app shows to --store. It
prints the tables of those in assets/probes.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.markdown_tables import print_markdown
from fairtone.corpus.manifest import read_manifest
from fairtone.frontends import LABELS
from fairtone.io.store import write_tables
from fairtone.report.cultures.probes import tests_table
from fairtone.report.numbers import percent, points
from fairtone.studies.probes.abx import ALL_TASKS, AbxRun, AbxTask, run_abx
from fairtone.studies.probes.deficit import voiced_seconds
from fairtone.studies.probes.intervals import run_intervals
from fairtone.studies.probes.stored import (
    FORMAT_VERSION,
    INTERVALS_FILE,
    StoredCorpus,
    bundled_intervals,
    bundled_probes,
    write_probe,
)
from fairtone.studies.scores import Scores

SETTINGS = (False, True)
MANDARIN_TEST = "mandarin_syllables_test"
MANDARIN_CONFOUNDS = (
    "There is one low voice (liu) and two high ones, each with its own microphone, so pitch, "
    "speaker and recording cannot be told apart. The syllables are read one at a time."
)
# Each corpus: its credit, its confounds, and the columns by which its pitch is counted.
CORPORA = {
    "mandarin_syllables": (
        "138 Mandarin syllables in 4 tones by 3 voices, as 16 kHz Opus. From gcin-voice (Edward "
        "Liu, GPL-3 or LGPL-3; Chu Lo, CC BY 3.0) and audio-cmn (Wang Chen, CC BY-SA 3.0).",
        f"{MANDARIN_CONFOUNDS} Dual was tuned on most of them, and {MANDARIN_TEST} holds those "
        "that it was not tuned on.",
        ["speaker"],
    ),
    "cantonese_syllables": (
        "149 Cantonese syllables in 6 tones by one man, as 16 kHz Opus. From 粵音資料集叢 "
        "(jyutnet), CC BY-SA 4.0.",
        "There is one voice, so no gap between voices. Voice, microphone and syllables all differ "
        "from the Mandarin set's, so a difference between the two is no language gap.",
        ["speaker"],
    ),
    "common_voice": (
        "The test split of a subset of Mozilla Common Voice 6.1 (CC0), as 16 kHz Opus.",
        "Languages differ in their shares of women and men, and that moves their pitch.",
        ["tonality", "language", "gender"],
    ),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, nargs="?", help="folder of the corpora")
    parser.add_argument("--store", type=Path, default=Path("assets/probes"))
    arguments = parser.parse_args()
    if arguments.corpora:
        measure(arguments.corpora, arguments.store)
    print_tables(bundled_probes())


def measure(corpora: Path, store: Path) -> None:
    measured = [measure_corpus(corpora / name) for name in CORPORA]
    for corpus in *measured, measure_test_tones(corpora / "mandarin_syllables"):
        runs = list(map(without_labels, corpus.runs))
        write_probe(store / corpus.name, replace(corpus, runs=runs))
    trials = pd.concat(
        run_intervals(list(LABELS), matched=matched).assign(matched=int(matched))
        for matched in SETTINGS
    )
    tables = {"scores": trials}
    write_tables(store / INTERVALS_FILE, FORMAT_VERSION, {}, tables, "%g", is_compressed=True)


def without_labels(run: AbxRun) -> AbxRun:
    """Number the sets of syllables at random, and lose the manifest's order of rows."""
    codes, names = pd.factorize(run.clips[run.task.shared])
    sets = np.random.default_rng(0).permutation(len(names))[codes]
    table = pd.DataFrame({"speaker": run.clips["speaker"], run.task.shared: sets})
    table = table.assign(triples=run.triples).join(run.right)
    table = table.sort_values(list(table), ignore_index=True)
    clips, triples = table[["speaker", run.task.shared]].astype(str), table["triples"].to_numpy()
    return AbxRun(run.task, run.matched, clips, table[list(run.right)], triples, run.is_synthetic)


def measure_corpus(folder: Path) -> StoredCorpus:
    corpus = read_manifest(folder)
    source, confounds, groupings = CORPORA[folder.name]
    runs = []
    if "tone" in corpus.attributes:
        for matched in SETTINGS:
            runs += run_abx(corpus, ALL_TASKS, list(LABELS), matched=matched)
    else:
        corpus = corpus.split("test")
    pitch = voiced_seconds(corpus, {by: [by] for by in groupings})
    return StoredCorpus(folder.name, pitch, runs, source, confounds)


def measure_test_tones(folder: Path) -> StoredCorpus:
    """Run tone ABX on the Mandarin test split, the only syllables that dual was not tuned on."""
    corpus, runs = read_manifest(folder).split("test"), []
    for matched in SETTINGS:
        runs += run_abx(corpus, [AbxTask("tone")], list(LABELS), matched=matched)
    source, *_ = CORPORA[folder.name]
    confounds = f"{MANDARIN_CONFOUNDS} Dual was not tuned on these."
    return StoredCorpus(MANDARIN_TEST, {}, runs, f"The test split of {source}", confounds)


def print_tables(stored: dict[str, StoredCorpus]) -> None:
    mandarin, cantonese = (stored[f"{n}_syllables"] for n in ("mandarin", "cantonese"))
    print("Mandarin\n")
    print_markdown(tests_table(syllable_tests(mandarin)))
    print("Mandarin tones, by voice\n")
    tones = syllable_tests(mandarin)["Tones"]
    held_out = groups_table(syllable_tests(stored[MANDARIN_TEST])["Tones"])["liu"]
    changes = {LABELS[name]: points(one) for name, one in tones.compared.gap_changes.items()}
    table = groups_table(tones).assign(
        **{"Gap against mel's": changes, "liu, test split": held_out}
    )
    print_markdown(table.fillna("").reset_index(names="ABX (%)"))
    print("Cantonese\n")
    print_markdown(tests_table(syllable_tests(cantonese)))

    print("Intervals, on synthetic tones\n")
    own, matched = map(bundled_intervals, SETTINGS)
    table = tests_table(own | {"Quarter tone, matched": matched["Quarter tone"]})
    lowest = groups_table(own["Quarter tone"]).iloc[:, 0]
    print_markdown(table.assign(**{f"Quarter tone, {lowest.name}": lowest.tolist()}))


def groups_table(scores: Scores) -> pd.DataFrame:
    estimates = {LABELS[name]: gaps.group_estimates for name, gaps in scores.gaps.items()}
    return pd.DataFrame(estimates).map(percent).T


def syllable_tests(corpus: StoredCorpus) -> dict[str, Scores]:
    runs = {
        "Tones": corpus.run(AbxTask("tone"), matched=False),
        "Vowels": corpus.run(AbxTask("final"), matched=False),
        "Consonants": corpus.run(AbxTask("initial"), matched=False),
        "Tones, matched": corpus.run(AbxTask("tone"), matched=True),
        "Tones across speakers": corpus.run(AbxTask("tone", across=True), matched=False),
    }
    return {title: run.over_syllables() for title, run in runs.items() if run}


if __name__ == "__main__":
    main()
