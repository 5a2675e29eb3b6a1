"""A report's parts as plain text, for a terminal. Figures are left out."""

import io
import shutil
import textwrap
from collections.abc import Iterable

import pandas as pd

from fairtone.report.blocks import Caption, Caveats, Heading, NamedTable, Part, Plot


def as_text(parts: Iterable[Part], table_width: int = 200) -> str:
    text = ""
    for part in parts:
        match part:
            case Plot() | Caveats([]):
                continue
            case Heading(title):
                own = f"{title}\n{'=' * len(title)}"
            case Caveats(notes):
                own = "\n".join(wrap(note, bullet="- ") for note in notes)
            case NamedTable(table):
                own = table_text(table, table_width)
            case _:
                own = wrap(str(part))
        text += f"\n{own}" if isinstance(part, Caption) else f"\n\n{own}"
    return text.lstrip("\n")


def table_text(table: pd.DataFrame, width: int) -> str:
    """Write cells as they are: a user's text is never read as markup, nor cut short."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    grid = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for position, column in enumerate(table.columns):
        grid.add_column(Text(column), justify="right" if position else "left", overflow="fold")
    for row in table.astype(object).fillna("n/a").itertuples(index=False):
        grid.add_row(*(Text(str(cell)) for cell in row))
    output = io.StringIO()
    Console(file=output, width=width, force_jupyter=False, color_system=None).print(grid)
    return output.getvalue().rstrip("\n")


def wrap(text: str, bullet: str = "") -> str:
    width = min(shutil.get_terminal_size().columns, 100)
    # A file's name stays in one piece, so that it can be searched for.
    return textwrap.fill(
        text,
        width,
        initial_indent=bullet,
        subsequent_indent=" " * len(bullet),
        break_long_words=False,
        break_on_hyphens=False,
    )
