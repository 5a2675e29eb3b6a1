"""Jobs that train nothing: audits, experiments and probes. Each run calls one function."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pkgutil import resolve_name
from typing import Any, BinaryIO

import tomli_w

from fairtone import upgrade
from fairtone.errors import InputError
from fairtone.io.progress import Reporter
from fairtone.io.runs import Run, now
from fairtone.jobs import locks
from fairtone.jobs.job import Job, all_jobs
from fairtone.jobs.registration import register_job

Work = Callable[[Run, Reporter], str | None]
"""It finds its settings in the run's record, and returns the title of what it made."""

# Such work takes minutes, so it does not wait behind a training that may take days.
_AT_ONCE = {
    "device": "cpu",
    "device_ids": ["0"],
    "processes": 1,
    "launcher": "local",
    "queue": False,
}
_REPORT_EVERY_S = 0.5


def create_work(
    kind: str,
    work: Work,
    command: str,
    settings: Sequence[dict[str, Any]],
    *,
    subject: str = "",
    recipe: dict[str, Any] | None = None,
    place: dict[str, Any] | None = None,
    files: dict[str, str | bytes] | None = None,
) -> tuple[Job, BinaryIO]:
    """Create a job with a run for each of ``settings``. ``subject`` names what it works on."""
    locks.check_system()
    about = {"experiment": kind, "subject": subject}
    toml = tomli_w.dumps({"name": kind, "task": kind, "seed": 0} | (recipe or {}))
    function = f"{work.__module__}:{work.__name__}"
    runs = [(toml, {"varied": {}, "function": function, **about, **own}) for own in settings]
    return register_job(runs, command, (place or _AT_ONCE) | about, files)


def followed_work() -> list[Job]:
    """Return the jobs that the app follows, which are those with a subject, from the oldest."""
    found = []
    for job in all_jobs():
        with suppress(InputError):
            if (record := job.record).get("subject"):
                found.append((record["created_at"], job))
    return [job for _, job in sorted(found, key=lambda entry: entry[0])]


def run_work(run: Run) -> None:
    upgrade.upgrade_home()
    if not (function := run.record.get("function", "")).startswith("fairtone."):
        raise InputError("This job cannot go on in this version of Fairtone. Start it again.")
    title = resolve_name(function)(run, _reporter(run))
    run.report("finished")
    run.update(result=title, finished_at=now())


def _reporter(run: Run) -> Reporter:
    def track(items: Sequence[Any], stage: str) -> Iterator[Any]:
        due_s = 0.0
        for done, item in enumerate(items):
            if time.monotonic() > due_s:
                phase = f"{stage.lower()}, clip {done + 1:,} of {len(items):,}"
                run.report(phase, step=done, steps=len(items))
                due_s = time.monotonic() + _REPORT_EVERY_S
            yield item

    def tell(message: str) -> None:
        run.log(message)
        run.update(latest_message=message)

    return Reporter(track, tell)
