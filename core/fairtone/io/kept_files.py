"""Files that were given to the app, kept on disk so that no reload or restart loses it.

Each file lies beside a record of its own, so that two windows cannot undo each other's changes.
"""

import hashlib
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fairtone import limits
from fairtone.errors import InputError
from fairtone.io.files import read_bytes, read_record, write_file, write_record
from fairtone.io.folders import home

FORMAT_VERSION = 1


@dataclass(frozen=True)
class KeptFile:
    path: Path
    name: str
    digest: str
    about: dict[str, Any]

    def read(self) -> bytes:
        return read_bytes(self.path, self.name)

    def remove(self) -> None:
        self.path.with_suffix(".json").unlink(missing_ok=True)
        self.path.unlink(missing_ok=True)


class KeptFiles:
    """The files of one ``kind``, such as recordings. A name stands for its newest file."""

    def __init__(self, kind: str) -> None:
        self.folder = home() / "kept" / kind

    def __iter__(self) -> Iterator[KeptFile]:
        """Yield them from the oldest. A damaged record does not hide the others."""
        for path in sorted(self.folder.glob("[!.]*.json")):
            with suppress(InputError, TypeError):
                yield KeptFile(path.with_suffix(".bin"), **read_record(path, FORMAT_VERSION))

    def by_name(self) -> dict[str, KeptFile]:
        return {file.name: file for file in self}

    def keep(self, name: str, data: bytes, **about: Any) -> KeptFile:
        earlier, digest = self.by_name().get(name), hashlib.sha256(data).hexdigest()
        if earlier and (earlier.digest, earlier.about) == (digest, about):
            return earlier
        others = set(self.folder.parent.glob("*/*.bin")) - {earlier and earlier.path}
        limits.check_size(
            len(data) + sum(path.stat().st_size for path in others),
            limits.MAX_HELD_BYTES,
            f"With {name}, the files that the app keeps would take",
            "Remove some recordings or tables first.",
        )
        write_file(path := self.folder / f"{time.time_ns()}.bin", data)
        record = {"name": name, "digest": digest, "about": about}
        write_record(path.with_suffix(".json"), FORMAT_VERSION, record)
        if earlier:
            earlier.remove()
        return KeptFile(path, name, digest, about)

    def remove_all(self) -> None:
        for file in self:
            file.remove()
