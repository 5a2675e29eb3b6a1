"""Score the bundled model and its peers on real singing, and print a Markdown table.

make results CORPORA=DIR
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

from fairtone.audio import load_audio
from fairtone.audit.run import Audit, run_audit
from fairtone.audit.stored import StoredAudit, write_audit
from fairtone.audit.systems import System, model_system
from fairtone.corpus.manifest import read_manifest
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
STORED_CORPUS = "marg"
STORED_SOURCE = (
    "MARG (Seoul National University): 3 women and 6 men sing the same three songs, here as "
    "16 kHz Opus. Its pitches are whole semitones, which limits COnP, and it has no offsets."
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, help="folder of the corpora")
    parser.add_argument("--model", default=DEFAULT_MODEL)
    parser.add_argument("--split", default="test", help="use valid to choose between models")
    parser.add_argument("--no-peers", action="store_true")
    parser.add_argument("--store", type=Path, help="folder for the audits that the app shows")
    arguments = parser.parse_args()
    systems = [*([] if arguments.no_peers else map(peer_system, PEERS))]
    systems.append(model_system(arguments.model))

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
        if arguments.store and name == STORED_CORPUS:
            chosen = corpus.split(arguments.split)
            histograms = {
                key: pitch_histogram(chosen, key) for key in ("speaker", *chosen.attributes)
            }
            for audit in audits:
                stored = StoredAudit(audit, histograms, STORED_SOURCE, "make results CORPORA=DIR")
                write_audit(
                    arguments.store / f"audit-{name}-{audit.system_name.lower()}.json", stored
                )


def peer_system(name: str) -> System:
    peer = PEERS[name]()
    return System(name, lambda clip: peer(load_audio(clip.audio)))


def scores(audit: Audit, metric: str, by: str | None) -> Iterator[tuple[str, GroupScore]]:
    clips = audit.clips.assign(everyone="all")
    for column in filter(None, ("everyone", by)):
        yield from gaps(clips, by=column, score=metric).metrics[metric].groups.items()


def cell(group: GroupScore) -> str:
    if group.score is None:
        return "n/a"
    interval = "" if group.low is None else f" ({100 * group.low:.0f}–{100 * group.high:.0f})"
    return f"{100 * group.score:.1f}{interval}"


if __name__ == "__main__":
    main()
