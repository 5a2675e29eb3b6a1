"""Front-ends, or an existing recogniser, scored on one corpus: the bundled and the user's own."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from fairtone.auditing.store import RECOGNISERS_FOLDER
from fairtone.errors import InputError, suggest
from fairtone.frontends import LABELS
from fairtone.io.folders import bundled
from fairtone.io.runs import Run, finished_runs
from fairtone.stats.metric import Metric
from fairtone.studies.catalogue import Study, read_scores, studies
from fairtone.tasks.base import CLASSES, TEXT
from fairtone.tasks.registry import TASKS

COLLECTION, LANGUAGE, TONALITY = "collection", "language", "tonality"
POOLS = {TONALITY: LANGUAGE, "tradition": COLLECTION, "region": "city"}
"""Each pooled grouping, and the column whose values are its units."""
_MAX_GROUPS = 50
_FIRST_GROUPINGS = (*POOLS.values(), *POOLS)


@dataclass(frozen=True, eq=False)
class Benchmark:
    """Runs that differ in front-end and seed alone."""

    name: str
    runs: tuple[Run, ...]
    is_bundled: bool
    title: str = ""
    """A bundled study's, in plain words."""

    @cached_property
    def _record(self) -> dict[str, Any]:
        return self.runs[0].record

    @property
    def job(self) -> str:
        """The name of the study or job, without the setting that `name` may add in brackets."""
        return self.name.partition(" (")[0]

    @property
    def task(self) -> str:
        return self._record["task"]

    @property
    def is_trained(self) -> bool:
        """False for the audit of an existing recogniser, which tests no front-end."""
        return "system" not in self._record

    @property
    def corpus(self) -> str:
        return ", ".join(self._record["data"])

    @property
    def source(self) -> str:
        """The corpus's credit and confounds. Only bundled results have it."""
        return self._record.get("source", "")

    @property
    def commands(self) -> list[str]:
        return [c for c in dict.fromkeys(run.record.get("command") for run in self.runs) if c]

    @property
    def remarks(self) -> list[str]:
        found = (remark for run in self.runs for remark in run.record.get("remarks", ()))
        return list(dict.fromkeys(found))

    @property
    def is_synthetic(self) -> bool:
        return any(corpus["is_synthetic"] for corpus in self._record["data"].values())

    @property
    def is_matched(self) -> bool:
        return self.is_trained and self.runs[0].recipe["frontend"]["matched"]

    @property
    def is_tonal(self) -> bool:
        """Whether most of the training clips were in tonal languages."""
        return self._record.get("measures", {}).get("tonal_share", 0) > 0.5

    @property
    def split(self) -> str:
        return self.clips["split"].iloc[0]

    @property
    def systems(self) -> list[str]:
        """The front-ends' names, mel first; or the recogniser's."""
        found = set(map(_system, self.runs))
        return [name for name in LABELS if name in found] + sorted(found - set(LABELS))

    @cached_property
    def clips(self) -> pd.DataFrame:
        """A row for each run and clip, with its ``System`` and ``Seed``."""
        clips = read_scores(self.runs)
        clips["System"] = clips["Run"].map(dict(enumerate(map(_system, self.runs))))
        if (clips["split"] == "test").any():
            clips = clips[clips["split"] == "test"].reset_index(drop=True)
        return clips

    @cached_property
    def metrics(self) -> dict[str, Metric]:
        """The metrics of the rows of `clips` that have any score, with the lead metric first."""
        metrics = TASKS[self.task].metrics(self.clips)
        found = {name: metric for name, metric in metrics.items() if metric.is_scored.any()}
        # The paper scores music by macro-F1 and scenes by accuracy.
        is_music = self.task == CLASSES and COLLECTION in self.clips
        return dict(reversed(found.items())) if is_music else found

    @property
    def lead_metric(self) -> str:
        return next(iter(self.metrics))

    @property
    def metrics_of_all_clips(self) -> list[str]:
        """These leave out WER if a script without spaces keeps it from some languages."""
        scored = {name: metric.is_scored.sum() for name, metric in self.metrics.items()}
        return [name for name in scored if scored[name] >= scored[self.lead_metric]]

    @property
    def has_comparable_groups(self) -> bool:
        """False for the stored music, whose collections differ in much more than tradition."""
        return not (self.is_bundled and COLLECTION in self.clips)

    @property
    def tonality_by_language(self) -> dict[str, str]:
        return dict(zip(self.clips[LANGUAGE], self.clips.get(TONALITY, ()), strict=False))

    @cached_property
    def groupings(self) -> list[str]:
        """The columns that give 2 to 50 groups: the paper's, other attributes, then speakers."""
        text = self.clips.select_dtypes(exclude="number")
        skipped = {"audio", "split", "System", "text", "hypothesis", "label", "predicted"}
        names = [
            name
            for name in text
            if name not in skipped and 2 <= len(set(text[name]) - {""}) <= _MAX_GROUPS
        ]
        return sorted(names, key=_rank)

    @property
    def centers(self) -> pd.DataFrame:
        """A row for each filter of each run: ``frontend, seed, filter, start_hz, end_hz``."""
        rows = []
        for run in self.runs:
            record, system = run.record, _system(run)
            measures = record.get("measures", {})
            ends = (measures.get(f"{when}_center_hz", ()) for when in ("start", "end"))
            pairs = enumerate(zip(*ends, strict=True))
            rows += [(system, record["seed"], number, *pair) for number, pair in pairs]
        return pd.DataFrame(rows, columns=["frontend", "seed", "filter", "start_hz", "end_hz"])


def benchmarks() -> list[Benchmark]:
    """Return the bundled ones, then those of the user's jobs as far as their runs are done."""
    found = [
        benchmark
        for task in (TEXT, CLASSES)
        for study in studies(task)
        if not study.compares_methods and "encoder" not in _parameters(study.runs[0])
        for benchmark in split_by_setting(study)
    ]
    audits = finished_runs(root=bundled("assets") / RECOGNISERS_FOLDER)
    found += [Benchmark(run.id, (run,), True) for run in audits]
    return sorted(found, key=lambda benchmark: not benchmark.is_bundled)


def find_benchmarks(name: str) -> list[Benchmark]:
    """Return a study's or a job's benchmarks: several, if it varies any further setting."""
    known = benchmarks()
    if found := [one for one in known if name in (one.name, one.job)]:
        return found
    choices = suggest(name, [one.name for one in known])
    raise InputError(f"No study or job named '{name}' has recognition scores. {choices}")


def split_by_setting(study: Study) -> Iterator[Benchmark]:
    by_setting = defaultdict(list)
    for run in study.runs:
        if run.has_results:
            varied = run.record.get("varied", {}).items()
            others = [
                f"{key}={value}" for key, value in varied if key not in ("seed", "frontend.name")
            ]
            by_setting[", ".join(others)].append(run)
    for setting, alike in by_setting.items():
        name = f"{study.name} ({setting})" if setting else study.name
        yield Benchmark(name, tuple(alike), study.is_bundled, study.title)


def _parameters(run: Run) -> dict[str, int]:
    """A fine-tuned model from the hub has an ``encoder``, and none of our front-ends."""
    return run.record.get("measures", {}).get("parameters", {})


def _system(run: Run) -> str:
    return run.record.get("system") or run.recipe["frontend"]["name"]


def _rank(column: str) -> int:
    if column in _FIRST_GROUPINGS:
        return _FIRST_GROUPINGS.index(column)
    return len(_FIRST_GROUPINGS) + (column == "speaker")
