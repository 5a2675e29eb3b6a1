"""Studies: the runs of one job. Those that ship with Fairtone have scores and no weights."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, Self

import numpy as np
import pandas as pd

from fairtone.corpus.manifest import NOTES_BY, files_stamp
from fairtone.errors import SYNTHETIC, Caveat
from fairtone.io.runs import RUN_FILE, Run, finished_runs, stored_studies, study_record
from fairtone.stats.table import SYSTEM, ScoreTable
from fairtone.studies.scores import CONFOUNDS, OWN_CONFOUNDS, SEED, joined, label
from fairtone.studies.systems import System, by_settings
from fairtone.tasks.classes import beats_chance
from fairtone.wording import listed

_UNLEARNED = 0.05
"""A transcriber or recogniser that gets no more than this share right has not learned."""
_NO_ATTRIBUTES = {"audio", "split", "synthetic", NOTES_BY, SYSTEM}
_NO_ATTRIBUTES |= {"text", "hypothesis", "label", "predicted"}

Places = dict[str, dict[int, np.ndarray]]
"""Places in a study's rows, by system and then by seed."""


@dataclass(frozen=True, eq=False)
class Study:
    name: str
    runs: tuple[Run, ...]
    is_bundled: bool
    title: str = ""
    """A bundled study's, in plain words."""

    @classmethod
    def kept(cls, name: str, runs: Sequence[Run], is_bundled: bool, title: str = "") -> Self:
        """Return the same study until a run changes, so that nothing is computed twice."""
        stamp = 0 if is_bundled else files_stamp(run.folder / RUN_FILE for run in runs)
        return _kept(cls, (name, tuple(runs), is_bundled, title), stamp)  # type: ignore[arg-type]

    @cached_property
    def records(self) -> list[dict[str, Any]]:
        return [run.record for run in self.runs]

    @cached_property
    def recipe(self) -> dict[str, Any]:
        """The first run's."""
        return self.runs[0].recipe

    @property
    def task(self) -> str:
        return self.records[0]["task"]

    @property
    def corpora(self) -> dict[str, dict[str, Any]]:
        """What the runs recorded of each corpus, such as ``is_synthetic``."""
        return {name: one for run in self.records for name, one in run.get("data", {}).items()}

    @property
    def is_trained(self) -> bool:
        """False for the audit of an existing recogniser."""
        return "system" not in self.records[0]

    @property
    def needs_speakers(self) -> bool:
        return any(record.get("needs_speakers") for record in self.records)

    @property
    def compares_methods(self) -> bool:
        """Whether it belongs with the trade-offs. Other recognisers compare front-ends."""
        return self.task == "notes" or bool(self.recipe.get("method", {}).get("by"))

    def recorded(self, key: str) -> list[str]:
        """Return each different ``command``, or each ``source`` with its credit and confounds."""
        return list(dict.fromkeys(record[key] for record in self.records if record.get(key)))

    @cached_property
    def systems(self) -> dict[str, System]:
        return {system.name: system for system in by_settings(self.runs)}

    @cached_property
    def rows(self) -> pd.DataFrame:
        """A row for each run and clip."""
        systems = self.systems.items()
        return joined(
            {(n, seed): rows for n, one in systems for seed, rows in one.results.items()}
        )

    @property
    def attributes(self) -> list[str]:
        """The columns of `rows` that describe a clip or its speaker."""
        text = self.rows.head(0).select_dtypes(exclude="number")
        return [name for name in text if name not in _NO_ATTRIBUTES]

    def places(self, is_wanted: np.ndarray) -> Places:
        """Find the wanted rows of every system and seed that has any."""
        places: Places = {name: {} for name in self.systems}
        for (name, seed), rows in self._places.items():
            if is_wanted[rows].any():
                places[name][int(seed)] = rows[is_wanted[rows]]
        return {name: by_seed for name, by_seed in places.items() if by_seed}

    @cached_property
    def _places(self) -> dict[tuple[str, int], np.ndarray]:
        return self.rows.groupby([SYSTEM, SEED]).indices

    def averaged_rows(self, places: Places) -> pd.DataFrame:
        """Return those that count in their systems' means. They keep their index in `rows`."""
        runs = [
            (seed, by_seed[seed])
            for name, by_seed in places.items()
            for seed in self.systems[name].averaged(by_seed)
        ]
        seeds, rows = zip(*runs, strict=True)
        seed_of_row = np.repeat(seeds, list(map(len, rows)))
        return self.rows.iloc[np.concatenate(rows)].assign(**{SEED: seed_of_row})

    def unlearned(self, table: ScoreTable) -> list[str]:
        """Name the systems that fail everyone or guess, whose lack of a gap is no fairness."""

        def has_learned(rows: np.ndarray) -> bool:
            if "predicted" in table.frame:
                return beats_chance(table.frame.iloc[rows], self.recipe.get("within"))
            score = table.metric.score(rows)
            return (1 - score if table.metric.lower_is_better else score) > _UNLEARNED

        return [name for name, rows in table.systems.items() if not has_learned(rows)]

    def caveats(
        self, clips: pd.DataFrame, seeds: Mapping[str, int], unlearned: Sequence[str]
    ) -> Iterator[Caveat]:
        """Say what weakens a result of these ``clips``. ``seeds`` counts each system's."""
        if unlearned:
            text = (
                "These fail nearly every clip, or do not clearly beat always answering the "
                f"commonest class: {'; '.join(map(label, unlearned))}. A model that has not "
                "learned shows no gap, and is not fair for that. Train it for longer."
            )
            yield Caveat("at_chance", text, is_serious=True)
        collapses = {name: self.systems[name].collapse for name in seeds}
        if texts := [f"{label(name)}: {text}." for name, text in collapses.items() if text]:
            rule = "Each is the mean of its other runs, if it has any, which flatters it."
            yield Caveat("collapsed", " ".join([*texts, rule]), is_serious=True)
        if self.is_trained and (once := [label(name) for name in seeds if seeds[name] == 1]):
            text = f"With one seed, a difference could be the luck of training: {listed(once)}."
            yield Caveat("one_seed", text, is_serious=True)
        if clips["split"].iloc[0] == "valid":
            text = "No test split could be used. These scores are of valid data, which flatters."
            yield Caveat("no_test_split", text)
        if self.has_any("is_synthetic", clips["corpus"].unique()):
            yield SYNTHETIC
        remarks = dict.fromkeys(text for one in self.records for text in one.get("remarks", ()))
        yield from (Caveat("input", text) for text in remarks)
        confounds = OWN_CONFOUNDS
        if not self.is_trained:
            confounds = "A recogniser's gap reflects its training data, so this is no test of mel."
        yield Caveat(CONFOUNDS, " ".join(self.recorded("source")) or confounds)

    def has_any(self, fact: str, corpora: Sequence[str]) -> bool:
        return any(facts[fact] for name, facts in self.corpora.items() if name in corpora)

    def can_be_pooled_with(self, other: "Study") -> bool:
        """Whether both scored the same clips. A bundled study gives its clips other names."""
        if self.is_bundled or other.is_bundled or self.task != other.task:
            return False
        clips = _scored_clips(self.runs[0]) if self.corpora.keys() & other.corpora else None
        return bool(clips) and clips == _scored_clips(other.runs[0])


