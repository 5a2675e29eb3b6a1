"""Score the bundled model and its peers on real singing, and print a Markdown table.

With --store it also runs the transposition test on marg, and writes the audits that the app shows.
With no folder of corpora it prints the table from those.
"""

import argparse
import sys
from collections import defaultdict
from collections.abc import Iterator
from itertools import product
from pathlib import Path

import pandas as pd
from fairtone.auditing.record import Audit
from fairtone.auditing.run import run_audit
from fairtone.auditing.stored import StoredAudit, bundled_audits, write_audit

from fairtone.auditing.shifts import with_shifts
from fairtone.auditing.systems import System, model_system
from fairtone.auditing.table import gaps
from fairtone.corpus.manifest import Corpus, read_manifest
from fairtone.corpus.statistics import pitch_histogram
from fairtone.models.folders import DEFAULT_MODEL
from fairtone.stats.gaps import GroupScore
from markdown_tables import print_markdown
from peers import PEERS

# Each corpus, the metrics that its labels support, and the column that divides it.
CORPORA = {
    "ssvd": (("COnPOff", "COnP", "COn"), "register"),
    "marg": (("COnP", "COn"), "gender"),
    "singreal": (("COnP", "COn"), None),
    "mir1k": (("RPA",), "gender"),
}
SOURCES = {
    "ssvd": "A subset of SSVD v2.0 (HUST), as 16 kHz Opus. Onsets and offsets are its authors'. "
    "Pitches are model-labelled by SwiftF0, which favours that system. Register is not gender.",
    "marg": "MARG (Seoul National University): 3 women and 6 men sing the same three songs, here "
    "as 16 kHz Opus. Its pitches are whole semitones, which limits COnP, and it has no offsets.",
    "singreal": "SingReal (Schwabe, Murgul and Heizmann 2022): amateurs on phones, as 16 kHz "
    "Opus. Its pitches are whole semitones and its offsets come from aligned MIDI, so read COn.",
    "mir1k": "A subset of MIR-1K's voice channel (Hsu and Jang 2010), as 16 kHz Opus. It has "
    "pitch tracks and no notes.",
}
TRANSPOSED_CORPUS = "marg"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, nargs="?", help="folder of the corpora")
    parser.add_argument("--systems", nargs="+", default=[*PEERS, DEFAULT_MODEL])
    parser.add_argument("--split", default="test", help="use valid to choose between models")
    parser.add_argument("--store", type=Path, help="folder for the audits that the app shows")
    arguments = parser.parse_args()
    if arguments.corpora:
        audits = list(measured(**vars(arguments)))
    else:
        audits = sorted(
            (stored.audit for stored in bundled_audits()),
            key=lambda audit: (audit.system_name == DEFAULT_MODEL, audit.system_name.lower()),
        )
    rows = defaultdict[tuple[str, str, str], dict[str, str]](dict)
    for name, (metrics, by) in CORPORA.items():
        for metric, audit in product(metrics, [one for one in audits if one.corpus_name == name]):
            for group, score in scores(audit, metric, by):
                rows[name, metric, group][audit.system_name] = cell(score)
    table = pd.DataFrame(rows.values(), pd.MultiIndex.from_tuples(rows)).fillna("n/a")
    print_markdown(table.rename_axis(["Corpus", "Metric", "Clips"]).reset_index())


def measured(corpora: Path, systems: list[str], split: str, store: Path | None) -> Iterator[Audit]:
    built = [PEERS[name]() if name in PEERS else model_system(name) for name in systems]
    for name in CORPORA:
        corpus = read_manifest(corpora / name)
        for system in built if split in corpus.splits else ():
            print(f"Scoring {system.name} on {name}.", file=sys.stderr)
            yield (audit := run_audit(corpus, split, system))
            if store and audit.scored_metrics:
                write(audit, corpus.split(split), system, store)


def scores(audit: Audit, metric: str, by: str | None) -> Iterator[tuple[str, GroupScore]]:
    clips = audit.clips.assign(everyone="all")
    for column in filter(None, ("everyone", by)):
        yield from gaps(clips, by=column, score=metric).metrics[metric].groups.items()


def cell(group: GroupScore) -> str:
    if group.score is None:
        return "n/a"
    if group.low is None or group.high is None:
        return f"{100 * group.score:.1f}"
    return f"{100 * group.score:.1f} ({100 * group.low:.0f}–{100 * group.high:.0f})"


def write(audit: Audit, corpus: Corpus, system: System, folder: Path) -> None:
    name = audit.corpus_name
    if name == TRANSPOSED_CORPUS:
        audit = with_shifts(audit, corpus, system)
    by = CORPORA[name][1]
    histograms = {by: pitch_histogram(corpus, by)} if by else {}
    stored = StoredAudit(audit, histograms, SOURCES[name], "make results CORPORA=DIR")
    write_audit(folder / f"{name}-{system.name.lower()}", stored)


if __name__ == "__main__":
    main()
