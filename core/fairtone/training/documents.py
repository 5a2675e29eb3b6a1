"""A recipe as the nested tables that TOML holds, and changes to it by dotted key."""

import tomllib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from fairtone.errors import InputError
from fairtone.io.files import read_bytes

Document = dict[str, Any]
# A name or a folder may look like a number.
_TEXT_KEYS = ("name", "description", "init", "corpora_folder", "manifest", "partition", "account")
_EITHER_OR = {"steps": "epochs", "epochs": "steps"}


def read_document(path: Path) -> Document:
    try:
        return tomllib.loads(read_bytes(path, str(path)).decode("utf-8-sig"))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{path} is not TOML in UTF-8: {error}.") from error


def parse_setting(setting: str) -> tuple[str, Any]:
    """Parse ``KEY=VALUE``. A value that is not TOML is read as text, so paths need no quotes."""
    key, equals, value = (part.strip() for part in setting.partition("="))
    if not (key and equals):
        raise InputError(f"'{setting}' is not KEY=VALUE. Write it as in steps=500.")
    try:
        parsed = tomllib.loads(f"value = {value}")["value"]
    except tomllib.TOMLDecodeError:
        return key, value
    is_text = key.rpartition(".")[2] in _TEXT_KEYS and not key.startswith("sweep.")
    return key, value if is_text and parsed != {} and not isinstance(parsed, str) else parsed


def assign(document: Document, key: str, value: Any) -> None:
    """Set a dotted key. A table is merged into the one that is there, and ``{}`` removes the key.

    In a list of tables a number picks one (``corpora.0.share``), and no number means all.
    """
    if key in _EITHER_OR:
        document.pop(_EITHER_OR[key], None)
    _assign(document, key.split("."), value, key)


def flattened(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in table.items():
        if isinstance(value, dict):
            yield from flattened(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value


def _assign(place: Any, names: list[str], value: Any, key: str) -> None:
    name, rest = names[0], names[1:]
    if isinstance(place, list) and not name.isdecimal():
        for table in place:
            _assign(table, names, value, key)
        return
    index: Any = name
    if isinstance(place, list):
        if (index := int(name)) >= len(place):
            raise InputError(f"'{key}' cannot be set: that list has {len(place)} entries, from 0.")
    elif isinstance(place, dict):
        place.setdefault(name, {})
    else:
        raise InputError(f"'{key}' cannot be set: '{name}' is not inside a table.")
    if rest:
        _assign(place[index], rest, value, key)
    elif value == {} and isinstance(place, dict):
        del place[name]
    elif isinstance(value, dict) and isinstance(place[index], dict):
        for inner, inner_value in value.items():
            _assign(place[index], [inner], inner_value, key)
    else:
        place[index] = value
