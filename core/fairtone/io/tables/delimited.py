"""Finding the header and the rows in delimited text."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np
import pandas as pd

from fairtone.errors import InputError
from fairtone.io.tables.table import Table
from fairtone.io.tables.text import column_key

_DELIMITERS = ",;\t|"
_HEADER_SEARCH_ROWS = 30
_HEADER_SEARCH_CHARACTERS = 1 << 20
_SUMMARY_LABEL = re.compile(r"((grand |sub)?totals?|sum|mean|average|avg|overall):?", re.I)
_NUMBER_LIKE = re.compile(r"[\d\s.,%+-]*")
_UNIT = re.compile(r"[(\[]?(s|sec|seconds|hz|midi|semitones|years|%|[-–—]*)[)\]]?", re.I)
_CODE_FENCE = re.compile(r"```\w*")


class Header(NamedTuple):
    delimiter: str
    line: int
    keys: list[str]


def parse(text: str, found: Header, name: str) -> Table:
    delimiter, header_line, header = found
    if repeated := next((key for key, uses in Counter(header).items() if key and uses > 1), None):
        raise InputError(f"{name} has two columns called '{repeated}'. Rename one.")

    records = _records(text, delimiter, header_line, len(header), name)
    _, header_cells = next(records)
    width = len(header)
    # One flat list: a million small ones would keep the garbage collector busy.
    lines, kept, remarks = [], [], []
    for line, cells in records:
        if len(cells) > width and any(cells[width:]):
            raise InputError(
                f"{name}, line {line}: more cells than the header has columns. "
                f"Put quotes around cells that hold '{delimiter}'."
            )
        # Files that were joined end to end repeat their header.
        first = next(filter(None, cells), None)
        if not first or cells == header_cells:
            continue
        if first[0] == "`" and _CODE_FENCE.fullmatch("".join(cells)):
            continue
        if line == header_line + 1 and all(map(_UNIT.fullmatch, cells)):
            remarks.append(f"{name}, line {line}: left out, as it holds units.")
        elif _SUMMARY_LABEL.fullmatch(first) and _has_only_numbers_after_its_label(cells):
            remarks.append(f"{name}, line {line}: left out, as it sums up other rows.")
        else:
            lines.append(line)
            kept += cells if len(cells) == width else (cells + [""] * width)[:width]
    columns = {key: kept[position::width] for position, key in enumerate(header) if key}
    table = pd.DataFrame(columns, index=np.array(lines, dtype=int), dtype=str)
    return Table(name, table, delimiter, tuple(remarks))


def _records(
    text: str, delimiter: str, first_line: int, width: int, name: str
) -> Iterator[tuple[int, list[str]]]:
    """Yield each row from ``first_line`` on, with the line on which it starts."""
    # A quote that is never closed swallows this added row too, and so gives itself away.
    lines = io.StringIO(f"{text}\n{delimiter * width}\n", newline="")
    reader = csv.reader(
        islice(lines, first_line - 1, None), delimiter=delimiter, skipinitialspace=True
    )
    line = first_line
    for row in reader:
        next_line = first_line + reader.line_num
        if next_line - line > 1 and any(_holds_rows(cell, delimiter, width) for cell in row):
            raise InputError(
                f"{name}, line {line}: a quote opens here and is not closed in this row. "
                "Close or remove it."
            )
        yield line, list(map(str.strip, row))
        line = next_line


def _holds_rows(cell: str, delimiter: str, width: int) -> bool:
    """Tell rows that a stray quote swallowed from a cell that really has several lines."""
    return len(cell.splitlines()) > 1 and cell.count(delimiter) >= max(width - 1, 1)


def _has_only_numbers_after_its_label(cells: list[str]) -> bool:
    _, *rest = filter(None, cells)
    return all(map(_NUMBER_LIKE.fullmatch, rest))


def _likely_headers(rows: list[Header]) -> list[Header]:
    """Keep the delimiter that splits most rows alike, and the rows that it fills."""
    shapes = Counter((delimiter, len(cells)) for delimiter, _, cells in rows if len(cells) > 1)
    if not shapes:
        return rows
    usual, width = max(shapes, key=lambda shape: (shapes[shape], shape[1]))
    full = [row for row in rows if row.delimiter == usual and 2 * sum(map(bool, row.keys)) > width]
    return [row for row in full if len(row.keys) >= width][:1] or rows


def find_header(text: str, required: list[str], delimiters: str = _DELIMITERS) -> Header:
    """Return the row that holds most of the required columns, or else the first full one."""
    top = io.StringIO(text[:_HEADER_SEARCH_CHARACTERS], newline="")
    lines = list(islice(top, _HEADER_SEARCH_ROWS))
    candidates = [
        Header(delimiter, start + 1, [column_key(cell) for cell in row])
        for delimiter in delimiters
        for start in range(len(lines))
        for row in islice(csv.reader(lines[start:], delimiter=delimiter, skipinitialspace=True), 1)
    ]
    if not required:
        candidates = _likely_headers(candidates)
    return max(
        candidates,
        key=lambda row: (len(set(required) & set(row.keys)), len(row.keys), -row.line),
        default=Header(",", 1, []),
    )