@lru_cache(maxsize=64)
def _scored_clips(run: Run) -> set[tuple[str, ...]]:
    if (results := run.table("results")) is None:
        return set()
    return set(results[["corpus", "split", "audio"]].itertuples(index=False, name=None))


@lru_cache(maxsize=64)
def _kept(kind: type, fields: tuple[Any, ...], stamp: int) -> Any:
    return kind(*fields)


def studies(task: str | None = None) -> list[Study]:
    """Return the bundled studies, then the user's jobs that have a finished run."""
    found = [
        Study(folder.name, runs, True, study_record(folder)["title"])
        for folder, runs in stored_studies().items()
    ]
    by_job = defaultdict(list)
    for run in finished_runs(task):
        if not run.is_repair:
            by_job[run.record.get("job", run.id)].append(run)
    found += [Study(job, tuple(runs), False) for job, runs in by_job.items()]
    return [study for study in found if task in (None, study.task)]


def repairs_beside(runs: Sequence[Run]) -> tuple[Run, ...]:
    """Return the repairs of the model that these runs started from, on any of their corpora."""
    if not (start := runs[0].recipe.get("init")):
        return ()
    record = runs[0].record
    return tuple(
        run
        for run in finished_runs(record["task"])
        if run.is_repair
        and run.recipe["init"] == start
        and record.get("data", {}).keys() & run.record.get("data", {}).keys()
    )
