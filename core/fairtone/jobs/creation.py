"""Checking a training request, and creating the job for it."""

import os
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, BinaryIO

from fairtone.corpus.library import list_corpora
from fairtone.corpus.manifest import Corpus
from fairtone.errors import InputError
from fairtone.jobs import locks, slurm
from fairtone.jobs.job import Job
from fairtone.jobs.registration import register_job
from fairtone.training.plan import PlannedRun, check_plan, read_plan, recipe_toml
from fairtone.training.recipes import Recipe
from fairtone.training.settings import Compute

_SHARED_BY_A_SWEEP = ("device", "processes", "queue", "launcher", "slurm")
_RECIPE_HINTS = {
    "notes": "notes or pitch tracks, which suit a singing recipe such as quick",
    "text": "transcripts, which suit a speech recipe such as recogniser",
    "classes": "labels, which suit a recipe such as classifier",
}


@dataclass(frozen=True)
class Request:
    """The arguments of ``fairtone train``."""

    recipe: str
    corpora: Sequence[str] = ()
    settings: Sequence[str] = ()

    @property
    def command(self) -> str:
        words = ["fairtone", "train", self.recipe]
        for option, values in (("--corpus", self.corpora), ("--set", self.settings)):
            words += [word for value in values for word in (option, value)]
        return shlex.join(words)

    def plan(self) -> list[PlannedRun]:
        """Return the request's runs, or raise InputError if they are sure to fail."""
        locks.check_system()
        for manifest in self.corpora:
            _check_exists(manifest)
        runs = read_plan(self.recipe, self.corpora, self.settings)
        for key in _SHARED_BY_A_SWEEP:
            if len({getattr(run.recipe.compute, key) for run in runs}) > 1:
                raise InputError(f"A sweep cannot vary 'compute.{key}'. Start a job for each.")
        placement(runs[0].recipe.compute)
        try:
            check_plan(runs)
        except InputError as error:
            raise InputError(f"{error}{_recipe_hint(runs[0].recipe)}") from error
        return runs


def create_job(request: Request) -> tuple[Job, BinaryIO]:
    plan = request.plan()
    runs = [(recipe_toml(run.recipe), {"varied": run.varied}) for run in plan]
    return register_job(runs, request.command, placement(plan[0].recipe.compute))


def _check_exists(manifest: str) -> None:
    if os.path.exists(manifest):  # noqa: PTH110 - pathlib's raises on an overlong name
        return
    message = f"The corpus '{manifest}' was not found. Give a manifest, or the folder with one."
    for entry in list_corpora():
        if entry.name == manifest:
            message += f" The corpus of that name in the app is {entry.manifest}"
    raise InputError(message)


def _recipe_hint(recipe: Recipe) -> str:
    """Suggest another kind of recipe if the corpora have no labels for this one's task."""
    tasks = {task for corpus in recipe.read_corpora() for task in _tasks_of(corpus)}
    if not tasks or recipe.task in tasks:
        return ""
    return (
        f" The corpus has {next(text for task, text in _RECIPE_HINTS.items() if task in tasks)}."
    )


def _tasks_of(corpus: Corpus) -> list[str]:
    columns = {"notes": "notes", "f0": "notes", "text": "text", "label": "classes"}
    return [task for name, task in columns.items() if set(corpus.rows.get(name, ())) - {""}]


def placement(compute: Compute) -> dict[str, Any]:
    """Choose the job's devices now, so that its supervisor does not need to import torch."""
    place = compute.model_dump(include=set(_SHARED_BY_A_SWEEP))
    if compute.launcher == "slurm":
        slurm.run_command("sbatch", "--version")
        return place
    import torch

    from fairtone.training.device import chosen_device

    device, ids = chosen_device(compute), ["0"]
    if device == "cuda":
        visible, count = os.environ.get("CUDA_VISIBLE_DEVICES"), torch.cuda.device_count()
        ids = (
            [name.strip() for name in visible.split(",")]
            if visible
            else list(map(str, range(count)))
        )
        ids = ids[:count]
    if device != "cpu" and compute.processes > len(ids):
        raise InputError(
            f"'compute.processes' is {compute.processes}, but each needs a GPU and this machine "
            f"has {len(ids)}. Lower it."
        )
    return place | {"device": device, "device_ids": ids}
