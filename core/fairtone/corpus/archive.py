"""Unpacking a zipped corpus, with nothing written or read outside its folder."""

import io
import shutil
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath, PureWindowsPath

from fairtone.corpus.manifest import MANIFEST_FILE, Corpus
from fairtone.errors import InputError

MAX_UNPACKED_BYTES = 20 * 10**9
_ZIP_PASSWORD_FLAG, _ZIP_UTF8_FLAG = 0x1, 0x800
_ZIP_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
_UNPACK_YOURSELF = "Unpack it yourself, and add its manifest by path."


def unpack(data: bytes, name: str, folder: Path) -> PurePosixPath:
    """Write the zip's files under ``folder``, and return where its manifest is."""
    with _opened(data, name) as archive:
        manifests = [
            path for path in _members(archive, name) if path.name.lower() == MANIFEST_FILE
        ]
    if len(manifests) != 1:
        found = ", ".join(map(str, manifests[:5])) or "none"
        raise InputError(
            f"{name} must hold one {MANIFEST_FILE}; found: {found}. "
            "Zip one corpus's folder, with its manifest."
        )
    extract(data, name, folder)
    return manifests[0]


def extract(data: bytes, name: str, folder: Path) -> None:
    with _opened(data, name) as archive:
        for path, member in _members(archive, name).items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            with archive.open(member) as packed, (folder / path).open("xb") as unpacked:
                shutil.copyfileobj(packed, unpacked)


@contextmanager
def _opened(data: bytes, name: str) -> Iterator[zipfile.ZipFile]:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            yield archive
    except InputError:
        raise
    except (zipfile.BadZipFile, zlib.error, EOFError, ValueError, NotImplementedError) as error:
        raise InputError(f"{name} is not a zip, or is damaged. Zip the folder again.") from error


def _members(archive: zipfile.ZipFile, name: str) -> dict[PurePosixPath, zipfile.ZipInfo]:
    members = {}
    for member in archive.infolist():
        if member.flag_bits & _ZIP_PASSWORD_FLAG or member.compress_type not in _ZIP_METHODS:
            raise InputError(f"{name} has a password or a rare compression. {_UNPACK_YOURSELF}")
        typed = member.filename.replace("\\", "/")
        if not member.flag_bits & _ZIP_UTF8_FLAG:
            # macOS and Linux write UTF-8 names without saying so.
            with suppress(UnicodeError):
                typed = typed.encode("cp437").decode()
        path = PurePosixPath(typed)
        if PureWindowsPath(typed).anchor or ".." in path.parts:
            raise InputError(f"{name} holds '{typed}', outside its own folder. Zip it again.")
        is_junk = "__MACOSX" in path.parts or path.name.startswith(("._", ".DS_Store"))
        if path.name and not (typed.endswith("/") or is_junk):
            members[path] = member
    if (size_bytes := sum(member.file_size for member in members.values())) > MAX_UNPACKED_BYTES:
        raise InputError(
            f"{name} unpacks to {size_bytes / 1e9:.0f} GB, over the limit of "
            f"{MAX_UNPACKED_BYTES / 1e9:.0f} GB. {_UNPACK_YOURSELF}"
        )
    return members


def check_contained(corpus: Corpus, folder: Path) -> None:
    for path in corpus.files:
        if not path.resolve().is_relative_to(folder):
            raise InputError(
                f"{corpus.manifest} names '{path.name}', which is outside the zip. "
                "Put it inside and give its path from the manifest's folder."
            )
