"""The ``fairtone`` command. Each command imports the core only when it runs."""

import typer

from fairtone.cli.abx import abx
from fairtone.cli.app import open_app
from fairtone.cli.audit import audit
from fairtone.cli.benchmark import benchmark
from fairtone.cli.cache import cache_app
from fairtone.cli.compare import compare
from fairtone.cli.corpus import corpus_app
from fairtone.cli.gaps import gaps
from fairtone.cli.jobs import jobs_app
from fairtone.cli.output import tell
from fairtone.cli.probe import probe_app
from fairtone.cli.tradeoffs import tradeoffs
from fairtone.cli.train import train
from fairtone.cli.transcribe import transcribe
from fairtone.errors import InputError

app = typer.Typer(
    help="Find out whom an audio model fails, why, and what fixes that.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command("app")(open_app)
app.command()(transcribe)
app.command()(compare)
app.command()(audit)
app.command()(gaps)
app.command()(tradeoffs)
app.command()(benchmark)
app.command()(abx)
app.add_typer(probe_app, name="probe")
app.add_typer(corpus_app, name="corpus")
app.command()(train)
app.add_typer(jobs_app, name="jobs")
app.add_typer(cache_app, name="cache")


def main() -> None:
    try:
        app()
    except InputError as error:
        tell(f"Error: {error}")
        raise SystemExit(2) from None
