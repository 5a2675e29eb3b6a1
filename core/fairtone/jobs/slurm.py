"""Querying Slurm for a job's state. It uses squeue, because many clusters have no sacct."""

import shutil
import subprocess
import time
from functools import lru_cache

from fairtone.errors import InputError
from fairtone.jobs.job import Job

_COMMAND_TIMEOUT_S = 20
_POLL_EVERY_S = 3


def slurm_name(job: Job) -> str:
    """Return the job's name in Slurm. Names are used because Slurm reuses its numbers."""
    return f"fairtone-{job.id}"


def run_command(*command: str) -> str:
    """Run a Slurm command and return its output."""
    if not shutil.which(command[0]):
        raise InputError(
            f"This machine has no Slurm ('{command[0]}' was not found). Run this on the "
            "cluster's login node. To train here, set compute.launcher to 'local'."
        )
    try:
        answer = subprocess.run(
            command, capture_output=True, text=True, check=False, timeout=_COMMAND_TIMEOUT_S
        )
    except subprocess.TimeoutExpired as error:
        raise InputError(f"Slurm did not answer '{command[0]}'. Try again later.") from error
    if answer.returncode:
        cause = answer.stderr.strip().rpartition("\n")[2]
        raise InputError(f"Slurm could not be asked ({cause}). Check that '{command[0]}' works.")
    return answer.stdout


def task_states(job: Job) -> dict[str, str]:
    """Return Slurm's state for each of the job's tasks that it still has, by their ids."""
    options = "--noheader", "--array", "--all", "--format=%i %T", f"--name={slurm_name(job)}"
    return dict(line.split() for line in run_command("squeue", *options).splitlines())


def recent_task_states(job: Job) -> dict[str, str]:
    """Return `task_states`, cached briefly so that a page cannot flood a shared controller."""
    moment = job.record["queued_at_s"], job.is_cancelled, time.monotonic() // _POLL_EVERY_S
    states = _task_states_at(job, moment)
    if isinstance(states, str):
        raise InputError(states)
    return states


@lru_cache(maxsize=256)
def _task_states_at(job: Job, moment: object) -> dict[str, str] | str:
    try:
        return task_states(job)
    except InputError as error:
        return str(error)
