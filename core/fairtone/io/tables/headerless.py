"""Tables of numbers with no header, as data sets and annotation tools write them."""

import csv
import io
import re
from collections.abc import Sequence
from itertools import dropwhile

import numpy as np
import pandas as pd

from fairtone.errors import InputError
from fairtone.io.tables.table import Table

_NUMBERS = re.compile(r'(?=.*\d)[\d\s.,;|"+-][\d\s.,;|"eE+-]*')
# A line that starts with #DIV/0! or #N/A is a row with a bad cell.
_REMARK = re.compile(r"\s*(#(?![A-Z/0]+[!?]|N/A|#+[,;\t])|```|sep=)")
# No title: a header, whose columns may be in any order, or a row with one bad cell.
_HEADER = re.compile(r"onset|start|pitch|freq", re.I)
_CELL_BREAK = re.compile(r'[\s,;|"]+')


def starts_with_numbers(text: str, width: int) -> bool:
    """Tell whether the first line under any title holds only numbers."""
    return bool(_NUMBERS.fullmatch(next(iter(_lines(text, width).values()), "")))


def headerless_table(text: str, columns: Sequence[str], name: str) -> Table:
    """Give ``columns`` to rows whose cells stand between spaces or any usual delimiter."""
    lines = _lines(text, len(columns))
    delimiter = next((mark for mark in ";\t|," if mark in next(iter(lines.values()), "")), " ")
    cells = []
    for number, line in lines.items():
        try:
            row = " ".join(next(csv.reader([line], delimiter=delimiter, skipinitialspace=True)))
        except csv.Error as error:
            raise InputError(f"{name} is not a table of numbers: {error}.") from error
        if len(row.split()) != len(columns):
            raise InputError(
                f"{name}, line {number}: '{line.strip()[:80]}' is not {len(columns)} numbers. "
                f"With no header, each line needs {', '.join(columns)}."
            )
        cells += row.split()
    shaped = np.array(cells, dtype=object).reshape(-1, len(columns))
    frame = pd.DataFrame(shaped, list(lines), list(columns), dtype=str)
    return Table(name, frame, delimiter, has_header=False)


def _lines(text: str, width: int) -> dict[int, str]:
    """Return the lines by number, without empty ones, remarks and a title."""

    def is_title(line: str) -> bool:
        cells = list(filter(None, _CELL_BREAK.split(line)))
        numbers = sum(bool(_NUMBERS.fullmatch(cell)) for cell in cells)
        is_header = len(cells) == width and _HEADER.search(line) and not numbers
        return (
            not is_header and numbers < len(cells) and (len(cells), numbers + 1) != (width, width)
        )

    lines = [
        (number, line)
        for number, line in enumerate(io.StringIO(text, newline=""), 1)
        if line.strip(' \t\r\n,;|"') and not _REMARK.match(line)
    ]
    return dict(list(dropwhile(lambda numbered: is_title(numbered[1]), lines)) or lines)
