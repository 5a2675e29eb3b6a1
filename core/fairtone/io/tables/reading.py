"""Reading a table from delimited text or from a workbook."""

import csv
from collections.abc import Sequence

from fairtone import limits
from fairtone.errors import InputError
from fairtone.io.files import Source, source_name
from fairtone.io.tables.delimited import find_header, parse
from fairtone.io.tables.headerless import headerless_table, starts_with_numbers
from fairtone.io.tables.table import Table
from fairtone.io.tables.text import column_key, decode_text
from fairtone.io.tables.workbook import WORKBOOK_STARTS, sheet_texts

TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".xlsm")
_TOO_LARGE = "Keep the rows and columns that are needed, or split it."


def read_table(
    source: Source,
    required: Sequence[str],
    *,
    name: str | None = None,
    headerless: Sequence[str] = (),
) -> Table:
    """Read a table. Its header is the first row that holds the required columns.

    If none is required, it is the first full row. If ``headerless`` names some columns, a file of
    numbers alone is taken to hold those.
    """
    name, keys = source_name(source, name), [column_key(key) for key in required]
    data = limits.read_within(source, name, limits.MAX_TABLE_BYTES, _TOO_LARGE)
    try:
        if data.startswith(WORKBOOK_STARTS):
            text = _only_table(sheet_texts(data, name), keys, name)
            header = find_header(text, keys, ",")
            line_count = text.count("\n")
        else:
            line_count = max(data.count(b"\n"), data.count(b"\r"))
            limits.check_count(line_count - 1, limits.MAX_TABLE_ROWS, "rows", name, _TOO_LARGE)
            text = decode_text(data, name)
            header = find_header(text, keys)
        cell_count = (line_count - 1) * len(header.keys)
        limits.check_count(cell_count, limits.MAX_TABLE_CELLS, "cells", name, _TOO_LARGE)
        if not (missing := [key for key in keys if key not in header.keys]):
            return parse(text, header, name)
    except csv.Error as error:
        raise InputError(f"{name} is not valid CSV: {error}. Check its quotes.") from error
    if headerless and starts_with_numbers(text):
        return headerless_table(text, headerless, name)
    raise InputError(
        f"{name} has no '{missing[0]}' column. Its header must name "
        f"{', '.join(dict.fromkeys([*keys, *headerless]))}; "
        f"found: {', '.join(filter(None, header.keys))[:200] or 'nothing'}."
    )


def _only_table(sheets: dict[str, str], required: list[str], name: str) -> str:
    """Return the one sheet that fits. A sheet of remarks in a single column is no table."""
    headers = {title: find_header(text, required, ",").keys for title, text in sheets.items()}
    fitting = [
        title
        for title, keys in headers.items()
        if (set(required) <= set(keys) if required else len(keys) > 1)
    ]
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
