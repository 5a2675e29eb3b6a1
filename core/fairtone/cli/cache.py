"""``fairtone cache``: fill, show or clear the decoded audio that training reads."""

import typer

from fairtone.cli.train import Corpora, Recipe, Settings
from fairtone.errors import InputError
from fairtone.io.progress import tell
from fairtone.jobs.status import all_statuses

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
