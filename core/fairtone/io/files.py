"""Reading a user's file, and writing files and records so that a crash leaves no half of one."""

import hashlib
import json
import os
import secrets
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from fairtone.errors import InputError

Source = str | os.PathLike[str] | bytes
_END_BYTES = 8192


def source_name(source: Source, name: str | None) -> str:
    """Return what messages call a file that came as a path or as bytes."""
    return printable(name or ("The data" if isinstance(source, bytes) else source))


def printable(path: str | os.PathLike[str]) -> str:
    """Spell out the bytes of a name that are not UTF-8, which no text can hold."""
    return os.fsencode(path).decode(errors="backslashreplace")


@contextmanager
def reading(name: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"{name} cannot be read: {error.strerror}. Check the path.") from error


def read_bytes(source: Source, name: str) -> bytes:
    with reading(name):
        data = source if isinstance(source, bytes) else Path(source).read_bytes()
    if not data:
        raise InputError(f"{name} is empty (0 bytes). Save or copy it again.")
    return data


def write_file(path: Path, content: str | bytes, *, is_durable: bool = False) -> None:
    """Write a file atomically, with the folders above it. A durable one outlasts a power cut."""
    with _staged(path) as staging, staging.open("wb") as file:
        # JSON reads such an escape back, as the byte of a file's name that it stands for.
        file.write(
            content.encode(errors="backslashreplace") if isinstance(content, str) else content
        )
        if is_durable:
            file.flush()
            os.fsync(file.fileno())


def check_output(path: Path | None, mark: bytes) -> None:
    """Refuse to replace a file unless it has the ``mark`` of this command's own at either end.

    Call it before the slow work. It keeps a slip in a command from costing anyone their labels.
    """
    if path is None:
        return
    if os.path.isdir(path):  # noqa: PTH112 - pathlib's raises on an overlong name
        raise InputError(f"{path} is a folder. Give the name of a file to write.")
    if os.path.exists(path) and not os.path.isfile(path):  # noqa: PTH110, PTH113
        raise InputError(f"{path} is a device or a pipe. Give the name of a file to write.")
    check_writable(path)
    with suppress(OSError), path.open("rb") as file:
        start = file.read(_END_BYTES)
        file.seek(max(path.stat().st_size - _END_BYTES, 0))
        if start and mark not in start + file.read():
            raise InputError(
                f"That would replace {path}, which this command did not write. "
                "Move it, or give another name."
            )


def check_writable(path: Path) -> None:
    """Refuse a file or folder that cannot be made, by making one of that name and removing it."""
    target = Path(os.path.realpath(path))
    folder = next(filter(os.path.exists, target.parents))
    if not folder.is_dir():
        raise InputError(f"{path} cannot be written, as {folder} is a file. Give a folder.")
    try:
        with tempfile.TemporaryDirectory(".partial", ".", folder) as trial:
            Path(trial, target.relative_to(folder)).mkdir(parents=True)
    except OSError as error:
        raise InputError(
            f"{path} cannot be written: {error.strerror}. Give another name or folder."
        ) from error


def check_new_folder(path: Path) -> None:
    if path.exists() and (path.is_file() or any(path.iterdir())):
        raise InputError(f"{path} already exists and is not empty. Choose another folder.")
    check_writable(path)


@contextmanager
def new_folder(path: Path) -> Iterator[Path]:
    """Yield a folder to fill. It appears at ``path`` only if the block succeeds."""
    check_new_folder(path)
    with _staged(path) as staging:
        staging.mkdir()
        yield staging


def remove_folder(path: Path) -> None:
    """Of a link to a folder, only the link is removed."""
    try:
        if path.is_symlink():
            path.unlink()
        else:
            shutil.rmtree(path)
    except OSError as error:
        raise InputError(f"{path} cannot be removed: {error.strerror}.") from error


def remove_partial_files(folder: Path) -> None:
    """Clear what a killed process left half written. Nothing else may be writing there."""
    for path in folder.glob(".*.partial"):
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink()


def _move(staging: Path, target: Path) -> None:
    if not (staging.is_dir() and target.is_dir()) or any(target.iterdir()):
        staging.replace(target)
        return
    # An empty folder is filled, not replaced: it may be a shell's own, or a mounted disk. Files
    # come last, so that a manifest is not there before what it names.
    for path in sorted(staging.iterdir(), key=Path.is_file):
        shutil.move(path, target)


@contextmanager
def _staged(path: Path) -> Iterator[Path]:
    target = path.resolve()
    staging = target.parent / f".{secrets.token_hex(8)}.partial"
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        yield staging
        _move(staging, target)
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}.") from error
    except InputError as error:
        # A message names the file that was asked for, and not the one that stands in for it.
        error.args = (str(error).replace(str(staging), str(path)),)
        raise
    finally:
        if staging.is_dir():
            shutil.rmtree(staging)
        elif staging.exists():
            staging.unlink()


def file_digest(path: Path) -> str:
    """Identify a file by its content."""
    with reading(str(path)), path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]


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
