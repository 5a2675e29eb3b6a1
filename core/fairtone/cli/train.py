"""``fairtone train``, and what gets a machine ready for it: ``cache`` and ``check-gpu``."""

import os
from typing import Annotated

import typer

from fairtone.cli.jobs import carry_out
from fairtone.cli.options import AsJson, Device
from fairtone.cli.output import print_json, print_table
from fairtone.errors import InputError
from fairtone.io.progress import tell
from fairtone.jobs.status import all_statuses
from fairtone.models.devices import DEVICE_VARIABLE, available_devices, scoring_device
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


cache_app = typer.Typer(
    help="Fill, show or clear the decoded audio that training reads.",
    no_args_is_help=True,
    rich_markup_mode=None,
)


@cache_app.command()
def fill(recipe: Recipe, corpora: Corpora = None, settings: Settings = None) -> None:
    """Decode a recipe's corpora, so that it trains on a machine that cannot decode audio."""
    from fairtone.training.plan import check_plan, read_plan
    from fairtone.training.running import cache_corpora

    plan = read_plan(recipe, corpora or (), settings or ())
    check_plan(plan)
    for each in {tuple(run.recipe.manifests): run.recipe for run in plan}.values():
        for cached in cache_corpora(each):
            tell(f"{cached.name}: {len(cached.examples):,} clips are in the cache.")
    show()


@cache_app.command()
def show() -> None:
    """Print the cache's folder, and say how large it is."""
    from fairtone.corpus.cache import cache_folder, limit_bytes, size_bytes

    held_mb, limit_mb = size_bytes(cache_folder()) / 1e6, limit_bytes() / 1e6
    tell(f"The cache holds {held_mb:,.1f} MB, and its limit is {limit_mb:,.0f} MB.")
    print(cache_folder())


@cache_app.command()
def clear() -> None:
    """Empty the cache. Nothing is lost: the next run decodes what it needs again."""
    from fairtone.corpus.cache import cache_folder, size_bytes, trim

    if active := [status.id for status in all_statuses() if status.is_active]:
        raise InputError(f"Job {active[0]} needs the cache. Wait for it, or cancel it first.")
    before_bytes = size_bytes(cache_folder())
    trim(0)
    tell(f"Freed {(before_bytes - size_bytes(cache_folder())) / 1e6:,.1f} MB.")


def check_gpu(device: Device = None, as_json: AsJson = False) -> None:
    """Check that the GPU agrees with the CPU and resumes a job, and time the front-ends."""
    import pandas as pd

    from fairtone.studies import machine_check

    if (kind := scoring_device()) == "cpu" and os.environ.get(DEVICE_VARIABLE) != "cpu":
        raise InputError(
            "Torch finds no CUDA GPU. Check the driver with nvidia-smi, and that torch is not its "
            "CPU build. For an Apple GPU, give --device mps."
        )
    tell(f"Comparing {(name := available_devices()[kind])} with the CPU.")
    differences = machine_check.differences_from_cpu(kind)
    problems = [
        f"{part} differs from the CPU's by {difference:.2g} of its largest value."
        for part, difference in differences.items()
        if not difference <= machine_check.MAX_DIFFERENCE
    ]
    tell("Training a small job, cancelling it and resuming it.")
    problems += filter(None, [machine_check.training_problem(kind)])
    tell("Timing the front-ends on eight clips of five seconds.")
    costs_ms = machine_check.frontend_costs_ms(kind)
    if as_json:
        finite = {part: None if pd.isna(value) else value for part, value in differences.items()}
        print_json(
            {"device": name, "differences": finite, "forward_ms": costs_ms, "problems": problems}
        )
    else:
        table = pd.DataFrame({"Front-end": list(costs_ms), "Forward (ms)": costs_ms.values()})
        print_table(
            table.assign(**{"Against mel": table["Forward (ms)"] / costs_ms["Mel"]}).round(2)
        )
    tell("\n".join(f"Failed: {problem}" for problem in problems) or f"Passed on {name}.")
    raise typer.Exit(1 if problems else 0)
