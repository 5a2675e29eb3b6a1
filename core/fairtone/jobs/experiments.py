"""Explaining or repairing one of a browser's saved audits, as a job with one run.

Both leave their findings with the saved audits. A repair's run is also a model and has scores,
like a run that trains one.
"""

import shlex
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO

import tomli_w

from fairtone.auditing.experiments import with_explanation
from fairtone.auditing.reopening import audited_corpus, with_experiment
from fairtone.auditing.repair import run_repair
from fairtone.auditing.result import Result
from fairtone.auditing.runs import write_repair_scores
from fairtone.auditing.store import keep_result, saved_results
from fairtone.corpus.manifest import read_manifest
from fairtone.errors import InputError
from fairtone.io.progress import Reporter
from fairtone.io.runs import EXPLAIN, REPAIR, Run, now
from fairtone.jobs import locks
from fairtone.jobs.job import Job, all_jobs
from fairtone.jobs.registration import register_job

_REPORT_EVERY_S = 0.5


def create_experiment(kind: str, audit: Result, owner: str) -> tuple[Job, BinaryIO]:
    """Create the job that explains or repairs a saved audit, under that audit's grouping."""
    locks.check_system()
    origin, by = audit.origin, list(audit.options.by)
    assert origin and origin.manifest and origin.model and audit.task
    recipe = {
        "name": kind if kind == EXPLAIN else f"{Path(origin.model).name} repaired",
        # An explanation makes no model, so it belongs to no task.
        "task": kind if kind == EXPLAIN else audit.task.name,
        "seed": 0,
        "init": origin.model,
        "method": {"name": kind, "by": by},
    }
    words = ["fairtone", kind, origin.manifest, "--by", ",".join(by), "--model", origin.model]
    words += ["--split", origin.split] if kind == EXPLAIN else ["--out", "DIR"]
    place = {"device": "cpu", "device_ids": ["0"], "processes": 1, "launcher": "local"}
    about = {"experiment": kind, "owner": owner, "audit": audit.title}
    runs = [(tomli_w.dumps(recipe), {"varied": {}, **about})]
    # It takes minutes, so it does not wait behind a training that may take days.
    return register_job(runs, shlex.join(words), place | {"queue": False} | about)


def newest_experiment(kind: str, audit_title: str, owner: str) -> Job | None:
    wanted, found = {"experiment": kind, "owner": owner, "audit": audit_title}, []
    for job in all_jobs():
        with suppress(InputError):
            if wanted.items() <= (record := job.record).items():
                found.append((record["created_at"], job))
    return max(found, key=lambda entry: entry[0])[1] if found else None


def run_experiment(run: Run) -> None:
    record, owner = run.record, run.record["owner"]
    if (saved := saved_results(owner, []).get(record["audit"])) is None:
        raise InputError(f"The audit of {record['audit']} has been removed. Run it again.")
    audit, reporter = saved[1].regrouped(run.recipe["method"]["by"]), _reporter(run)
    if record["experiment"] == REPAIR:
        result = _repair(run, audit, reporter)
    else:
        result = with_experiment(audit, audited_corpus(audit), with_explanation, reporter)
    title = keep_result(result, owner, saved_results(owner, []))
    run.report("finished")
    run.update(result=title, finished_at=now())


def _repair(run: Run, audit: Result, reporter: Reporter) -> Result:
    origin = audit.origin
    assert origin and origin.model and origin.manifest and audit.task
    result = run_repair(
        origin.model,
        read_manifest(origin.manifest, allow_missing_files=bool(origin.unreadable)),
        audit.options,
        audit.task.name,
        scoring=vars(audit.task),
        skip_unreadable=bool(origin.unreadable),
        name=origin.corpus_name,
        reporter=reporter,
    )
    assert result.repaired_model and result.repair and result.origin
    result.repaired_model.write(run.folder)
    write_repair_scores(run, [result])
    record = replace(result.repair.record, model=run.id)
    return replace(result, origin=replace(result.origin, repair=record))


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
