"""``fairtone jobs``: list, show, cancel, resume and delete. None of them imports torch."""

import sys
from typing import TYPE_CHECKING, Annotated, BinaryIO

import typer

from fairtone.cli.options import (
    AsJson,
)
from fairtone.cli.output import print_json, print_table
from fairtone.errors import InputError
from fairtone.io.progress import tell
from fairtone.jobs import control
from fairtone.jobs.job import Job, find_job
from fairtone.jobs.status import all_statuses, job_status, varied_text
from fairtone.report.training.status import activity, run_activity

if TYPE_CHECKING:
    from fairtone.jobs.status import Status

JobId = Annotated[str, typer.Argument(metavar="ID", help="As 'fairtone jobs list' shows it.")]
_LOG_LINES = 10

jobs_app = typer.Typer(
    help="List, show, cancel, resume or delete jobs.",
    no_args_is_help=True,
    rich_markup_mode=None,
)


@jobs_app.command("list")
def list_(as_json: AsJson = False) -> None:
    """List the jobs, oldest first."""
    statuses = all_statuses()
    if as_json:
        print_json([status.to_dict() for status in statuses])
    elif statuses:
        _print_rows([{"id": s.id, "state": s.state, "progress": activity(s)} for s in statuses])
    else:
        tell("There are no jobs yet. Try 'fairtone train quick'.")


@jobs_app.command()
def show(job_id: JobId, as_json: AsJson = False) -> None:
    """Show a job's runs and scores, what went wrong if anything, and the end of its log."""
    job = find_job(job_id)
    status = job_status(job)
    if as_json:
        print_json(status.to_dict())
        return
    from fairtone.jobs.scores import final_scores

    print(f"{status.id}: {status.state}, {activity(status)}\n{status.command or status.error}\n")
    _print_rows(
        [
            {"run": r.id, "state": r.state, "progress": run_activity(r)}
            | ({"varied": varied_text(r.varied)} if len(status.runs) > 1 else {})
            for r in status.runs
        ]
    )
    if len(scores := final_scores(status.finished_runs)):
        print()
        print_table(scores)
    for run in status.runs:
        if run.error:
            print(f"\n{run.id} failed: {run.error}")
    print(f"\nThe log ({job.log_file}):", *job.log_tail().splitlines()[-_LOG_LINES:], sep="\n")


@jobs_app.command()
def cancel(job_id: JobId, as_json: AsJson = False) -> None:
    """Stop a job. Its finished runs stay, and it can be resumed."""
    job = find_job(job_id)
    control.cancel(job)
    status = job_status(job)
    tell(ending(status))
    if as_json:
        print_json(status.to_dict())


@jobs_app.command()
def resume(
    job_id: JobId,
    wait: Annotated[
        bool, typer.Option("--wait/--detach", help="Stay until it ends, as 'train' does.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Go on from the last checkpoints, in the background. Failed runs are tried again."""
    job = find_job(job_id)
    carry_out(job, control.reopen(job), is_detached=not wait, as_json=as_json)


@jobs_app.command()
def delete(
    job_id: JobId,
    is_sure: Annotated[bool, typer.Option("--yes", help="Delete finished models too.")] = False,
    as_json: AsJson = False,
) -> None:
    """Remove a job that has stopped, with its runs and models."""
    job = find_job(job_id)
    status = job_status(job)
    if status.models and not (is_sure or status.is_active):
        loss = f"That also deletes the models of {job.id}: {', '.join(status.models)}."
        if not sys.stdin.isatty():
            raise InputError(f"{loss} Add --yes to do so.")
        typer.confirm(f"{loss} Go on?", abort=True, err=True)
    control.delete(job)
    tell(f"Deleted {job.id}.")
    if as_json:
        print_json(status.to_dict() | {"is_deleted": True})


def carry_out(job: Job, lock: BinaryIO, *, is_detached: bool, as_json: bool) -> None:
    """Start a job whose lock this process holds, in the background or in this terminal."""
    from fairtone.cli.following import follow

    if is_detached:
        control.detach(job, lock)
        exit_code = 0
    else:
        exit_code = follow(job, lock)
    status = job_status(job)
    tell(ending(status))
    if as_json:
        print_json(status.to_dict())
    else:
        for name in [job.id] if is_detached else status.models:
            print(name)
    raise typer.Exit(exit_code)


def ending(status: "Status") -> str:
    if status.is_active:
        return f"It is {status.state}. See it with 'fairtone jobs show {status.id}'."
    if status.state == "done" and not status.makes_models:
        return f"Job {status.id} is done."
    if status.state == "done":
        return (
            f"Job {status.id} is done. Use a model by its name, with --model, and see its scores "
            f"with 'fairtone jobs show {status.id}'."
        )
    if status.state == "failed":
        return f"Job {status.id} failed. {status.error}"
    return f"Job {status.id} was {status.state}. Go on with 'fairtone jobs resume {status.id}'."


def _print_rows(rows: list[dict[str, str]]) -> None:
    import pandas as pd

    print_table(pd.DataFrame(rows))
