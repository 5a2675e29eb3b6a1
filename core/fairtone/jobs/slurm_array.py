"""Sending a job to Slurm through submitit, as an array with a task for each run."""

import tempfile
import time
from pathlib import Path
from typing import Any

import submitit
from submitit.core.utils import FailedJobError

from fairtone.errors import InputError
from fairtone.io.runs import Run
from fairtone.jobs import locks, slurm
from fairtone.jobs.job import Job
from fairtone.jobs.processes import usable_cpus
from fairtone.jobs.supervisor import run_worker

_MAX_TIME_LIMITS = 20
_REQUEUE_WAIT_S = 10


class ArrayTask(submitit.helpers.Checkpointable):
    """One run as a Slurm task, which submitit requeues on pre-emption or at the time limit.

    The run then resumes from its checkpoint, as after any other stop.
    """

    def __call__(self, job_folder: str, run_folder: str) -> None:
        job, run = Job(Path(job_folder)), Run(Path(run_folder))
        if job.is_cancelled or not job.is_pending(run):
            return
        threads = str(max(1, usable_cpus() // job.record["processes"]))
        settings = dict.fromkeys(("OMP_NUM_THREADS", "MKL_NUM_THREADS"), threads)
        # The lock is on the node's own disk, since a shared file system may not lock across nodes.
        with tempfile.NamedTemporaryFile() as file:
            supervisor_lock = Path(file.name)
            with locks.take(supervisor_lock) or file:
                run_worker(job, [run], supervisor_lock, settings)
        if job.is_pending(run) and not (job.is_cancelled or job.is_disk_full):
            # A signal ended the worker. Wait, because the signal that asks for a requeue may
            # follow.
            time.sleep(_REQUEUE_WAIT_S)


def submit(job: Job) -> None:
    """Queue the runs that are not finished. The caller holds the job's lock."""
    runs = job.pending_runs
    executor = submitit.SlurmExecutor(job.folder / "slurm", max_num_timeout=_MAX_TIME_LIMITS)
    executor.update_parameters(job_name=slurm.slurm_name(job), **_parameters(job.record))
    try:
        tasks = executor.map_array(
            ArrayTask(), [str(job.folder)] * len(runs), [str(run.folder) for run in runs]
        )
    except FailedJobError as error:
        raise InputError(
            f"Slurm refused the job: {' '.join(str(error).split())}. "
            "Check the settings under compute.slurm."
        ) from error
    job.update(slurm_ids={run.id: task.job_id for run, task in zip(runs, tasks, strict=True)})


def _parameters(record: dict[str, Any]) -> dict[str, Any]:
    settings, device = record["slurm"], record["device"]
    has_gpus = device == "cuda" or (device == "auto" and _offers_gpus(settings["partition"]))
    options = (option.removeprefix("--").partition("=") for option in settings["options"])
    return {
        "partition": settings["partition"],
        "account": settings["account"],
        "time": settings["time_limit_min"],
        "cpus_per_task": settings["cpus"] or record["processes"],
        "mem": settings["memory_gb"] and f"{settings['memory_gb']}G",
        "gres": f"gpu:{record['processes']}" if has_gpus else None,
        "array_parallelism": settings["parallel_runs"],
        "stderr_to_stdout": True,
        "wckey": None,
        "additional_parameters": {"requeue": True}
        # Under submitit's own spelling, an option takes the place of the parameter above.
        | {name.replace("-", "_"): value or True for name, _, value in options},
    }


def _offers_gpus(partition: str | None) -> bool:
    lines = slurm.run_command("sinfo", "--noheader", "--format=%P %G").splitlines()
    return any(
        "gpu" in resources
        for name, _, resources in (line.partition(" ") for line in lines)
        if (name.rstrip("*") in partition.split(",") if partition else name.endswith("*"))
    )
