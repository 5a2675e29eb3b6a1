"""Finding the header and the rows in delimited text."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from fairtone.errors import InputError
from fairtone.io.tables.text import column_key

_DELIMITERS = ",;\t|"
_HEADER_SEARCH_ROWS = 30
_HEADER_SEARCH_CHARACTERS = 1 << 20
_OPENING_QUOTE = re.compile(r'(?<![^\t\r\n]) *"')
_QUOTED_CELL = re.compile(r'(?<![^\t\r\n]) *"(?:[^"\t]|"")*+" *(?![^\t\r\n])')


class Header(NamedTuple):
    delimiter: str
    line: int
    keys: list[str]


def delimited_records(text: str, header: Header, name: str) -> Iterator[tuple[int, list[str]]]:
    """Yield each row from the header on, with the line on which it starts."""
    delimiter, first_line, width = header.delimiter, header.line, len(header.keys)
    # A quote that is never closed swallows this added row too, and so gives itself away.
    lines = io.StringIO(f"{text}\n{delimiter * width}\n", newline="")
    # Most programs write tab-separated cells as they are, and then a quote is only a character.
    has_bare_quotes = (
        delimiter == "\t"
        and _OPENING_QUOTE.search(_QUOTED_CELL.sub("", text))
        and all(line.rstrip().count("\t") < width for line in text.splitlines())
    )
    reader = csv.reader(
        islice(lines, first_line - 1, None),
        delimiter=delimiter,
        skipinitialspace=True,
        quoting=csv.QUOTE_NONE if has_bare_quotes else csv.QUOTE_MINIMAL,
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


def _likely_headers(rows: list[Header]) -> list[Header]:
    """Keep the delimiter that splits most rows alike, and the rows that it fills."""
    shapes = Counter((delimiter, len(cells)) for delimiter, _, cells in rows if len(cells) > 1)
    if not shapes:
        return rows
    usual, width = max(shapes, key=lambda shape: (shapes[shape], shape[1]))
    full = [row for row in rows if row.delimiter == usual and 2 * sum(map(bool, row.keys)) > width]
    return [row for row in full if len(row.keys) >= width][:1] or rows


def find_header(text: str, required: list[str], delimiters: str | None = None) -> Header:
    """Return the row that holds most of the required columns, or else the first full one."""
    top = io.StringIO(text[:_HEADER_SEARCH_CHARACTERS], newline="")
    lines = list(islice(top, _HEADER_SEARCH_ROWS))
    candidates = [
        Header(delimiter, start + 1, [column_key(cell) for cell in row])
        for delimiter in delimiters or _DELIMITERS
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
