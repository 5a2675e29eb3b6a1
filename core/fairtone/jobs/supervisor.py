"""The small process that holds a job's lock, waits in the queue, and watches the workers."""

import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path

import psutil

from fairtone.errors import InputError
from fairtone.io.runs import Run, now
from fairtone.jobs import failures
from fairtone.jobs.job import Job
from fairtone.jobs.processes import kill_tree, spawn
from fairtone.jobs.queue import take_devices

_POLL_S = 0.2
_STOPPING_SIGNALS = ("SIGKILL", "SIGTERM", "SIGINT", "SIGHUP", "SIGUSR2")


def supervise(job: Job, on_poll: Callable[[], None] = lambda: None) -> None:
    """Run a job until it finishes, fails or is cancelled. The caller holds its lock."""
    devices = None
    try:
        job.update(pid=os.getpid(), pid_started_s=psutil.Process().create_time())
        while not job.is_cancelled and (devices := take_devices(job)) is None:
            on_poll()
            time.sleep(_POLL_S)
        if devices is None:
            return
        job.update(started_at=now())
        is_cuda = devices and job.record["device"] == "cuda"
        settings = {"CUDA_VISIBLE_DEVICES": ",".join(devices)} if is_cuda else {}
        # One worker trains all the runs in turn. After an error it is replaced by a new one.
        while (runs := job.pending_runs) and not (job.is_cancelled or job.is_disk_full):
            if not run_worker(job, runs, job.lock, settings, on_poll):
                break
    except (InputError, OSError) as error:
        if not failures.is_disk_full(error):
            raise
        job.mark("disk-full")
    finally:
        for lock in (devices or {}).values():
            lock.close()


def run_worker(
    job: Job,
    runs: list[Run],
    supervisor_lock: Path,
    settings: Mapping[str, str] | None = None,
    on_poll: Callable[[], None] = lambda: None,
) -> bool:
    """Start a worker for these runs, wait for it, and return whether another may be started.

    The worker exits if ``supervisor_lock``, which the caller holds, is released.
    """
    kills = failures.kernel_kill_count()
    module = "launcher" if job.record["processes"] > 1 else "worker"
    worker = spawn(module, job, str(supervisor_lock), *(run.id for run in runs), settings=settings)
    try:
        while worker.poll() is None and not job.is_cancelled:
            on_poll()
            with suppress(subprocess.TimeoutExpired):
                worker.wait(_POLL_S)
    finally:
        if worker.poll() is None:
            kill_tree(worker.pid)
        # If the worker died first, its children can only be found by their process group.
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(worker.pid, signal.SIGKILL)
        code = worker.wait()
    pending = [run for run in runs if job.is_pending(run)]
    if job.is_cancelled or job.is_disk_full or not pending:
        return False
    if code == -signal.SIGKILL and failures.kernel_kill_count() > kills:
        job.fail(pending[0], failures.OUT_OF_MEMORY)
    elif -code in (getattr(signal, name) for name in _STOPPING_SIGNALS):
        return False
    elif code < 0 or len(pending) == len(runs):
        job.fail(pending[0], failures.explain_exit(code))
    return True


if __name__ == "__main__":
    # The job's lock is inherited as an open file. Forking lets the parent exit at once, so the
    # process that started the job is left with no child to wait for.
    if os.fork() == 0:
        supervise(Job(Path(sys.argv[1])))
