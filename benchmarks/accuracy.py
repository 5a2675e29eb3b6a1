"""Score the bundled model and its peers on real singing, and print a Markdown table.

With --store it also runs the transposition test on marg, and writes the audits that the app shows.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

from fairtone.audit.record import Audit
from fairtone.audit.run import run_audit
from fairtone.audit.shifts import with_shifts
from fairtone.audit.stored import StoredAudit, write_audit
from fairtone.audit.systems import System, model_system
from fairtone.corpus.manifest import Corpus, read_manifest
from fairtone.corpus.statistics import pitch_histogram
from fairtone.fairness import GroupScore, gaps
from fairtone.store.models import DEFAULT_MODEL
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
    parser.add_argument("corpora", type=Path, help="folder of the corpora")
    parser.add_argument("--systems", nargs="+", default=[*PEERS, DEFAULT_MODEL])
    parser.add_argument("--split", default="test", help="use valid to choose between models")
    parser.add_argument("--store", type=Path, help="folder for the audits that the app shows")
    arguments = parser.parse_args()
    systems = [
        PEERS[name]() if name in PEERS else model_system(name) for name in arguments.systems
    ]

    print("| Corpus | Metric | Clips |", " | ".join(system.name for system in systems), "|")
    print("|---" * (3 + len(systems)) + "|")
    for name, (metrics, by) in CORPORA.items():
        corpus = read_manifest(arguments.corpora / name)
        if arguments.split not in corpus.splits:
            continue
        audits = [run_audit(corpus, arguments.split, system) for system in systems]
        for metric in metrics:
            for row in zip(*(scores(audit, metric, by) for audit in audits), strict=True):
                cells = " | ".join(cell(score) for _, score in row)
                print(f"| {name} | {metric} | {row[0][0]} | {cells} |", flush=True)
        for audit, system in zip(audits, systems, strict=True):
            if arguments.store and audit.scored_metrics:
                store(audit, corpus.split(arguments.split), system, arguments.store)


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


def store(audit: Audit, corpus: Corpus, system: System, folder: Path) -> None:
    name = audit.corpus_name
    if name == TRANSPOSED_CORPUS:
        audit = with_shifts(audit, corpus, system)
    by = CORPORA[name][1]
    histograms = {by: pitch_histogram(corpus, by)} if by else {}
    stored = StoredAudit(audit, histograms, SOURCES[name], "make results CORPORA=DIR")
    write_audit(folder / f"{name}-{system.name.lower()}", stored)


if __name__ == "__main__":
    main()
