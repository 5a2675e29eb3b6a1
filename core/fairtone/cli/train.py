"""``fairtone train``: a recipe or a sweep, as a job."""

from typing import Annotated

import typer

from fairtone.cli.jobs import carry_out
from fairtone.cli.options import AsJson
from fairtone.io.progress import tell
from fairtone.wording import counted

Recipe = Annotated[
    str, typer.Argument(metavar="RECIPE", help="A TOML file, or a bundled name such as quick.")
]
Corpora = Annotated[
    list[str] | None,
    typer.Option(
        "--corpus", metavar="MANIFEST", help="In place of the recipe's corpora, in order."
    ),
]
Settings = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="As in steps=500 or sweep.seed=[0,1,2]."),
]


def train(
    recipe: Recipe,
    corpora: Corpora = None,
    settings: Settings = None,
    is_detached: Annotated[
        bool, typer.Option("--detach", help="Print the job's id, and leave it to the background.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Train a model or a sweep, and print the models' names. Ctrl-C cancels; resume goes on."""
    from fairtone.jobs.training import Request, create_training
    from fairtone.report.training.briefing import brief

    request = Request(recipe, corpora or (), settings or ())
    plan = request.plan()
    briefing = brief(plan)
    job, lock = create_training(plan, request.command)
    tell(f"Job {job.id} has {counted(len(plan), 'run')}, in {job.folder}.")
    tell(briefing.summary)
    for warning in briefing.warnings:
        tell(f"Warning: {warning}")
    carry_out(job, lock, is_detached=is_detached, as_json=as_json)
