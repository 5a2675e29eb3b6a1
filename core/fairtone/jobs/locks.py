"""File locks as signs of life.

The kernel frees one when its holder dies, however it dies. A process id could be reused.
"""

import os
import sys
import time
from pathlib import Path
from typing import BinaryIO

from fairtone.errors import InputError

if sys.platform != "win32":
    import fcntl

_RETRY_S = 0.02


def check_system() -> None:
    """Jobs rest on these locks, on fork and on signals, none of which Windows has."""
    if sys.platform == "win32":
        raise InputError("Training jobs need Linux or macOS. On Windows, run Fairtone in WSL.")


def take(path: Path, timeout_s: float = 0) -> BinaryIO | None:
    """Return the locked file, or None. The lock lasts until every copy of it is closed."""
    check_system()
    deadline_s = time.monotonic() + timeout_s
    try:
        file = path.open("a+b")
        while not _try(file, fcntl.LOCK_EX):
            if time.monotonic() >= deadline_s:
                file.close()
                return None
            time.sleep(_RETRY_S)
    except OSError as error:
        raise InputError(
            f"{path} cannot be locked: {error.strerror}. "
            "Set FAIRTONE_HOME to a folder that has free space and allows file locks."
        ) from error
    return file


def is_held(path: Path) -> bool:
    if sys.platform == "win32":
        return False
    try:
        with path.open("rb") as file:
            # Shared, so that two who only look never mistake each other for the holder.
            return not _try(file, fcntl.LOCK_SH)
    except FileNotFoundError:
        return False


def wait_for_release(path: Path) -> None:
    """Return once the holder is gone. Nobody can then take the lock until this process ends."""
    fcntl.flock(os.open(path, os.O_RDONLY), fcntl.LOCK_SH)


def _try(file: BinaryIO, kind: int) -> bool:
    try:
        fcntl.flock(file, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
