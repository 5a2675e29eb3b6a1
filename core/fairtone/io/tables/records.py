"""JSON, JSON lines and Parquet as rows of text."""

import io
import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd

from fairtone import limits
from fairtone.errors import InputError
from fairtone.io.tables.text import column_key

PARQUET_START = b"PAR1"
JSON_START = re.compile(r'\s*(\[\s*)?\{\s*"')
_SPACE = re.compile(r"\s*")


def parquet_cells(data: bytes, name: str, too_large: str) -> pd.DataFrame:
    """Read the columns of single values. Lists and embedded audio are passed over."""
    import pyarrow as pa
    import pyarrow.parquet

    try:
        file = pyarrow.parquet.ParquetFile(io.BytesIO(data))
        rows = file.metadata.num_rows
        limits.check_count(rows, limits.MAX_TABLE_ROWS, "rows", name, too_large)
        limits.check_count(
            rows * len(file.schema), limits.MAX_TABLE_CELLS, "cells", name, too_large
        )
        paths = [
            column.path
            for column in file.schema
            if not column.max_repetition_level
            and (column.physical_type != "BYTE_ARRAY" or column.logical_type.type == "STRING")
        ]
        table = file.read(paths).flatten()
        texts = {key: table[key].cast(pa.string()).to_pandas() for key in table.column_names}
    except (pa.ArrowException, OSError, KeyError) as error:
        raise InputError(f"{name} is not Parquet, or is damaged. Save it again.") from error
    return pd.DataFrame(texts).fillna("")


def json_cells(text: str, required: Sequence[str], name: str) -> pd.DataFrame:
    """Read an object a line, a list of objects, or any of the forms that pandas writes."""
    try:
        values = list(_json_values(text))
        table = _table(values if len(values) > 1 else values[0], required)
    except json.JSONDecodeError as error:
        raise InputError(
            f"{name}, line {error.lineno}: this is not valid JSON ({error.msg}). Correct it."
        ) from error
    except (ValueError, TypeError, AttributeError, RecursionError) as error:
        raise InputError(
            f"{name} is JSON, but no table. Write a list of objects, or one object a line."
        ) from error
    return table.map(_as_text)


def _json_values(text: str) -> Iterator[Any]:
    # Numbers stay as they were typed, as they do in CSV.
    decoder, position = json.JSONDecoder(parse_float=str, parse_int=str), 0
    while (position := _SPACE.match(text, position).end()) < len(text):  # type: ignore[union-attr]
        value, position = decoder.raw_decode(text, position)
        yield value


def _table(value: Any, required: Sequence[str]) -> pd.DataFrame:
    if isinstance(value, list):
        return pd.json_normalize(value)
    if {"columns", "data"} <= value.keys():
        return pd.DataFrame(value["data"], columns=value["columns"])
    lists = [part for part in value.values() if isinstance(part, list)]
    if len(lists) == 1 and lists[0] and isinstance(lists[0][0], dict):
        return pd.json_normalize(lists[0])
    if len(lists) == len(value):
        return pd.DataFrame(value)
    if not all(isinstance(part, dict) for part in value.values()):
        return pd.json_normalize([value])
    # Objects within an object are columns by row or rows by id. Rows are the more numerous.
    table = pd.DataFrame(value)
    outer, inner = (len(set(required) & set(map(column_key, a))) for a in (table, table.index))
    if (inner, len(table.columns)) > (outer, len(table)) and "0" not in table.index:
        table = table.T
    return table if "id" in table or "0" in table.index else table.reset_index(names="id")


def _as_text(cell: Any) -> str:
    if isinstance(cell, list | dict | bool):
        return json.dumps(cell, ensure_ascii=False)
    return "" if pd.isna(cell) else str(cell)
