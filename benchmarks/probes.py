"""Run ABX on real syllables and the interval test, and print the tables in docs/probes.md.

With --store it writes the results that the app shows. With no folder of corpora it measures
nothing, and prints the stored results.
"""

import argparse
import re
from pathlib import Path

import pandas as pd

from fairtone.corpus.manifest import read_manifest
from fairtone.frontends import LABELS
from fairtone.probes.abx import ALL_TASKS, Task
from fairtone.probes.costs import Costs, write_costs
from fairtone.probes.stored import StoredCorpus, StoredProbes, bundled_probes, write_probes
from fairtone.probes.summary import AbxFindings, group_table, overview_table
from fairtone.probes.syllables import run_abx
from fairtone.probes.tones import run_intervals
from fairtone.probes.voices import survey_pitch, voiced_seconds

SETTINGS = (False, True)
# Each corpus: its credit, its confounds, and the columns by which its pitch is counted.
CORPORA = {
    "mandarin_syllables": (
        "138 Mandarin syllables in 4 tones by 3 voices, as 16 kHz Opus. From gcin-voice (Edward "
        "Liu, GPL-3 or LGPL-3; Chu Lo, CC BY 3.0) and audio-cmn (Wang Chen, CC BY-SA 3.0).",
        "There is one low voice (liu) and two high ones, each with its own microphone, so pitch, "
        "speaker and recording cannot be told apart. The syllables are read one at a time.",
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
    parser.add_argument("--store", type=Path, help="folder for the results that the app shows")
    arguments = parser.parse_args()
    stored = measure(arguments.corpora) if arguments.corpora else bundled_probes()
    if arguments.store:
        write_probes(arguments.store, stored)
        write_costs(arguments.store, documented_costs())
    print_tables(stored)


def measure(corpora: Path) -> StoredProbes:
    return StoredProbes(
        {name: measure_corpus(corpora / name) for name in CORPORA},
        [run_intervals(list(LABELS), matched=matched) for matched in SETTINGS],
        "python benchmarks/probes.py CORPORA --store assets/probes",
    )


def measure_corpus(folder: Path) -> StoredCorpus:
    corpus = read_manifest(folder)
    source, confounds, groupings = CORPORA[folder.name]
    runs = []
    if "tone" in corpus.attributes:
        for matched in SETTINGS:
            runs += run_abx(corpus, ALL_TASKS, list(LABELS), matched=matched)
    else:
        corpus = corpus.split("test")
    survey = survey_pitch(corpus)
    pitch = {by: voiced_seconds(corpus, [by], survey) for by in groupings}
    return StoredCorpus(source, confounds, pitch, runs)


def documented_costs() -> Costs:
    """Read the forward times that benchmarks/frontends.py printed on an idle machine."""
    page = (Path(__file__).parents[1] / "docs" / "frontends.md").read_text(encoding="utf-8")
    times_ms = dict(re.findall(r"^\| (.+?) \| forward \| ([\d.]+) ms", page, re.MULTILINE))
    return Costs(
        {name: float(times_ms[label]) for name, label in LABELS.items()},
        "Cost is a forward pass of the front-end alone over 8 × 5 s, on one idle CPU thread.",
        "OMP_NUM_THREADS=1 python benchmarks/frontends.py",
    )


def print_tables(stored: StoredProbes) -> None:
    for matched in SETTINGS:
        setting = "matched" if matched else "as the paper sets them"
        for name, corpus in stored.corpora.items():
            runs = [run for run in corpus.runs if run.matched == matched]
            if runs:
                scores = {run.task.title: run.over_syllables() for run in runs}
                print_markdown(f"{name}, {setting}", overview_table(scores))
            if (tones := corpus.run(Task("tone"), matched)) and tones.speakers > 1:
                found = AbxFindings.of(tones)
                print_markdown("Tones, against mel", found.table)
                print_markdown("Tones, by voice", group_table(found.by_group))
        intervals = stored.interval_test(matched).scores()
        print_markdown(f"Synthetic intervals, {setting}", overview_table(intervals))
        print_markdown("Quarter tone, by register", group_table(intervals["Quarter tone"]))


def print_markdown(title: str, table: pd.DataFrame) -> None:
    rows = [table.columns, ["---"] * table.shape[1], *table.fillna("").to_numpy()]
    print(title, "", *(f"| {' | '.join(row)} |" for row in rows), "", sep="\n")


if __name__ == "__main__":
    main()
