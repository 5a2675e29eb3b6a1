"""What a report is made of, and its plain text. A file and a page show the same parts."""

import io
import shutil
import textwrap
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeAlias

import pandas as pd

from fairtone.errors import Caveat

if TYPE_CHECKING:
    import plotly.graph_objects as go


@dataclass(frozen=True)
class Heading:
    text: str


class Caption(str):
    """Small print that says how to read the table above it."""


@dataclass(frozen=True)
class Caveats:
    """What a reader should know before quoting a finding, shown as a list."""

    notes: list[str]

    @classmethod
    def of(cls, caveats: Iterable[Caveat], *, serious: bool = False) -> "Caveats":
        return cls([caveat.text for caveat in caveats if caveat.is_serious == serious])


@dataclass(frozen=True)
class Plot:
    """A figure that is drawn only where it is shown. ``name`` is the stem of its download."""

    draw: Callable[[], "go.Figure"]
    caption: str = ""
    name: str = ""


@dataclass(frozen=True, eq=False)
class NamedTable:
    """``name`` is the stem of its download. A page writes its fractions with ``decimals``."""

    table: pd.DataFrame
    name: str
    decimals: int | None = None


Part: TypeAlias = Heading | str | Caveats | Plot | NamedTable


def with_caveats(parts: Iterable[Part], caveats: Sequence[Caveat]) -> list[Part]:
    """Put the serious ones before the findings, and the others after."""
    return [Caveats.of(caveats, serious=True), *parts, Caveats.of(caveats)]


def as_text(parts: Iterable[Part], table_width: int = 200) -> str:
    """Lay out parts for a terminal, without the figures."""
    text = ""
    for part in parts:
        match part:
            case Plot() | Caveats([]):
                continue
            case Heading(title):
                paragraph = f"{title}\n{'=' * len(title)}"
            case Caveats(notes):
                paragraph = "\n".join(_wrap(note, bullet="- ") for note in notes)
            case NamedTable(table):
                paragraph = _table_text(table, table_width)
            case _:
                paragraph = _wrap(str(part))
        text += f"\n{paragraph}" if isinstance(part, Caption) else f"\n\n{paragraph}"
    return text.lstrip("\n")


def _table_text(table: pd.DataFrame, width: int) -> str:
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


def _wrap(text: str, bullet: str = "") -> str:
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
