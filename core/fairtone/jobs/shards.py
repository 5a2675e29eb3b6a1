"""A large audit in shards: each run of a job makes the estimates for every Nth clip.

The audit itself then finds those estimates, and so gives the result that one process would.
"""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from fairtone.auditing.audit import score_shard
from fairtone.corpus.manifest import Corpus, read_manifest
from fairtone.corpus.writing import rows_with_paths
from fairtone.errors import InputError
from fairtone.io.progress import Reporter, reporting_to
from fairtone.io.runs import AUDIT, Run
from fairtone.jobs.creation import placement
from fairtone.jobs.job import Job, find_job
from fairtone.jobs.work import create_work
from fairtone.models.devices import DEVICE_VARIABLE
from fairtone.models.functions import named_model
from fairtone.training.plan import assign, parse_setting
from fairtone.training.settings import Compute, validated

_CLIPS_FILE, _ESTIMATES_FOLDER = "clips.csv", "estimates"


def create_shards(
    command: str,
    corpus: Corpus,
    models: Sequence[str],
    task: str | None,
    count: int,
    slurm_settings: Sequence[str] | None,
) -> tuple[Job, BinaryIO]:
    """With ``slurm_settings``, even none, the shards are a Slurm array."""
    compute: dict[str, Any] = {"device": os.environ.get(DEVICE_VARIABLE) or "auto"}
    if slurm_settings is not None:
        compute["launcher"] = "slurm"
        for setting in slurm_settings:
            assign(compute, *parse_setting(f"slurm.{setting}"))
    place = placement(validated(Compute, compute, "--set"))
    count = min(count, len(corpus.clips))
    settings = [
        {"shard": n, "shards": count, "models": list(models), "scored_task": task}
        for n in range(count)
    ]
    rows = rows_with_paths(corpus).to_csv(index=False)
    return create_work(AUDIT, _score, command, settings, place=place, files={_CLIPS_FILE: rows})


def shard_folders(job_id: str) -> list[Path]:
    runs = find_job(job_id).runs
    if not all("shard" in run.record for run in runs):
        raise InputError(f"Job {job_id} is no audit in shards. 'fairtone jobs list' shows them.")
    if unfinished := sum(not run.is_finished for run in runs):
        raise InputError(
            f"{unfinished} of the {len(runs)} shards of {job_id} have not finished. "
            f"See 'fairtone jobs show {job_id}'."
        )
    return [run.folder / _ESTIMATES_FOLDER for run in runs]


def _score(run: Run, reporter: Reporter) -> None:
    record = run.record
    corpus = read_manifest(find_job(record["job"]).folder / _CLIPS_FILE, allow_missing_files=True)
    own = corpus.subset(np.arange(len(corpus.clips)) % record["shards"] == record["shard"])
    models = list(map(named_model, record["models"]))
    with reporting_to(reporter):
        score_shard(models, own, record["scored_task"], run.folder / _ESTIMATES_FOLDER)
