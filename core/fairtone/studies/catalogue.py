"""Studies: the runs of one job. Those that ship with Fairtone have scores and no weights."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from fairtone.io.folders import bundled
from fairtone.io.runs import Run, finished_runs


@dataclass(frozen=True)
class Study:
    name: str
    runs: tuple[Run, ...]
    is_bundled: bool

    @property
    def compares_methods(self) -> bool:
        """Whether it belongs with the trade-offs. Other recognisers compare front-ends."""
        recipe = self.runs[0].recipe
        return recipe.get("task", "notes") == "notes" or bool(recipe.get("method", {}).get("by"))


def studies(task: str | None = None) -> list[Study]:
    """Return the bundled studies, then the user's jobs that have a finished run."""
    return [study for study in _all_studies(task) if not study.runs[0].is_repair]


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
    folders = sorted((bundled("assets") / "studies").glob("[!.]*/"))
    found = [Study(folder.name, tuple(finished_runs(task, folder)), True) for folder in folders]
    by_job = defaultdict(list)
    for run in finished_runs(task):
        by_job[run.record.get("job", run.id)].append(run)
    found += [Study(job, tuple(runs), False) for job, runs in by_job.items()]
    return [study for study in found if study.runs]
