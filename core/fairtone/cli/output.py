"""How commands speak: results on standard output, everything else on standard error."""

import json
import shutil
import sys
import textwrap
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

from rich import box
from rich.console import Console
from rich.progress import track
from rich.table import Table
from rich.text import Text

if TYPE_CHECKING:
    import pandas as pd

Item = TypeVar("Item")


def tell(message: str) -> None:
    print(message, file=sys.stderr)


def print_json(result: dict[str, Any] | list[Any]) -> None:
    print(json.dumps(result, indent=2, ensure_ascii=False, allow_nan=False))


def print_table(table: "pd.DataFrame") -> None:
    """Print cells as they are: a user's text is never read as markup, nor cut short."""
    grid = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for position, column in enumerate(table.columns):
        grid.add_column(Text(column), justify="right" if position else "left", overflow="fold")
    for row in table.astype(object).fillna("n/a").itertuples(index=False):
        grid.add_row(*(Text(str(cell)) for cell in row))
    Console(width=None if sys.stdout.isatty() else 200).print(grid)


def with_progress(items: Sequence[Item], description: str) -> Iterator[Item]:
    console = Console(stderr=True)
    yield from track(
        items, description, console=console, transient=True, disable=not console.is_terminal
    )


def print_caveats(notes: Sequence[str], *, as_json: bool) -> None:
    if as_json:
        for note in notes:
            tell(note)
    elif notes:
        print("", *(wrap(note, bullet="- ") for note in notes), sep="\n")


def wrap(text: str, bullet: str = "") -> str:
    width = min(shutil.get_terminal_size().columns, 100)
    return textwrap.fill(text, width, initial_indent=bullet, subsequent_indent=" " * len(bullet))
