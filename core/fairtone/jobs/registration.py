"""Making the folders of a new job and its runs."""

import re
import secrets
import shutil
import tomllib
import unicodedata
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, BinaryIO

from fairtone.io.files import new_folder, write_file
from fairtone.io.folders import make_home
from fairtone.io.records import write_record
from fairtone.io.runs import Run, create_run, runs_folder
from fairtone.jobs import locks
from fairtone.jobs.control import new_attempt_fields, send_to_cluster
from fairtone.jobs.job import FORMAT_VERSION, JOB_FILE, Job, jobs_folder

_MAX_NAME_CHARACTERS = 40


def register_job(
    runs: Sequence[tuple[str, dict[str, Any]]],
    command: str,
    fields: dict[str, Any],
    files: Mapping[str, str | bytes] | None = None,
) -> tuple[Job, BinaryIO]:
    """Each run is a recipe as TOML, with the fields of its record. ``files`` go beside the job's.

    The job is returned locked, so it never looks interrupted.
    """
    make_home()
    first = tomllib.loads(runs[0][0])
    job = Job(jobs_folder() / _new_id(first["name"]))
    names = [f"{job.id}-{n}" for n in range(1, len(runs) + 1)] if len(runs) > 1 else [job.id]
    record = {
        "created_at": datetime.now(UTC).isoformat(timespec="milliseconds"),
        "task": first["task"],
        "command": command,
        "working_folder": str(Path.cwd()),
        "runs": names,
        **fields,
        **new_attempt_fields(),
    }
    made: list[Run | Job] = []
    try:
        for name, (toml, own) in zip(names, runs, strict=True):
            made.append(create_run(name, toml, job=job.id, command=command, **own))
        with new_folder(job.folder) as staging:
            lock = locks.take(Job(staging).lock)
            write_record(staging / JOB_FILE, FORMAT_VERSION, record)
            Job(staging).reset()
            for name, content in (files or {}).items():
                write_file(staging / name, content)
        made.append(job)
        send_to_cluster(job)
    except BaseException:
        for unused in made:
            shutil.rmtree(unused.folder)
        raise
    assert lock
    return job, lock


def _new_id(name: str) -> str:
    words = re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", name).lower())
    stem = "-".join(words)[:_MAX_NAME_CHARACTERS].rstrip("-") or "run"
    while True:
        job_id = f"{stem}-{secrets.token_hex(2)}"
        if not ((jobs_folder() / job_id).exists() or any(runs_folder().glob(f"{job_id}*"))):
            return job_id
