"""Checking a training request, and creating the job for it."""

import os
import re
import secrets
import shlex
import shutil
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, BinaryIO

from fairtone.corpus.library import list_corpora
from fairtone.corpus.manifest import Corpus
from fairtone.errors import InputError
from fairtone.io.files import new_folder
from fairtone.io.records import write_record
from fairtone.io.runs import Run, create_run, runs_folder
from fairtone.jobs import locks, slurm
from fairtone.jobs.control import new_attempt_fields, send_to_cluster
from fairtone.jobs.job import FORMAT_VERSION, JOB_FILE, Job, jobs_folder
from fairtone.training.compute import Compute
from fairtone.training.plan import PlannedRun, check_plan, read_plan, recipe_toml
from fairtone.training.recipe import Recipe

_SHARED_BY_A_SWEEP = ("device", "processes", "queue", "launcher", "slurm")
_MAX_NAME_CHARACTERS = 40
_RECIPE_HINTS = {
    "notes": "notes or pitch tracks, which suit a singing recipe such as quick",
    "text": "transcripts, which suit a speech recipe such as frontends-digits",
    "classes": "labels, which suit a classifier recipe such as sounds",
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
        _placement(runs[0].recipe.compute)
        try:
            check_plan(runs)
        except InputError as error:
            raise InputError(f"{error}{_recipe_hint(runs[0].recipe)}") from error
        return runs


def create_job(request: Request) -> tuple[Job, BinaryIO]:
    """Create a job and its runs. The job is returned locked, so it never looks interrupted."""
    plan = request.plan()
    first, command = plan[0].recipe, request.command
    job = Job(jobs_folder() / _new_id(first.name))
    names = [f"{job.id}-{n}" for n in range(1, len(plan) + 1)] if len(plan) > 1 else [job.id]
    record = {
        "created_at": datetime.now(UTC).isoformat(timespec="milliseconds"),
        "task": first.task,
        "command": command,
        "working_folder": str(Path.cwd()),
        "runs": names,
        **_placement(first.compute),
        **new_attempt_fields(),
    }
    made: list[Run | Job] = []
    try:
        for name, run in zip(names, plan, strict=True):
            toml = recipe_toml(run.recipe)
            made.append(create_run(name, toml, job=job.id, varied=run.varied, command=command))
        with new_folder(job.folder) as staging:
            lock = locks.take(Job(staging).lock)
            write_record(staging / JOB_FILE, FORMAT_VERSION, record)
            Job(staging).reset()
        made.append(job)
        send_to_cluster(job)
    except BaseException:
        for unused in made:
            shutil.rmtree(unused.folder)
        raise
    assert lock
    return job, lock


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


def _placement(compute: Compute) -> dict[str, Any]:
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


def _new_id(name: str) -> str:
    words = re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", name).lower())
    stem = "-".join(words)[:_MAX_NAME_CHARACTERS].rstrip("-") or "run"
    while True:
        job_id = f"{stem}-{secrets.token_hex(2)}"
        if not ((jobs_folder() / job_id).exists() or any(runs_folder().glob(f"{job_id}*"))):
            return job_id
