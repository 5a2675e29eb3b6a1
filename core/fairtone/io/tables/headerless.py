"""Tables of numbers with no header, as data sets and annotation tools write them."""

import csv
import io
import re
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from fairtone.errors import InputError
from fairtone.io.tables.table import Table

_NUMBERS = re.compile(r'[\d\s.,;|"+-]*\d[\d\s.,;|"eE+-]*')
# A line that starts with #DIV/0! or #N/A is a row with a bad cell.
_REMARK = re.compile(r"\s*(#(?![A-Z/0]+[!?]|N/A|#+[,;\t])|```|sep=)")


def starts_with_numbers(text: str) -> bool:
    return bool(_NUMBERS.fullmatch(next((line for _, line in _lines(text)), "")))


def headerless_table(text: str, columns: Sequence[str], name: str) -> Table:
    """Give ``columns`` to rows whose cells stand between spaces or any usual delimiter."""
    lines = dict(_lines(text))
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


def _lines(text: str) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(io.StringIO(text, newline=""), 1):
        if line.strip(' \t\r\n,;|"') and not _REMARK.match(line):
            yield number, line
