"""Score the bundled model and its peers on real singing, and print a Markdown table.

With --store it also runs the transposition test on marg, and writes the audits that the app shows.
With no folder of corpora it prints the table from those.
"""

import argparse
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from pathlib import Path

import pandas as pd

from benchmarks.markdown_tables import print_markdown
from benchmarks.peers import PEERS
from experiments.fairtone_notes.mixes import write_accompanied
from fairtone.auditing.audit import Auditor
from fairtone.auditing.comparisons import DIGEST_COLUMNS
from fairtone.auditing.journal import keeping_estimates
from fairtone.auditing.result import Result
from fairtone.auditing.store import bundled_results, write_result
from fairtone.auditing.transposition import with_transposition
from fairtone.corpus.manifest import Corpus, read_manifest
from fairtone.corpus.statistics import pitch_histogram
from fairtone.models.folders import DEFAULT_MODEL, SOLO_MODEL
from fairtone.stats.gaps import GroupScore
from fairtone.tasks.text import TextTask

# Each corpus, the metrics that its labels support, and the column that divides it.
CORPORA = {
    "ssvd": (("COnPOff", "COnP", "COn"), "register"),
    "marg": (("COnP", "COn"), "gender"),
    "singreal": (("COnP", "COn"), None),
    "mir1k": (("RPA",), "gender"),
    "marg-accompanied": (("COnP",), "gender"),
    "mir1k-accompanied": (("RPA",), "gender"),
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
    "marg-accompanied": "MARG (Seoul National University), mixed at 0 dB with unrelated backing "
    "tracks from MIR-1K (Hsu and Jang 2010). Both are 16 kHz Opus. Its pitches are whole "
    "semitones, which limits COnP, and it has no offsets.",
    "mir1k-accompanied": "A subset of MIR-1K (Hsu and Jang 2010), each voice mixed at 0 dB with "
    "its own accompaniment. Both are 16 kHz Opus. It has pitch tracks and no notes.",
}
SYSTEMS = [*PEERS, SOLO_MODEL, DEFAULT_MODEL]
TRANSPOSED_CORPUS = "marg"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, nargs="?", help="folder of the corpora")
    parser.add_argument("--systems", nargs="+", default=SYSTEMS)
    parser.add_argument("--split", default="test", help="use valid to choose between models")
    parser.add_argument("--store", type=Path, help="folder for the audits that the app shows")
    arguments = parser.parse_args()
    if arguments.corpora:
        audits = list(measured(**vars(arguments)))
    else:
        audits = sorted(
            (one for one in bundled_results() if one.origin.system_name in SYSTEMS),
            key=lambda one: SYSTEMS.index(one.origin.system_name),
        )
    rows = defaultdict[tuple[str, str, str], dict[str, str]](dict)
    for name, (metrics, by) in CORPORA.items():
        own = [one for one in audits if one.origin.corpus_name == name]
        for metric, audit in product(metrics, own):
            for group, score in scores(audit, metric, by):
                rows[name, metric, group][audit.origin.system_name] = cell(score)
    table = pd.DataFrame(rows.values(), pd.MultiIndex.from_tuples(rows)).fillna("n/a")
    print_markdown(table.rename_axis(["Corpus", "Metric", "Clips"]).reset_index())


def measured(
    corpora: Path, systems: list[str], split: str, store: Path | None
) -> Iterator[Result]:
    models = {name: PEERS[name]() if name in PEERS else name for name in systems}
    for name, corpus in with_split(corpora, split):
        for system, model in models.items():
            print(f"Scoring {system} on {name}.", file=sys.stderr)
            is_transposed = store and name == TRANSPOSED_CORPUS and system != SOLO_MODEL
            auditor = Auditor(corpus, task_name="notes")
            with keeping_estimates():
                audit, scorer = auditor.audit(model, auditor.split(split))
                if is_transposed:
                    audit = with_transposition(audit, scorer)
            yield audit
            if store and audit.scored_metrics:
                write(audit, corpus.split(split), store)


def for_bundling(result: Result, source: str, command: str) -> Result:
    """Return an audit that can ship: it keeps no path, transcript or notes of its corpus."""
    assert result.origin
    origin = replace(result.origin, manifest=None, model=None, source=source, command=command)
    clips, *tables = (
        table.drop(columns=["text", TextTask.estimate_column], errors="ignore")
        for table in (result.clips, result.rescored, *result.details.values())
    )
    if result.task and result.task.estimate_column:
        # A file's name or a digest would tie each clip's label to its recording.
        numbers = {name: f"clip {number}" for number, name in enumerate(clips["audio"], 1)}
        clips = clips.drop(columns=DIGEST_COLUMNS, errors="ignore")
        clips, *tables = (
            table.assign(audio=table["audio"].map(numbers)) if "audio" in table else table
            for table in (clips, *tables)
        )
    rescored, *tables = tables
    details = dict(zip(result.details, tables, strict=True))
    if (pairs := details.get("substitutions")) is not None:
        # Rare pairs of words would spell out the corpus's sentences.
        counts = pairs.groupby(["reference", "estimate"])["audio"].transform("size")
        details["substitutions"] = pairs[counts >= 3]
    return replace(
        result, clips=clips, rescored=rescored, origin=origin, details=details, estimates={}
    )


def with_split(corpora: Path, split: str) -> Iterator[tuple[str, Corpus]]:
    with tempfile.TemporaryDirectory() as folder:
        for name in CORPORA:
            solo = name.removesuffix("-accompanied")
            if split not in (corpus := read_manifest(corpora / solo)).splits:
                continue
            if name != solo:
                corpus = write_accompanied(corpora, solo, split, Path(folder) / name)
            yield name, corpus


def scores(audit: Result, metric: str, by: str | None) -> Iterator[tuple[str, GroupScore]]:
    yield "all", *audit.regrouped([]).metrics[metric].groups.values()
    if by:
        yield from audit.regrouped([by]).metrics[metric].groups.items()


def cell(group: GroupScore) -> str:
    if group.score is None:
        return "n/a"
    if group.low is None or group.high is None:
        return f"{100 * group.score:.1f}"
    return f"{100 * group.score:.1f} ({100 * group.low:.0f}–{100 * group.high:.0f})"


def write(audit: Result, corpus: Corpus, folder: Path) -> None:
    name = audit.origin.corpus_name
    by = CORPORA[name][1]
    bundled = for_bundling(audit, SOURCES[name], "make results CORPORA=DIR")
    histograms = {by: pitch_histogram(corpus, by)} if by else {}
    bundled = replace(bundled, origin=replace(bundled.origin, histograms=histograms))
    write_result(folder / f"{name}-{audit.origin.system_name.lower()}", bundled, "%.7g")


if __name__ == "__main__":
    main()
