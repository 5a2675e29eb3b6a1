"""Starting a job's processes, and ending them."""

import os
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress

import psutil

from fairtone.jobs.job import Job

_STARTER = "FAIRTONE_STARTED_BY"


def spawn(
    module: str,
    job: Job,
    *arguments: str,
    settings: Mapping[str, str] | None = None,
    keep: Sequence[int] = (),
) -> subprocess.Popen[bytes]:
    """Run one of this package's modules apart from the terminal, with its output in the log."""
    folder = job.record["working_folder"]
    # Without a safe path, a file such as torch.py in the user's folder would be imported.
    own = {"FAIRTONE_HOME": str(job.home), "PYTHONSAFEPATH": "1", _STARTER: str(os.getpid())}
    with job.log_file.open("ab") as log:
        return subprocess.Popen(
            [sys.executable, "-m", f"fairtone.jobs.{module}", job.folder, *arguments],
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            cwd=folder if os.path.isdir(folder) else job.folder,  # noqa: PTH112 - never raises
            env={**os.environ, **(settings or {}), **own},
            pass_fds=keep,
            start_new_session=True,
        )


def is_orphan() -> bool:
    """Return whether the process that spawned this one, or its launcher, has died."""
    starter = os.environ.get(_STARTER)
    parents = [str(parent.pid) for parent in psutil.Process().parents()]
    return starter is not None and starter not in parents


def kill_tree(pid: int) -> None:
    """Kill a process and its descendants at once. That is safe because every write is atomic."""
    with suppress(psutil.NoSuchProcess):
        root = psutil.Process(pid)
        if pid != os.getpid():
            # Suspending it first stops it from starting a child after its children are listed.
            root.suspend()
        for process in (*root.children(recursive=True), root):
            with suppress(psutil.NoSuchProcess):
                process.kill()


def usable_cpus() -> int:
    """Count the CPUs that Slurm or the system gives this process, which may be few of a node's."""
    if granted := os.environ.get("SLURM_CPUS_PER_TASK"):
        return int(granted)
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
