"""Finding and reading the files of a data set."""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TypeVar

import numpy as np
from pydantic import TypeAdapter, ValidationError

from fairtone.corpus.manifest import FILE_COLUMNS, SPLIT_SPELLINGS, SPLITS
from fairtone.errors import InputError
from fairtone.io.files import read_bytes
from fairtone.io.tables.delimited import headerless_table
from fairtone.io.tables.reading import decode_text

_AUDIO_SUFFIXES = (
    ".wav",
    ".flac",
    ".mp3",
    ".ogg",
    ".opus",
    ".m4a",
    ".au",
    ".aif",
    ".aiff",
    ".webm",
)
_MAX_DEPTH = 3
_SPLIT_WORDS = {split: split for split in SPLITS} | SPLIT_SPELLINGS
_SPLIT_WORDS |= {"eval": "test", "evaluation": "test"}
_OTHER_NAMES = {
    "text": ("transcription", "transcript", "sentence"),
    "speaker": ("speaker_id", "client_id", "spk"),
    "language": ("lang",),
}

Shape = TypeVar("Shape")


def walk(source: Path, suffixes: Sequence[str] = _AUDIO_SUFFIXES) -> list[Path]:
    """Return the recordings, or other files, at any depth. Linked folders are entered once."""

    def refuse(error: OSError) -> None:
        raise InputError(f"{error.filename} cannot be read: {error.strerror}.") from error

    found, seen = [], set()
    for parent, folders, names in os.walk(source, onerror=refuse, followlinks=True):
        if (real := os.path.realpath(parent)) in seen:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if not _is_junk(name))
        matching = (name for name in names if name.lower().endswith(tuple(suffixes)))
        found += [Path(parent, name) for name in matching if not _is_junk(name)]
    return sorted(found, key=_in_counting_order)


def find_files(source: Path, pattern: str) -> list[Path]:
    """Return the least deep matches, since archives unpack with or without a folder around."""
    for depth in range(_MAX_DEPTH + 1):
        matches = source.glob("*/" * depth + pattern)
        if found := [p for p in matches if not any(map(_is_junk, p.relative_to(source).parts))]:
            return sorted(found)
    return []


def locate(typed: str, start: Path) -> Path | None:
    """Find a listed file. Tools write paths from the list's folder, or from one above it."""
    path = os.path.expanduser(typed.replace("\\", "/"))  # noqa: PTH111
    choices = (folder / path for folder in (start, *start.parents[:_MAX_DEPTH]))
    return next(filter(os.path.isfile, choices), None)


def split_named_in(name: str) -> str:
    """Return the split that a name such as ``dev_clean`` speaks of, or ''."""
    words = re.findall("[a-z]+", name.lower())
    splits = {_SPLIT_WORDS[word] for word in words if word in _SPLIT_WORDS}
    return splits.pop() if len(splits) == 1 else ""


def usual_columns(row: Mapping[str, str]) -> dict[str, str]:
    """Give a row's text and speaker their names in a manifest, and drop what names files."""
    cells = {key: cell for key, cell in row.items() if key not in FILE_COLUMNS}
    for usual, others in _OTHER_NAMES.items():
        if usual not in cells and (other := next(filter(cells.__contains__, others), None)):
            cells[usual] = cells.pop(other)
    return cells


def read_text(path: Path) -> str:
    return decode_text(read_bytes(path, str(path)), str(path))


def read_json(path: Path, shape: type[Shape]) -> Shape:
    try:
        return TypeAdapter(shape).validate_json(read_text(path))
    except ValidationError as error:
        first = error.errors()[0]
        place = f", at {'/'.join(map(str, first['loc']))}" if first["loc"] else ""
        raise InputError(
            f"{path}{place}: {first['msg']}. Correct it, or take it from the data set again."
        ) from error


def read_numbers(path: Path, columns: Sequence[str]) -> np.ndarray:
    """Read a table that has no header, with a row or one number a line. Shape (rows, columns)."""
    text = read_text(path) if path.stat().st_size else ""
    values = text.split()
    is_stacked = values == [line.strip() for line in text.splitlines() if line.strip()]
    if is_stacked and not re.search("[,;|]", text) and len(values) % len(columns) == 0:
        stacked = headerless_table(text, ["value"], str(path))
        return stacked.numbers("value").reshape(-1, len(columns))
    table = headerless_table(text, columns, str(path))
    return np.column_stack([table.numbers(column) for column in columns])


def _is_junk(name: str) -> bool:
    return name.startswith(".") or name == "__MACOSX"


def _in_counting_order(path: Path) -> str:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(12), path.as_posix())
