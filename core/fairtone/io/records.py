"""JSON records that carry the version of their format."""

import json
from pathlib import Path
from typing import Any

from fairtone.errors import InputError
from fairtone.io.files import read_bytes, write_file


def write_record(path: Path, version: int, record: dict[str, Any]) -> None:
    versioned = {"format_version": version, **record}
    write_file(path, json.dumps(versioned, indent=1, ensure_ascii=False, allow_nan=False) + "\n")


def read_record(path: Path, version: int) -> dict[str, Any]:
    """Read a record whose format is no newer than ``version``."""
    data = read_bytes(path, str(path))
    try:
        record = json.loads(data)
        found = int(record.pop("format_version"))
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(f"{path} is damaged, or was not written by Fairtone.") from error
    if found > version:
        raise InputError(f"{path} has format {found}, from a newer Fairtone. Upgrade to open it.")
    return record
