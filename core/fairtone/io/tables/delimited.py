"""Finding the header and the rows in delimited text, or the numbers in text with no header."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cache
from itertools import dropwhile, islice
from typing import NamedTuple

import numpy as np
import pandas as pd

from fairtone import limits
from fairtone.errors import InputError
from fairtone.io.tables.table import Table, column_key

# The default of 131,072 characters is less than a long transcript.
csv.field_size_limit(limits.MAX_TABLE_BYTES)

_DELIMITERS = ",;\t|"
_HEADER_SEARCH_ROWS = 30
_HEADER_SEARCH_CHARACTERS = 1 << 20
_OPENING_QUOTE = re.compile(r'(?<![^\t\r\n]) *"')
_QUOTED_CELL = re.compile(r'(?<![^\t\r\n]) *"(?:[^"\t]|"")*+" *(?![^\t\r\n])')

_NUMBERS = re.compile(r'(?=.*\d)[\d\s.,;|"+-][\d\s.,;|"eE+-]*')
# A line that starts with #DIV/0! or #N/A is a row with a bad cell. After a backslash, Audacity
# gives the frequencies that were selected with the label above.
_REMARK = re.compile(r"\s*(#(?![A-Z/0]+[!?]|N/A|#+[,;\t])|```|sep=|\W?\\\W)")
# No title: a header, whose columns may be in any order, or a row with one bad cell.
_NOTES_HEADER = re.compile(r"onset|start|pitch|freq", re.I)
# A header in other words, which says what a file with none is taken to hold.
_USUAL_ORDER = re.compile(
    r"(?!.*\b(ms|hz|freq))\W*(onset|start).*(offset|end).*(pitch|midi|note)", re.I
)
# How each of Audacity's labels starts, whatever its text.
_TWO_TIMES = re.compile(r"[\d.,]+\t[\d.,]+\t")
# What pandas writes above three columns with no names.
_UNNAMED_COLUMNS = "0,1,2"
_CELL_BREAK = re.compile(r'[\s,;|"]+')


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
        and all(line.rstrip().count("\t") < width for line in re.split("[\r\n]", text))
    )
    reader = csv.reader(
        islice(lines, first_line - 1, None),
        delimiter=delimiter,
        skipinitialspace=True,
        quoting=csv.QUOTE_NONE if has_bare_quotes else csv.QUOTE_MINIMAL,
    )
    is_spaced = cache(lambda: ", " in re.sub('"[^"]*"', "", text))
    line = first_line
    for row in reader:
        next_line = first_line + reader.line_num
        if next_line - line > 1 and _holds_rows(row, header, is_spaced):
            raise InputError(
                f"{name}, line {line}: a quote opens here and is not closed in this row. "
                "Close or remove it."
            )
        yield line, list(map(str.strip, row))
        line = next_line


def _holds_rows(row: list[str], header: Header, is_spaced: Callable[[], bool]) -> bool:
    """Tell rows that a stray quote swallowed from a cell that really has several lines."""
    delimiter, width = header.delimiter, len(header.keys)
    for place, cell in enumerate(row):
        if len(lines := cell.splitlines()) > 1 and cell.count(delimiter) >= max(width - 1, 1):
            # A swallowed line has the cells before this one. A verse has commas as prose does.
            is_prose = delimiter == "," and not re.search(r",\S", lines[-1])
            if len(row) != width or not place or not is_prose or is_spaced():
                return True
    return False


def without_header_mark(text: str, known: Collection[str], width: int) -> str:
    """Take away the ``# `` that NumPy's ``savetxt`` puts before a header of ``width`` columns."""
    first = re.match(r"# ([^\r\n]*)", text)
    keys = list(map(column_key, _CELL_BREAK.split(first[1]))) if first else []
    return text[2:] if 0 < width == sum(key in known for key in keys[:width]) else text


