"""The one reader and writer of CSV tables, as people and spreadsheets save them."""

import csv
import io
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

import charset_normalizer
import numpy as np
import pandas as pd

from fairtone.errors import InputError
from fairtone.store.files import Source, read_bytes, source_name

_DELIMITERS = ",;\t|"
_HEADER_SEARCH_ROWS = 30
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


@dataclass(frozen=True, eq=False)
class Table:
    """Cells as stripped text, under `column_key` headers, indexed by their line in the file."""

    name: str
    cells: pd.DataFrame
    remarks: tuple[str, ...] = ()

    def numbers(self, column: str, *, allow_empty: bool = False) -> np.ndarray:
        """Read a column as finite numbers, with NaN for empty cells where those are allowed."""
        text = self.cells[column]
        has_comma = text.str.contains(",", regex=False)
        if has_comma.any() and text.str.contains(".", regex=False).any():
            raise self.error(has_comma, column, "mixes commas and points. Use one decimal mark")
        plain = text.str.replace(",", ".").str.replace("\N{MINUS SIGN}", "-")
        values = pd.to_numeric(plain, errors="coerce").to_numpy(dtype=float)
        is_bad = ~np.isfinite(values) & ~(allow_empty & (text == "").to_numpy())
        if is_bad.any():
            raise self.error(is_bad, column, "is not a number. Correct that cell")
        return values

    def error(self, is_bad: np.ndarray, column: str, problem: str) -> InputError:
        """Describe the first cell of ``column`` where ``is_bad`` holds."""
        line = self.cells.index[np.argmax(is_bad)]
        value = self.cells.at[line, column]
        return InputError(f"{self.name}, line {line}: {column} '{value}' {problem}.")


def column_key(header: str) -> str:
    """Return the spelling by which a column is found, whatever its case and spacing."""
    return re.sub(r"[\s_-]+", "_", unicodedata.normalize("NFC", header).strip().lower())


def read_table(source: Source, required: Sequence[str], *, name: str | None = None) -> Table:
    """Read a delimited table. Its header is the first row that holds the required columns."""
    name = source_name(source, name)
    text = charset_normalizer.from_bytes(
        read_bytes(source, name), cp_isolation=["utf_8", "utf_16", "cp1252"]
    ).best()
    if text is None:
        raise InputError(f"{name} is not a text table. Save it as CSV in UTF-8.")
    try:
        return Table(name, _parse(str(text), [column_key(key) for key in required], name))
    except csv.Error as error:
        raise InputError(f"{name} is not valid CSV: {error}. Check its quotes.") from error


def merge_spellings(values: pd.Series) -> pd.Series:
    """Give labels that differ only in case, spacing or accent encoding their commonest form."""
    counts = values.value_counts(sort=False)
    spelling_of: dict[str, str] = {}
    merged = {}
    for value in sorted(counts.index, key=lambda value: (-counts[value], value.swapcase())):
        tidy = " ".join(unicodedata.normalize("NFC", value).split())
        merged[value] = spelling_of.setdefault(tidy.casefold(), tidy)
    return values.map(merged)


def spreadsheet_csv(table: pd.DataFrame) -> bytes:
    """Write a table for download, so that no user's text runs as a formula in a spreadsheet."""

    def as_text(cell: object) -> object:
        return f"'{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA_STARTS) else cell

    return table.map(as_text).rename(columns=as_text).to_csv(index=False).encode("utf-8-sig")


def _parse(text: str, required: list[str], name: str) -> pd.DataFrame:
    delimiter, header_row, header = _find_header(text, required, name)
    named = [key for key in header if key]
    if repeated := next((key for key in named if named.count(key) > 1), None):
        raise InputError(f"{name} has two columns called '{repeated}'. Rename one.")

    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    rows = {}
    for row in islice(reader, header_row + 1, None):
        cells = [cell.strip() for cell in row]
        if any(cells[len(header) :]):
            raise InputError(
                f"{name}, line {reader.line_num}: more cells than the header has columns. "
                f"Put quotes around cells that hold '{delimiter}'."
            )
        if any(cells):
            rows[reader.line_num] = (cells + [""] * len(header))[: len(header)]
    return pd.DataFrame(list(rows.values()), index=list(rows), columns=header, dtype=str)[named]


def _find_header(text: str, required: list[str], name: str) -> tuple[str, int, list[str]]:
    """Return the delimiter, the header's row number and its column keys."""
    candidates = [
        (delimiter, number, [column_key(cell) for cell in row])
        for delimiter in _DELIMITERS
        for number, row in enumerate(
            csv.reader(
                islice(io.StringIO(text, newline=""), _HEADER_SEARCH_ROWS),
                delimiter=delimiter,
                skipinitialspace=True,
            )
        )
    ]
    delimiter, number, header = max(
        candidates,
        key=lambda found: (len(set(required) & set(found[2])), len(found[2]), -found[1]),
        default=(",", 0, []),
    )
    if missing := [key for key in required if key not in header]:
        found = [key for key in header if key]
        raise InputError(
            f"{name} has no '{missing[0]}' column. Its header must name {', '.join(required)}; "
            f"found: {', '.join(found)[:200] or 'nothing'}."
        )
    return delimiter, number, header
