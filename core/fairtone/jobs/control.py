"""Starting, cancelling, resuming and deleting a job."""

import shutil
import time
from contextlib import suppress
from typing import Any, BinaryIO

import psutil

from fairtone.errors import InputError
from fairtone.io.runs import Run
from fairtone.jobs import locks, slurm
from fairtone.jobs.job import Job, all_jobs
from fairtone.jobs.processes import kill_tree, spawn
from fairtone.jobs.status import job_status
from fairtone.wording import listed

_CANCEL_TIMEOUT_S = 2
_WORKER_EXIT_TIMEOUT_S = 15


def new_attempt_fields() -> dict[str, Any]:
    """Return the fields of a job's record that are reset each time it joins the queue."""
    return {"queued_at_s": time.time(), "started_at": None, "pid": None, "pid_started_s": None}


def detach(job: Job, lock: BinaryIO) -> None:
    """Start a job in the background, and hand its lock to a supervisor process."""
    with lock:
        if not job.is_on_slurm:
            spawn("supervisor", job, keep=[lock.fileno()]).wait()


def send_to_cluster(job: Job) -> None:
    """Submit a job that asks for Slurm. The caller holds its lock."""
    if job.is_on_slurm:
        from fairtone.jobs.slurm_array import submit

        submit(job)


def reopen(job: Job) -> BinaryIO:
    """Prepare a stopped job to be resumed, and return its lock."""
    lock = _claim(job, "It needs no resuming.")
    try:
        if all(run.is_finished for run in job.runs if run.folder.exists()):
            raise InputError(f"Job {job.id} has no run left to finish. Start a new one.")
        job.update(**new_attempt_fields())
        job.reset()
        send_to_cluster(job)
    except BaseException:
        lock.close()
        raise
    return lock


def cancel(job: Job) -> None:
    """End a job's processes. Its checkpoints and finished runs stay."""
    status = job_status(job)
    if not status.is_active:
        ending = f"it is {status.state}. {status.error or ''}".strip()
        raise InputError(f"Job {job.id} is not queued or running: {ending}")
    job.mark("cancelled")
    if status.launcher == "slurm":
        slurm.run_command("scancel", f"--name={slurm.slurm_name(job)}")
    elif not _has_stopped(job):
        # The supervisor is not responding, as happens after Ctrl-Z.
        record = job.record
        with suppress(psutil.NoSuchProcess):
            pid = record["pid"]
            if pid and abs(psutil.Process(pid).create_time() - record["pid_started_s"]) < 2:
                kill_tree(pid)
        _has_stopped(job)


def delete(job: Job) -> None:
    """Remove a job, its runs and their models."""
    if waiting := jobs_starting_from(job):
        raise InputError(
            f"{listed(waiting)} has not finished, and starts from a model of {job.id}. "
            "Let it finish, or delete it first."
        )
    with _claim(job, "Cancel it first."):
        # A damaged record does not say which runs belong to the job, so they are kept.
        with suppress(InputError):
            for run in job.runs:
                if run.folder.exists():
                    shutil.rmtree(run.folder)
        shutil.rmtree(job.folder)


def jobs_starting_from(job: Job) -> list[str]:
    """Return the other jobs with an unfinished run that needs one of this job's models."""
    names, waiting = set[str](), []
    with suppress(InputError):
        names = {name for run in job.runs for name in (run.id, str(run.folder.resolve()))}
    for other in all_jobs(job.folder.parent):
        with suppress(InputError):
            if other != job and any(_needs(run, names) for run in other.runs):
                waiting.append(other.id)
    return sorted(waiting)


def _needs(run: Run, models: set[str]) -> bool:
    return not run.is_finished and bool(
        {run.recipe.get("init"), run.record.get("system")} & models
    )


def _claim(job: Job, advice: str) -> BinaryIO:
    lock = None if locks.is_held(job.lock) else locks.take(job.lock, _WORKER_EXIT_TIMEOUT_S)
    busy = InputError(f"Job {job.id} is still queued or running. {advice}")
    if lock is None:
        raise busy
    try:
        if not _has_left_slurm(job):
            raise busy
    except BaseException:
        lock.close()
        raise
    return lock


def _has_left_slurm(job: Job) -> bool:
    """Return whether Slurm has no task of the job. Ending tasks may still write, so wait."""
    try:
        if not (job.is_on_slurm and job.pending_runs):
            return True
    except InputError:
        return True
    deadline_s = time.monotonic() + _WORKER_EXIT_TIMEOUT_S
    while states := set(slurm.task_states(job).values()):
        if states != {"COMPLETING"} or time.monotonic() > deadline_s:
            return False
        time.sleep(0.5)
    return True


def _has_stopped(job: Job) -> bool:
    deadline_s = time.monotonic() + _CANCEL_TIMEOUT_S
    while locks.is_held(job.lock):
        if time.monotonic() > deadline_s:
            return False
        time.sleep(0.05)
    return True
