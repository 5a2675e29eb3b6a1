"""The one reader and writer of tables, as people and spreadsheets save them."""

from fairtone.io.tables.reading import read_table
from fairtone.io.tables.table import (
    Table,
    column_key,
    commonest_spellings,
    merge_spellings,
    spreadsheet_csv,
    tidy,
)

__all__ = [
    "Table",
    "column_key",
    "commonest_spellings",
    "merge_spellings",
    "read_table",
    "spreadsheet_csv",
    "tidy",
]
