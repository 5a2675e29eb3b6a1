"""A job in the foreground: this process supervises it, and shows its log and progress."""

import time
from collections.abc import Callable
from contextlib import suppress
from typing import BinaryIO

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn

from fairtone.cli.output import INTERRUPTED_EXIT_CODE
from fairtone.errors import InputError
from fairtone.jobs import slurm
from fairtone.jobs.control import cancel
from fairtone.jobs.job import Job
from fairtone.jobs.status import job_status
from fairtone.jobs.supervisor import supervise
from fairtone.report.training.status import activity

_REFRESH_S = 1


def follow(job: Job, lock: BinaryIO) -> int:
    """Return the exit code. Ctrl-C cancels. Killing this process interrupts a local job."""
    console = Console(stderr=True)
    columns = BarColumn(), TextColumn("{task.description}", markup=False)
    bar = Progress(*columns, console=console, transient=True, disable=not console.is_terminal)
    task, due_s, has_waited = bar.add_task("", total=1), time.monotonic() + _REFRESH_S, False

    def show_log() -> None:
        if text := log.read():
            console.out(text.rstrip("\n"), highlight=False)

    def refresh() -> None:
        nonlocal due_s, has_waited
        if time.monotonic() < due_s:
            return
        due_s = time.monotonic() + _REFRESH_S
        show_log()
        status = job_status(job)
        bar.update(task, completed=status.progress, description=activity(status))
        if status.state == "queued" and not has_waited:
            has_waited = True
            console.out("It is queued behind other jobs.", highlight=False)

    with lock, job.log_file.open("a+", encoding="utf-8", errors="replace") as log, bar:
        try:
            if job.is_on_slurm:
                lock.close()
                _watch_slurm(job, refresh)
            else:
                supervise(job, refresh)
        except KeyboardInterrupt:
            if job.is_on_slurm:
                cancel(job)
            job.mark("cancelled")
            return INTERRUPTED_EXIT_CODE
        show_log()
    return 0 if job_status(job).state == "done" else 1


def _watch_slurm(job: Job, refresh: Callable[[], None]) -> None:
    while job.pending_runs:
        # A controller that does not answer for a while has not ended the job.
        with suppress(InputError):
            if not slurm.recent_task_states(job):
                return
        time.sleep(_REFRESH_S)
        refresh()
