"""The one reader and writer of CSV tables, as people and spreadsheets save them."""

import csv
import io
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice

import charset_normalizer
import numpy as np
import pandas as pd

from fairtone.errors import InputError
from fairtone.store.files import Source, read_bytes, source_name

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_DELIMITERS = ",;\t|"
_HEADER_SEARCH_ROWS = 30
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
# How pandas, R, databases, spreadsheets and people write a missing number.
_NO_NUMBER = ("", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", "-", "–", "—")
_SUMMARY_LABEL = re.compile(r"((grand |sub)?totals?|sum|mean|average|avg|overall):?", re.I)
_NUMBER_LIKE = re.compile(r"[\d\s.,%+-]*")
_UNIT = re.compile(r"[(\[]?(s|sec|seconds|hz|midi|semitones|years|%|[-–—]*)[)\]]?", re.I)
_CODE_FENCE = re.compile(r"```\w*")
# Terminal colours, control characters other than spacing, and marks of no width.
_INVISIBLE = re.compile(r"\x1b\[[\d;]*m|[\x00-\x08\x0e-\x1f\x7f\u200b\u200e\u200f\ufeff]")


@dataclass(frozen=True, eq=False)
class Table:
    """Cells as stripped text, under `column_key` headers, indexed by their line in the file."""

    name: str
    cells: pd.DataFrame
    delimiter: str = ","
    remarks: tuple[str, ...] = ()
    """A sentence for each row that was left out although it held something."""

    def numbers(self, column: str, *, allow_empty: bool = False) -> np.ndarray:
        """Read a column as finite numbers, with NaN for missing ones where those are allowed.

        ``0,85`` and ``85%`` are both 0.85, and a column of true and false is 1 and 0. A cell may
        repeat its column's unit, as ``0.5 s`` does under ``onset_s``.
        """
        values = _to_floats(self.cells[column])
        if np.isfinite(values).all():
            return values
        text = self.cells[column].str.normalize("NFKC").str.lower()
        is_given = ~text.isin(_NO_NUMBER).to_numpy()
        if text[is_given].isin(("true", "false")).all():
            text = text.replace({"true": "1", "false": "0"})
        if column.endswith(("_s", "_hz")):
            text = text.str.removesuffix(column.rpartition("_")[2])
        is_percent = text.str.endswith("%").to_numpy(dtype=bool)
        plain = text.str.removesuffix("%").str.replace("\N{MINUS SIGN}", "-").str.strip()
        values = _to_floats(self._with_decimal_points(plain, column))
        is_bad = ~np.isfinite(values) & (is_given | (not allow_empty))
        if is_bad.any():
            raise self.error(is_bad, column, "is not a number. Correct that cell")
        if is_percent.any() and (is_bare := is_given & ~is_percent).any():
            raise self.error(is_bare, column, "has no % as other cells do. Write them all alike")
        return values / 100 if is_percent.any() else values

    def error(self, is_bad: np.ndarray, column: str, problem: str) -> InputError:
        """Describe the first cell of ``column`` where ``is_bad`` holds."""
        return InputError(self._describe(int(np.argmax(is_bad)), column, problem))

    def problems(self, is_bad: np.ndarray, column: str, problem: str) -> list[str]:
        """Describe every cell of ``column`` where ``is_bad`` holds."""
        return [self._describe(row, column, problem) for row in np.flatnonzero(is_bad).tolist()]

    def _describe(self, row: int, column: str, problem: str) -> str:
        value = _INVISIBLE.sub("", self.cells[column].iloc[row])
        return f"{self.name}, line {self.cells.index[row]}: {column} '{value}' {problem}."

    def _with_decimal_points(self, text: pd.Series, column: str) -> pd.Series:
        """Write numbers with a point and no thousands marks, unless that takes a guess."""
        text = text.str.replace(r"(\d)[ '’](\d{3})\b", r"\1\2", regex=True)
        for thousands, decimal in (",.", ".,"):
            grouped = rf"[+-]?[1-9]\d{{0,2}}(\{thousands}\d{{3}})+"
            marked = text[text.str.contains(thousands, regex=False)]
            # One cell with both marks, as in 1,046.5, settles which is which.
            if (
                marked.str.fullmatch(rf"{grouped}\{decimal}\d+").any()
                and marked.str.fullmatch(rf"{grouped}(\{decimal}\d+)?").all()
            ):
                return text.str.replace(thousands, "").str.replace(",", ".")
        has_comma = text.str.contains(r"\d,\d").to_numpy(dtype=bool)
        if not has_comma.any():
            return text
        if text.str.contains(".", regex=False).any():
            problem = "has a comma, in a column with points. Use one decimal mark and no other"
            raise self.error(has_comma, column, problem)
        # Semicolons are the sign of a spreadsheet that writes decimal commas.
        could_be_thousands = text[has_comma].str.fullmatch(r"[+-]?[1-9]\d{0,2}(,\d{3})+")
        if self.delimiter != ";" and could_be_thousands.all():
            problem = "could be thousands or decimals. Remove the comma, or write a point"
            raise self.error(has_comma, column, problem)
        return text.str.replace(",", ".")


def column_key(header: str) -> str:
    """Return the spelling by which a column is found, whatever its case and spacing."""
    return re.sub(r"[\s_-]+", "_", tidy(header).lower())


def read_table(source: Source, required: Sequence[str], *, name: str | None = None) -> Table:
    """Read a delimited table. Its header is the first row that holds the required columns.

    If none is required, it is the first full row.
    """
    name = source_name(source, name)
    data = read_bytes(source, name)
    if data.startswith(_WORKBOOK_STARTS):
        raise InputError(f"{name} is a workbook or an archive. Save the table as CSV in UTF-8.")
    # With so small a sample, the first encoding that fits the whole file wins. Left to judge how
    # likely the text looks, the library takes a UTF-8 column of "Ж" for Windows-1252.
    text = charset_normalizer.from_bytes(
        data, steps=1, chunk_size=1, cp_isolation=_ENCODINGS
    ).best()
    if text is None:
        raise InputError(f"{name} is not a text table. Save it as CSV in UTF-8.")
    try:
        return _parse(str(text), [column_key(key) for key in required], name)
    except csv.Error as error:
        raise InputError(f"{name} is not valid CSV: {error}. Check its quotes.") from error


def merge_spellings(values: pd.Series) -> pd.Series:
    """Give labels that differ only in how they were typed or exported their commonest form.

    That covers case, spacing, accent encoding, letter width, a full stop, and 31.0 for 31.
    """
    return values.map(commonest_spellings(values.value_counts(sort=False).to_dict()))


def commonest_spellings(uses: Mapping[str, int]) -> dict[str, str]:
    """Return what `merge_spellings` makes of each label, given how often each is used."""
    spelling_of: dict[str, str] = {}
    merged = {}
    for value in sorted(uses, key=lambda value: (-uses[value], len(value), value.swapcase())):
        spelling = tidy(value)
        key = re.sub(r"(?<=\w)\.$", "", unicodedata.normalize("NFKC", spelling).casefold())
        merged[value] = spelling_of.setdefault(re.sub(r"^(\d+)\.0$", r"\1", key), spelling)
    return merged


def spreadsheet_csv(table: pd.DataFrame) -> bytes:
    """Write a table for download, so that no user's text runs as a formula in a spreadsheet."""

    def as_text(cell: object) -> object:
        return f"'{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA_STARTS) else cell

    return table.map(as_text).rename(columns=as_text).to_csv(index=False).encode("utf-8-sig")


def tidy(text: str) -> str:
    """Remove the differences that nobody can see: spacing, zero-width marks, accent encoding."""
    return " ".join(unicodedata.normalize("NFC", _INVISIBLE.sub("", text)).split())


def _to_floats(text: pd.Series) -> np.ndarray:
    return pd.to_numeric(text, errors="coerce").to_numpy(dtype=float, copy=True)


def _parse(text: str, required: list[str], name: str) -> Table:
    delimiter, header_line, header = _find_header(text, required, name)
    named = [key for key in header if key]
    if repeated := next((key for key in named if named.count(key) > 1), None):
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


def _likely_headers(rows: list[tuple[str, int, list[str]]]) -> list[tuple[str, int, list[str]]]:
    """Keep the delimiter that splits most rows alike, and the rows that it fills."""
    shapes = Counter((delimiter, len(cells)) for delimiter, _, cells in rows if len(cells) > 1)
    if not shapes:
        return rows
    usual, width = max(shapes, key=lambda shape: (shapes[shape], shape[1]))
    full = [row for row in rows if row[0] == usual and 2 * sum(map(bool, row[2])) > width]
    return [row for row in full if len(row[2]) >= width][:1] or rows


def _find_header(text: str, required: list[str], name: str) -> tuple[str, int, list[str]]:
    """Return the delimiter, the header's line number and its column keys."""
    lines = list(islice(io.StringIO(text, newline=""), _HEADER_SEARCH_ROWS))
    candidates = [
        (delimiter, start + 1, [column_key(cell) for cell in row])
        for delimiter in _DELIMITERS
        for start in range(len(lines))
        for row in islice(csv.reader(lines[start:], delimiter=delimiter, skipinitialspace=True), 1)
    ]
    if not required:
        candidates = _likely_headers(candidates)
    delimiter, line, header = max(
        candidates,
        key=lambda found: (len(set(required) & set(found[2])), len(found[2]), -found[1]),
        default=(",", 1, []),
    )
    if missing := [key for key in required if key not in header]:
        found = ", ".join(filter(None, header))[:200] or "nothing"
        raise InputError(
            f"{name} has no '{missing[0]}' column. Its header must name {', '.join(required)}; "
            f"found: {found}."
        )
    return delimiter, line, header
