"""The one reader of tables: delimited text, a workbook, JSON or Parquet, each perhaps gzipped.

`pandas.read_csv` cannot stand in. It takes a title for the header, moves every cell one column if
the rows are too long, and joins the rows between two quotes in tab-separated text, all in silence.
"""

import csv
import gzip
import io
import math
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import chain

import charset_normalizer
import pandas as pd

from fairtone import limits
from fairtone.errors import InputError
from fairtone.io.files import Source, source_name
from fairtone.io.tables.delimited import (
    delimited_records,
    find_header,
    headerless_table,
    starts_with_numbers,
    without_header_mark,
)
from fairtone.io.tables.formats import (
    JSON_START,
    PARQUET_START,
    WORKBOOK_STARTS,
    json_cells,
    parquet_cells,
    sheet_texts,
)
from fairtone.io.tables.rows import table_of
from fairtone.io.tables.table import (
    Table as Table,
    column_key as column_key,
    commonest_spellings as commonest_spellings,
    merge_spellings as merge_spellings,
    spreadsheet_csv as spreadsheet_csv,
    tidy as tidy,
)

_ENCODINGS = ["utf_8", "utf_16"]
_GZIP_START = b"\x1f\x8b"
_TOO_LARGE = "Keep the rows and columns that are needed, or split it."


def read_table(
    source: Source,
    required: Sequence[str],
    *,
    name: str | None = None,
    headerless: Sequence[str] = (),
    aliases: Mapping[str, str] | None = None,
) -> Table:
    """Read a table, in the format that its content shows.

    Parameters
    ----------
    source
        A path, or a file's bytes.
    required
        The header is the first row that holds these columns or, with none, the first full row.
    name
        What messages call the file.
    headerless
        The columns that a file of numbers alone is taken to hold.
    aliases
        Other names of columns, each with the name that it stands for.
    """
    name, keys = source_name(source, name), [column_key(key) for key in required]
    aliases = aliases or {}
    sought = keys + [other for other, usual in aliases.items() if usual in keys]
    data = _unpacked(limits.read_within(source, name, limits.MAX_TABLE_BYTES, _TOO_LARGE), name)
    try:
        if data.startswith(PARQUET_START):
            table = _from_cells(parquet_cells(data, name, _TOO_LARGE), name)
        elif JSON_START.match(text := _text(data, keys, name)):
            table = _from_cells(json_cells(text, keys, name), name)
        else:
            known = {*keys, *headerless, *aliases.values()}
            text = without_header_mark(text, known, len(headerless or keys))
            header = find_header(text, sought, "," if data.startswith(WORKBOOK_STARTS) else None)
            cell_count = (max(text.count("\n"), text.count("\r")) - 1) * len(header.keys)
            limits.check_count(cell_count, limits.MAX_TABLE_CELLS, "cells", name, _TOO_LARGE)
            may_lack_header = headerless and set(sought).isdisjoint(header.keys)
            if may_lack_header and starts_with_numbers(text, len(headerless)):
                return headerless_table(text, headerless, name)
            _check_columns(header.keys, keys, aliases, headerless, name)
            table = table_of(delimited_records(text, header, name), name, header.delimiter)
    except csv.Error as error:
        raise InputError(f"{name} is not valid CSV: {error}. Check its quotes.") from error
    _check_columns(list(table.cells), keys, aliases, headerless, name)
    renamed = {other: usual for other, usual in aliases.items() if usual not in table.cells}
    return replace(table, cells=table.cells.rename(columns=renamed))


def decode_text(data: bytes, name: str) -> str:
    """Read UTF-8, or UTF-16 with its byte-order mark. Any other encoding would be a guess."""
    # Left to judge how likely the text looks, the library refuses some valid tables.
    text = charset_normalizer.from_bytes(
        data, steps=1, chunk_size=1, threshold=math.inf, cp_isolation=_ENCODINGS
    ).best()
    if text is None:
        raise InputError(
            f"{name} is not text in UTF-8. Save it as UTF-8 (in Excel, as CSV UTF-8)."
        )
    return str(text)


def _unpacked(data: bytes, name: str) -> bytes:
    if not data.startswith(_GZIP_START):
        return data
    try:
        data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(limits.MAX_TABLE_BYTES + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{name} is a damaged or truncated gzip file. Copy it again.") from error
    limits.check_count(len(data), limits.MAX_TABLE_BYTES, "unpacked bytes", name, _TOO_LARGE)
    return data


def _text(data: bytes, keys: list[str], name: str) -> str:
    if data.startswith(WORKBOOK_STARTS):
        return _only_table(sheet_texts(data, name), keys, name)
    line_count = max(data.count(b"\n"), data.count(b"\r"))
    limits.check_count(line_count - 1, limits.MAX_TABLE_ROWS, "rows", name, _TOO_LARGE)
    # Files that were joined end to end may each begin with a byte-order mark.
    return decode_text(data, name).replace("\n\ufeff", "\n")


def _from_cells(cells: pd.DataFrame, name: str) -> Table:
    """Number the rows from 1, which are the lines of JSON lines."""
    rows = chain([map(str, cells.columns)], cells.itertuples(index=False, name=None))
    return table_of(enumerate([cell.strip() for cell in row] for row in rows), name, ",")


def _check_columns(
    header: list[str],
    keys: list[str],
    aliases: Mapping[str, str],
    others: Sequence[str],
    name: str,
) -> None:
    if missing := [key for key in keys if key not in (*header, *map(aliases.get, header))]:
        raise InputError(
            f"{name} has no '{missing[0]}' column. Its header must name "
            f"{', '.join(dict.fromkeys([*keys, *others]))}; "
            f"found: {', '.join(filter(None, header))[:200] or 'nothing'}."
        )


def _only_table(sheets: dict[str, str], required: list[str], name: str) -> str:
    """Return the one sheet that fits. A sheet of remarks in a single column is no table."""
    headers = {title: find_header(text, required, ",").keys for title, text in sheets.items()}
    if required:
        fitting = [title for title, keys in headers.items() if set(required) <= set(keys)]
    else:
        fitting = [title for title, keys in headers.items() if len(keys) > 1]
    if len(fitting) > 1:
        raise InputError(
            f"{name} has several sheets that could be the table: {', '.join(fitting)}. "
            "Hide the others, or save that one as a file of its own."
        )
    if not sheets:
        raise InputError(f"{name} has no visible sheet that holds anything. Save it again.")
    # With none that fits, the nearest one gives the most useful message.
    nearest = max(sheets, key=lambda title: len(set(required) & set(headers[title])))
    return sheets[fitting[0] if fitting else nearest]