def _likely_headers(rows: list[Header]) -> list[Header]:
    """Keep the delimiter that splits most rows alike, and the rows that it fills."""
    shapes = Counter((row.delimiter, len(row.keys)) for row in rows if len(row.keys) > 1)
    if not shapes:
        return rows
    usual, width = max(shapes, key=lambda shape: (shapes[shape], shape[1]))
    full = [row for row in rows if row.delimiter == usual and 2 * sum(map(bool, row.keys)) > width]
    return [row for row in full if len(row.keys) >= width][:1] or rows


def find_header(text: str, required: list[str], delimiters: str | None = None) -> Header:
    """Return the row that holds most of the required columns, or else the first full one."""
    top = io.StringIO(text[:_HEADER_SEARCH_CHARACTERS], newline="")
    lines = list(islice(top, _HEADER_SEARCH_ROWS))
    # Praat puts spaces between columns. One name alone could be a word of a title.
    delimiters = delimiters or _DELIMITERS + (" " if len(required) > 1 else "")
    candidates = [
        Header(delimiter, start + 1, list(map(column_key, row)))
        for delimiter in delimiters
        for start in range(len(lines))
        for row in islice(csv.reader(lines[start:], delimiter=delimiter, skipinitialspace=True), 1)
    ]
    if not required:
        candidates = _likely_headers(candidates)

    def rank(row: Header) -> tuple[int, ...]:
        return len(set(required) & set(row.keys)), row.delimiter != " ", len(row.keys), -row.line

    return max(candidates, key=rank, default=Header(",", 1, []))


def starts_with_numbers(text: str, width: int) -> bool:
    """Tell whether the first line under any title is a row of numbers."""
    first = next(iter(_data_lines(text, width).values()), "")
    return bool(_NUMBERS.fullmatch(first) or _TWO_TIMES.match(first))


def headerless_table(text: str, columns: Sequence[str], name: str) -> Table:
    """Give ``columns`` to rows whose cells stand between spaces or any usual delimiter."""
    lines = _data_lines(text, len(columns))
    delimiter = next((mark for mark in ";\t|," if mark in next(iter(lines.values()), "")), " ")
    cells = []
    for number, line in lines.items():
        row = " ".join(next(csv.reader([line], delimiter=delimiter, skipinitialspace=True)))
        if len(row.split()) != len(columns):
            raise InputError(
                f"{name}, line {number}: '{line.strip()[:80]}' is not {len(columns)} numbers. "
                f"With no header, each line needs {', '.join(columns)}."
            )
        cells += row.split()
    shaped = np.array(cells, dtype=object).reshape(-1, len(columns))
    frame = pd.DataFrame(shaped, list(lines), list(columns), dtype=str)
    return Table(name, frame, delimiter, has_header=False)


def _data_lines(text: str, width: int) -> dict[int, str]:
    """Return the lines by number, without empty ones, remarks and a title."""

    def is_title(line: str) -> bool:
        cells = list(filter(None, _CELL_BREAK.split(line)))
        numbers = sum(bool(_NUMBERS.fullmatch(cell)) for cell in cells)
        names = list(filter(str.strip, re.split(f"[{_DELIMITERS}]", line)))
        is_wide = len(cells) == width or (len(names) == width and not _USUAL_ORDER.match(line))
        is_header = is_wide and _NOTES_HEADER.search(line) and not numbers
        has_one_bad_cell = len(cells) == width and numbers == width - 1
        has_all_numbers = numbers == len(cells) or numbers >= max(width, 2)
        is_row = has_all_numbers or has_one_bad_cell or _TWO_TIMES.match(line)
        return line.strip() == _UNNAMED_COLUMNS or not (is_header or is_row)

    lines = [
        (number, line)
        for number, line in enumerate(io.StringIO(text, newline=""), 1)
        if line.strip(' \t\r\n,;|"') and not _REMARK.match(line)
    ]
    return dict(list(dropwhile(lambda numbered: is_title(numbered[1]), lines)) or lines)
