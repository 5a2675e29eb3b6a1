"""The sheets of an Excel workbook as CSV text, so that one parser reads both."""

import csv
import datetime
import io
import re
import warnings
import zipfile
from collections import defaultdict
from typing import Any

from fairtone import limits
from fairtone.errors import InputError

ZIP_START = b"PK\x03\x04"
# Both Excel 97's format and a workbook with a password start so.
_COMPOUND_FILE_START = b"\xd0\xcf\x11\xe0"
WORKBOOK_STARTS = (ZIP_START, _COMPOUND_FILE_START)
_FIX = "Save it as .xlsx with no password, or as CSV in UTF-8."
_TOO_LARGE = "Save the columns that are needed as CSV."
_MERGED = re.compile(rb'mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)"')
# Libraries write formulas without working them out. A result that is empty text has t="str".
_UNWORKED_FORMULA = re.compile(
    rb'<c r="(\w+)"(?![^>]*t="str")[^>]*><f[^>]*>[^<]*</f>(?:<v ?/>|<v></v>)?</c>'
)


def sheet_texts(data: bytes, name: str) -> dict[str, str]:
    """Return each visible sheet that holds anything, by title. Line N of its text is row N."""
    import openpyxl

    if not data.startswith(ZIP_START):
        raise InputError(f"{name} is an old .xls workbook, or has a password. {_FIX}")
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            size_bytes = sum(member.file_size for member in archive.infolist())
        limits.check_size(size_bytes, limits.MAX_TABLE_BYTES, f"{name} unpacks to", _TOO_LARGE)
        # The warnings are about styles and extensions, which hold no cells.
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            book = openpyxl.load_workbook(
                io.BytesIO(data), read_only=True, data_only=True, keep_links=False
            )
            visible = (sheet for sheet in book.worksheets if sheet.sheet_state == "visible")
            texts = {sheet.title: _sheet_text(sheet, name) for sheet in visible}
    except InputError:
        raise
    # openpyxl has no error of its own: a damaged part raises whatever its parser meets.
    except Exception as error:
        raise InputError(f"{name} is not an Excel workbook, or is damaged. {_FIX}") from error
    return {title: text for title, text in texts.items() if text.strip(',"\r\n ')}


def _sheet_text(sheet: Any, name: str) -> str:
    from openpyxl.utils import range_boundaries

    # The streaming reader tells of neither merged cells nor formulas with no result.
    with sheet._get_source() as source:
        xml = source.read()
    if formula := _UNWORKED_FORMULA.search(xml):
        raise InputError(
            f"{name}, sheet '{sheet.title}': cell {formula[1].decode()} is a formula with no "
            "saved result. Open the workbook in a spreadsheet program, and save it."
        )
    merged_from = defaultdict(list)
    for cells in _MERGED.findall(xml):
        column, top, _, bottom = range_boundaries(cells.decode())
        merged_from[top].append((column - 1, bottom))
    del xml

    # Some programs state a wrong size for the sheet, which would cut rows off.
    sheet.reset_dimensions()
    text, cell_count = io.StringIO(), 0
    writer = csv.writer(text, lineterminator="\n")
    held: dict[int, tuple[int, str]] = {}
    for number, cells in enumerate(sheet.iter_rows(), 1):
        cell_count += len(cells) + len(held)
        limits.check_count(number - 1, limits.MAX_TABLE_ROWS, "rows", name, _TOO_LARGE)
        limits.check_count(cell_count, limits.MAX_TABLE_CELLS, "cells", name, _TOO_LARGE)
        row = list(map(_as_typed, cells))
        # A cell merged down a column stands for each of its rows, as pandas writes groups.
        held = {column: cell for column, cell in held.items() if cell[0] >= number}
        for column, (_, value) in held.items():
            row += [""] * (column + 1 - len(row))
            row[column] = value
        for column, bottom in merged_from.get(number, ()):
            held[column] = bottom, "".join(row[column : column + 1])
        # A row that is coloured to the edge of the sheet has thousands of empty cells.
        while row and not row[-1]:
            row.pop()
        writer.writerow(row)
    return text.getvalue()


def _as_typed(cell: Any) -> str:
    """Return a number in full, not as it is rounded for show, and with the zeros of a 007."""
    match cell.value:
        case None:
            return ""
        case bool(truth):
            return str(truth).upper()
        case int(number) | float(number) if number == int(number):
            shown = cell.number_format or ""
            return str(int(number)).zfill(0 if shown.strip("0") else len(shown))
        case datetime.datetime() as moment:
            return str(moment).removesuffix(" 00:00:00")
        case value:
            return " ".join(str(value).splitlines())
