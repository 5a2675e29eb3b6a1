"""The folders that ship with Fairtone, and the one where it keeps a user's data."""

import os
from pathlib import Path

import platformdirs

_PACKAGE = Path(__file__).resolve().parents[1]


def bundled(folder: str) -> Path:
    """Find ``app``, ``assets`` or ``pretrained``: in the wheel, or at the checkout's root."""
    in_wheel = _PACKAGE / folder
    return in_wheel if in_wheel.is_dir() else _PACKAGE.parents[1] / folder


def home() -> Path:
    folder = os.environ.get("FAIRTONE_HOME") or platformdirs.user_data_dir("fairtone", False)
    return Path(folder).expanduser()
