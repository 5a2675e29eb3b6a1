"""Studies: the runs of one job. Those that ship with Fairtone have scores and no weights."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from fairtone.io.folders import bundled
from fairtone.io.runs import Run, finished_runs
from fairtone.studies.stored import RECORD_FILE, read_stored


@dataclass(frozen=True)
class Study:
    name: str
    runs: tuple[Run, ...]
    is_bundled: bool
    title: str = ""
    """A bundled study's, in plain words."""

    @property
    def compares_methods(self) -> bool:
        """Whether it belongs with the trade-offs. Other recognisers compare front-ends."""
        recipe = self.runs[0].recipe
        return recipe.get("task", "notes") == "notes" or bool(recipe.get("method", {}).get("by"))


def studies(task: str | None = None) -> list[Study]:
    """Return the bundled studies, then the user's jobs that have a finished run."""
    return [study for study in _all_studies(task) if not study.runs[0].is_repair]


def read_scores(runs: Sequence[Run], table: str = "results") -> pd.DataFrame:
    """Return one table for all runs, bundled or the user's, with a row for each run and clip.

    ``Run`` is the run's place in ``runs``. It and ``Seed`` have capitals, which no attribute has.
    """
    tables = [
        rows.assign(Run=number, Seed=run.record["seed"])
        for number, run in enumerate(runs)
        if (rows := run.table(table)) is not None
    ]
    return pd.concat(tables, ignore_index=True)


def repairs_beside(runs: Sequence[Run]) -> tuple[Run, ...]:
    """Return the repairs of the model that these runs started from, on any of their corpora."""
    if not (start := runs[0].recipe.get("init")):
        return ()
    corpora = set(runs[0].record.get("data", ()))
    return tuple(
        run
        for study in _all_studies(runs[0].record["task"])
        if (run := study.runs[0]).is_repair
        and run.recipe["init"] == start
        and corpora & set(run.record.get("data", ()))
    )


def _all_studies(task: str | None) -> list[Study]:
    found = []
    for path in sorted((bundled("assets") / "studies").glob(f"*/{RECORD_FILE}")):
        title, stored = read_stored(path.parent)
        if task in (None, stored[0].record["task"]):
            found.append(Study(path.parent.name, stored, True, title))
    by_job = defaultdict(list)
    for run in finished_runs(task):
        by_job[run.record.get("job", run.id)].append(run)
    return found + [Study(job, tuple(runs), False) for job, runs in by_job.items()]
