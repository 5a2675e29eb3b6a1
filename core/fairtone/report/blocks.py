"""What a report is made of. The terminal, a file, a notebook and a page all show these."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeAlias

import pandas as pd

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


@dataclass(frozen=True)
class Plot:
    """A figure that is drawn only where it is shown, so the terminal never loads Plotly."""

    draw: Callable[[], "go.Figure"]
    caption: str = ""


@dataclass(frozen=True, eq=False)
class NamedTable:
    """``name`` is the stem of the file that a page downloads it as."""

    table: pd.DataFrame
    name: str


Part: TypeAlias = Heading | str | Caveats | Plot | NamedTable


def for_file(parts: Iterable[Part]) -> list[Any]:
    """Return the headings, paragraphs, tables and drawn figures that `write_report` takes."""
    blocks: list[Any] = []
    for part in parts:
        match part:
            case Caveats([]):
                continue
            case Plot(draw, caption):
                blocks += [draw(), caption] if caption else [draw()]
            case NamedTable(table):
                blocks.append(table)
            case _:
                blocks.append(part)
    return blocks
