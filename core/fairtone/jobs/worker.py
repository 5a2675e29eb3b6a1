"""The process that trains. It imports torch once for all the runs of a sweep."""

import gc
import os
import sys
import threading
import traceback
from contextlib import suppress
from pathlib import Path

from fairtone.errors import InputError
from fairtone.io.runs import Run
from fairtone.jobs import failures, locks
from fairtone.jobs.job import Job
from fairtone.jobs.processes import is_orphan, kill_tree
from fairtone.jobs.status import varied_text


def attempt(job: Job, run: Run) -> bool:
    """Train a run, or record why it failed. Return whether this process can train another."""
    try:
        if "experiment" in run.record:
            from fairtone.jobs.work import run_work

            run_work(run)
        else:
            from fairtone.training.running import train_run

            train_run(run)
    except Exception as error:
        # This frees the tensors that the frames hold, so that there is memory to report with.
        traceback.clear_frames(error.__traceback__)
        is_single_process = job.record["processes"] == 1
        if not is_single_process and failures.is_lost_peer(error):
            return False
        is_full = failures.is_disk_full(error)
        message = failures.disk_full_message(job.home) if is_full else failures.explain(error)
        if is_full:
            job.mark("disk-full")
        job.fail(run, message)
        with suppress(OSError):
            if not isinstance(error, InputError):
                traceback.print_exc()
            run.log(f"Failed: {message}")
        return is_single_process and isinstance(error, InputError) and not job.is_disk_full
    return True


def start_up() -> tuple[Job, list[Run]]:
    """Read the command line, and make sure that this process never outlives its supervisor."""
    folder, supervisor_lock, *names = sys.argv[1:]

    def end_with_supervisor() -> None:
        # After a kill during start-up, a resumed job may already hold the lock again.
        if not is_orphan():
            locks.wait_for_release(Path(supervisor_lock))
        kill_tree(os.getpid())

    threading.Thread(target=end_with_supervisor, daemon=True).start()
    job = Job(Path(folder))
    return job, [run for run in job.runs if run.id in names]


def work(job: Job, runs: list[Run]) -> None:
    for run in runs:
        if run.id != job.id and os.environ.get("RANK", "0") == "0":
            with suppress(OSError):
                print(f"Run {run.id}: {varied_text(run.record['varied'])}", file=sys.stderr)
        if not attempt(job, run):
            raise SystemExit(1)
        gc.collect()


if __name__ == "__main__":
    work(*start_up())
