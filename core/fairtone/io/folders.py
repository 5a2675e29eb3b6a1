"""The folders that ship with Fairtone, and the one where it keeps a user's data."""

import os
import stat
import sys
from contextlib import suppress
from pathlib import Path

import platformdirs

from fairtone.errors import InputError

_PACKAGE = Path(__file__).resolve().parents[1]


def bundled(folder: str) -> Path:
    """Find ``app``, ``assets`` or ``pretrained``: in the wheel, or at the checkout's root."""
    in_wheel = _PACKAGE / folder
    return in_wheel if in_wheel.is_dir() else _PACKAGE.parents[1] / folder


def home() -> Path:
    """Return the user's folder. If it exists, no other account can enter it from now on."""
    given = os.environ.get("FAIRTONE_HOME") or platformdirs.user_data_dir("fairtone", False)
    folder = Path(given).expanduser()
    if sys.platform != "win32" and os.path.isdir(folder):  # noqa: PTH112 - pathlib's may raise
        _close_to_others(folder)
    return folder


def make_home() -> Path:
    """Return the user's folder, for work that is about to write there and may be the first."""
    # If this fails, so does that work, and its message names the file.
    with suppress(OSError):
        home().mkdir(0o700, parents=True, exist_ok=True)
    return home()


def _close_to_others(folder: Path) -> None:
    mode = folder.stat().st_mode
    if not mode & (stat.S_IRWXG | stat.S_IRWXO):
        return
    fix = f"Set FAIRTONE_HOME to a folder of your own, such as a new one inside {folder}."
    try:
        # Closing a folder such as /tmp, or a group's, would lock others out of their own files.
        owners = {path.lstat().st_uid for path in (folder.resolve(), *folder.glob("[!.]*"))}
        if owners != {os.geteuid()} or mode & stat.S_ISVTX:
            raise InputError(
                f"{folder} is shared with other accounts, which could read what Fairtone keeps "
                f"there. {fix}"
            )
        folder.chmod(stat.S_IMODE(mode) & ~(stat.S_IRWXG | stat.S_IRWXO))
    except OSError as error:
        raise InputError(
            f"{folder} cannot be closed to other accounts: {error.strerror}. {fix}"
        ) from error
