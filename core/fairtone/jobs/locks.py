"""File locks that show whether a process is alive.

The kernel releases a lock when its holder dies, however it dies. A process id could be reused.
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
    """Refuse to run on Windows, which lacks the file locks, fork and signals that jobs need."""
    if sys.platform == "win32":
        raise InputError("Jobs need Linux or macOS. On Windows, run Fairtone in WSL.")


def take(path: Path, timeout_s: float = 0) -> BinaryIO | None:
    """Lock a file and return it, or None on timeout. It is locked until every copy is closed."""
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
            # The lock is shared, so that two processes that only check never take each other for
            # the holder.
            return not _try(file, fcntl.LOCK_SH)
    except FileNotFoundError:
        return False


def wait_for_release(path: Path) -> None:
    """Block until the holder has gone. Nobody can then take the lock until this process ends."""
    fcntl.flock(os.open(path, os.O_RDONLY), fcntl.LOCK_SH)


def _try(file: BinaryIO, kind: int) -> bool:
    try:
        fcntl.flock(file, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
