"""Finding and reading the files of a data set."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import TypeVar

import numpy as np
from pydantic import TypeAdapter, ValidationError

from fairtone.corpus.manifest import SPLIT_SPELLINGS, SPLITS
from fairtone.errors import InputError
from fairtone.io.audio import AUDIO_SUFFIXES
from fairtone.io.files import reading
from fairtone.io.tables import decode_text
from fairtone.io.tables.delimited import headerless_table

_MAX_DEPTH = 3
SPLIT_WORDS = {split: split for split in SPLITS} | SPLIT_SPELLINGS
SPLIT_WORDS |= {"eval": "test", "evaluation": "test"}

Shape = TypeVar("Shape")


def walk(source: Path, suffixes: Sequence[str] = AUDIO_SUFFIXES) -> list[Path]:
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
    # Kaldi's recipes cut train_dev from train, and leave train_nodev. WSJ's dev is test_dev93.
    if re.search(r"\bno ?dev\b", " ".join(words)):
        return "train"
    if words in (["train", "dev"], ["test", "dev"]):
        return "valid"
    splits = {SPLIT_WORDS[word] for word in words if word in SPLIT_WORDS}
    return splits.pop() if len(splits) == 1 else ""


def read_text(path: Path) -> str:
    with reading(str(path)):
        return decode_text(path.read_bytes(), str(path))


def read_lines(path: Path) -> list[str]:
    """`str.splitlines` would also cut a transcript at U+2028 or U+0085."""
    return re.split(r"\r\n?|\n", read_text(path))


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
    text = read_text(path)
    values = text.split()
    if len(values) % len(columns) == 0 and not re.search(r"\S[ \t]+\S|[,;|]", text):
        stacked = headerless_table(text, ["value"], str(path))
        return stacked.numbers("value").reshape(-1, len(columns))
    table = headerless_table(text, columns, str(path))
    return np.column_stack([table.numbers(column) for column in columns])


def _is_junk(name: str) -> bool:
    return name.startswith(".") or name == "__MACOSX"


def _in_counting_order(path: Path) -> str:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(12), path.as_posix())
