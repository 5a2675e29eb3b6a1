"""The queue for this machine's devices. It has no daemon: each waiting job checks its own turn."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any, BinaryIO

from fairtone.errors import InputError
from fairtone.jobs import locks
from fairtone.jobs.job import Job, all_jobs


def jobs_ahead(job: Job) -> int:
    """Count the jobs that came earlier and still wait for the same kind of device."""
    mine = job.record
    return sum(
        other["device"] == mine["device"] and other["queued_at_s"] < mine["queued_at_s"]
        for other in _waiting(job)
    )


def take_devices(job: Job) -> dict[str, BinaryIO] | None:
    """Return the locks of the devices that the job needs, by their ids, if its turn has come."""
    record = job.record
    if not record["queue"]:
        return {}
    if jobs_ahead(job):
        return None
    needed = record["processes"] if record["device"] == "cuda" else 1
    folder = job.folder.parent / ".devices"
    folder.mkdir(exist_ok=True)
    taken = {}
    for device_id in record["device_ids"]:
        if lock := locks.take(folder / f"{record['device']}-{device_id.replace('/', '-')}"):
            taken[device_id] = lock
        if len(taken) == needed:
            return taken
    for lock in taken.values():
        lock.close()
    return None


def _waiting(job: Job) -> Iterator[dict[str, Any]]:
    for other in all_jobs(job.folder.parent):
        with suppress(InputError):
            if locks.is_held(other.lock):
                record = other.record
                if record["launcher"] == "local" and not record["started_at"]:
                    yield record
