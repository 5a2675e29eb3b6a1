"""Keeping the cache of decoded corpora within its size limit, sparing entries that are in use."""

import math
import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from filelock import FileLock

from fairtone import limits
from fairtone.errors import InputError
from fairtone.io.files import remove_partial_files
from fairtone.io.folders import home

if sys.platform != "win32":
    import fcntl

ARRAYS_FOLDER = "arrays"
LOCK_FILE = "lock"
_SAMPLES_FILE = f"{ARRAYS_FOLDER}/samples.bin"
_LIMIT_VARIABLE = "FAIRTONE_CACHE_GB"


def cache_folder() -> Path:
    return home() / "cache" / "audio"


def limit_bytes() -> float:
    if not (typed := os.environ.get(_LIMIT_VARIABLE)):
        return limits.MAX_CACHE_BYTES
    with suppress(ValueError):
        if 0 <= float(typed) <= math.inf:
            return float(typed) * 1e9
    raise InputError(f"{_LIMIT_VARIABLE} is '{typed}'. Set it to a number of GB, such as 200.")


def size_bytes(folder: Path) -> int:
    total = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            # Another process may be writing or trimming.
            with suppress(FileNotFoundError):
                total += Path(parent, name).stat().st_size
    return total


def mark_in_use(file: BinaryIO) -> None:
    """Protect a file's cache entry from `trim` for as long as the file is open or mapped."""
    # This fails on a read-only disk, where the cache can be read but nobody can trim it.
    with suppress(OSError):
        if sys.platform != "win32":
            fcntl.flock(file, fcntl.LOCK_SH)
        os.utime(file.name)


def trim(to_bytes: float) -> None:
    """Remove the least recently used entries that are not open, until the rest fit the size."""
    sizes = {entry: size_bytes(entry) for entry in cache_folder().glob("*/")}
    total = sum(sizes.values())
    for entry in sorted(filter(sizes.get, sizes), key=_last_used_ns):
        if total <= to_bytes:
            return
        # A lock that is taken raises an OSError. So does moving a mapped file on Windows.
        with suppress(OSError), FileLock(entry / LOCK_FILE, timeout=0):
            _remove(entry)
            total -= sizes[entry]


def _last_used_ns(entry: Path) -> int:
    try:
        return (entry / _SAMPLES_FILE).stat().st_mtime_ns
    except FileNotFoundError:
        return 0


def _remove(entry: Path) -> None:
    """Delete an entry's arrays. Its folder stays, as others may be waiting for its lock."""
    remove_partial_files(entry)
    with suppress(FileNotFoundError), (entry / _SAMPLES_FILE).open("r+b") as samples:
        if sys.platform == "win32":
            samples.close()
        else:
            fcntl.flock(samples, fcntl.LOCK_EX | fcntl.LOCK_NB)
        (entry / ARRAYS_FOLDER).rename(entry / f".{ARRAYS_FOLDER}.partial")
    remove_partial_files(entry)
