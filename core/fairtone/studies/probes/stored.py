"""The probes' results that ship with Fairtone: scores and pitch histograms, with no labels.

A folder holds a JSON record and a CSV table for each run.
"""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fairtone.auditing.store import bundled_results
from fairtone.corpus.statistics import PitchHistogram
from fairtone.errors import Caveat
from fairtone.io.files import read_record, write_file, write_record
from fairtone.io.folders import bundled
from fairtone.studies.probes.abx import AbxRun, AbxTask
from fairtone.studies.probes.intervals import IntervalTest
from fairtone.studies.scores import CONFOUNDS, OWN_CONFOUNDS, FrontendScores

FORMAT_VERSION = 1
_RECORD = "probes.json"
_PRIVATE = ("unlabelled_clips", "corpus_remarks", "groupings")
_INTERVALS = "synthetic-intervals"


@dataclass(frozen=True, eq=False)
class StoredCorpus:
    """``source`` credits the recordings. ``pitch`` holds a histogram for each grouping."""

    source: str
    confounds: str
    pitch: dict[str, PitchHistogram]
    runs: list[AbxRun]

    def run(self, task: AbxTask, matched: bool) -> AbxRun | None:
        return next((r for r in self.runs if (r.task, r.matched) == (task, matched)), None)

    @property
    def caveats(self) -> list[Caveat]:
        """A user's own corpus has neither a credit nor known confounds."""
        if not self.source:
            return [Caveat(CONFOUNDS, OWN_CONFOUNDS)]
        texts = {CONFOUNDS: self.confounds, "source": self.source}
        return [Caveat(code, text) for code, text in texts.items() if text]

    def scores(self, run: AbxRun, by: Sequence[str]) -> FrontendScores:
        scores = run.by_group(by)
        return replace(scores, caveats=[*scores.caveats, *self.caveats])


@dataclass(frozen=True, eq=False)
class StoredProbes:
    corpora: dict[str, StoredCorpus]
    intervals: list[IntervalTest]
    command: str

    def interval_test(self, matched: bool) -> IntervalTest:
        return next(test for test in self.intervals if test.matched == matched)


def bundled_probes() -> StoredProbes:
    return read_probes(bundled("assets") / "probes")


def write_probes(folder: Path, stored: StoredProbes, *, is_private: bool = False) -> None:
    """Only a user's ``is_private`` results keep their clips' labels and attributes."""
    for name, corpus in stored.corpora.items():
        for run in corpus.runs:
            path = folder / _abx_file(name, run.task, run.matched)
            _write_table(
                path, run.right.assign(triples=run.triples) if is_private else _without_labels(run)
            )
            if is_private:
                _write_table(path.with_suffix(".clips.csv"), run.clips)
    for test in stored.intervals:
        _write_table(folder / _file_name(_INTERVALS, test.matched), test.trials)
    corpora = {
        name: {
            "source": corpus.source,
            "confounds": corpus.confounds,
            "pitch": {by: found.to_dict() for by, found in corpus.pitch.items()},
            "runs": [
                asdict(run.task)
                | {"matched": run.matched, "synthetic": run.is_synthetic}
                | ({"private": {key: getattr(run, key) for key in _PRIVATE}} if is_private else {})
                for run in corpus.runs
            ],
        }
        for name, corpus in stored.corpora.items()
    }
    intervals = [{"matched": test.matched} for test in stored.intervals]
    record = {"command": stored.command, "corpora": corpora, "intervals": intervals}
    write_record(folder / _RECORD, FORMAT_VERSION, record)


def read_probes(folder: Path) -> StoredProbes:
    record = read_record(folder / _RECORD, FORMAT_VERSION)
    corpora = {
        name: StoredCorpus(
            corpus["source"],
            corpus["confounds"],
            {by: PitchHistogram.from_dict(found) for by, found in corpus["pitch"].items()},
            [_read_abx(folder, name, **run) for run in corpus["runs"]],
        )
        for name, corpus in record["corpora"].items()
    }
    intervals = [
        IntervalTest(
            test["matched"], pd.read_csv(folder / _file_name(_INTERVALS, test["matched"]))
        )
        for test in record["intervals"]
    ]
    return StoredProbes(corpora, intervals, record["command"])


def _without_labels(run: AbxRun) -> pd.DataFrame:
    """Number the sets of syllables at random, and lose the manifest's order of rows."""
    codes, names = pd.factorize(run.clips[run.task.contrast.shared])
    sets = np.random.default_rng(0).permutation(len(names))[codes]
    table = pd.DataFrame({"speaker": run.clips["speaker"], "set": sets, "triples": run.triples})
    table = table.join(run.right)
    return table.sort_values(list(table))


def _read_abx(
    folder: Path,
    corpus: str,
    on: str,
    across: bool,
    matched: bool,
    synthetic: bool = False,
    private: dict[str, Any] | None = None,
) -> AbxRun:
    task = AbxTask(on, across)
    path = folder / _abx_file(corpus, task, matched)
    table = pd.read_csv(path, converters={"speaker": str, "set": str})
    if private:
        clips = pd.read_csv(path.with_suffix(".clips.csv"), dtype=str, keep_default_na=False)
    else:
        clips = pd.DataFrame(
            {"speaker": table.pop("speaker"), task.contrast.shared: table.pop("set")}
        )
    triples = table.pop("triples").to_numpy()
    more: dict[str, Any] = {
        k: tuple(v) if isinstance(v, list) else v for k, v in (private or {}).items()
    }
    return AbxRun(task, matched, clips, table, triples, synthetic, **more)


def _write_table(path: Path, table: pd.DataFrame) -> None:
    write_file(path, table.to_csv(index=False, float_format="%g"))


def _abx_file(corpus: str, task: AbxTask, matched: bool) -> str:
    return _file_name(
        f"{corpus}-{task.on}-across" if task.across else f"{corpus}-{task.on}", matched
    )


def _file_name(stem: str, matched: bool) -> str:
    return f"{stem}-matched.csv" if matched else f"{stem}.csv"


def sung_corpora() -> dict[str, StoredCorpus]:
    """Return the pitch histograms of the bundled audits of singing, by corpus."""
    return {
        origin.corpus_name: StoredCorpus(origin.source, "", origin.histograms, [])
        for result in bundled_results()
        if (origin := result.origin) and result.breakdown
        # The mixes with backing have the same singers.
        if not origin.corpus_name.endswith("-accompanied")
    }
