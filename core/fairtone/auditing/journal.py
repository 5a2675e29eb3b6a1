"""Estimates kept on disk as they are made, so that an interrupted audit can go on.

A journal is a file of JSON lines, which is deleted when its audit finishes. Its name is made from
the model's fingerprint and the state of the code, so nothing that may have changed is reused, and
no other version of Fairtone ever reads it.
"""

import hashlib
import json
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np

from fairtone.io.folders import home
from fairtone.io.notes import Notes
from fairtone.models.base import Model
from fairtone.pitch import PitchTrack
from fairtone.tasks.base import Task
from fairtone.tasks.melody import Label, Melody
from fairtone.wording import counted

_KEPT_FOR_S = 30 * 24 * 3600


class Journal:
    """Estimates by a key that identifies their input.

    A model with no fingerprint, such as a function, gets its earlier estimates back only if the
    caller vouches with ``resume`` that it has not changed. A shard of an audit keeps its journal
    in a ``folder`` of its own, and the whole audit then reads those of all the ``shards``.
    """

    def __init__(
        self,
        model: Model,
        task: Task,
        *,
        resume: bool = False,
        folder: Path | None = None,
        shards: Sequence[Path] = (),
    ) -> None:
        fingerprint = model.fingerprint()
        self.resumes_by_itself = fingerprint is not None
        identity = repr((fingerprint or model.name, task.name, _code_state()))
        name = hashlib.sha256(identity.encode()).hexdigest()[:24]
        self._path = (folder or home() / "unfinished-audits") / f"{name}.jsonl"
        self.estimates: dict[str, Label] = {}
        if resume or self.resumes_by_itself:
            self._read(self._path)
        else:
            self.delete()
        for shard in shards:
            self._read(shard / self._path.name)

    def add(self, key: str, estimate: Label) -> None:
        entry = estimate if isinstance(estimate, str) else asdict(estimate)
        line = json.dumps([key, entry], default=np.ndarray.tolist)
        # A home folder that cannot be written must not stop the audit.
        with suppress(OSError):
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with self._path.open("a", encoding="utf-8") as file:
                # The newline comes first, in case a kill cut the line before it short.
                file.write(f"\n{line}")

    def count(self) -> int:
        try:
            return self._path.read_bytes().count(b"\n")
        except OSError:
            return 0

    def delete(self) -> None:
        """Remove this journal, and any other that has been abandoned for a month."""
        with suppress(OSError):
            self._path.unlink(missing_ok=True)
            for path in self._path.parent.iterdir():
                if time.time() - path.stat().st_mtime > _KEPT_FOR_S:
                    path.unlink()

    def _read(self, path: Path) -> None:
        with suppress(OSError), path.open("rb") as file:
            for line in file:
                with suppress(ValueError):
                    key, entry = json.loads(line)
                    self.estimates[key] = entry if isinstance(entry, str) else _melody(**entry)


@contextmanager
def journals(
    models: Sequence[Model], task: Task, *, resume: bool, shards: Sequence[Path] = ()
) -> Iterator[list[Journal]]:
    """Yield a journal for each model. If the block is stopped, its error notes what was kept."""
    kept = [Journal(model, task, resume=resume, shards=shards) for model in models]
    try:
        yield kept
    except BaseException as error:
        if count := sum(journal.count() for journal in kept):
            how = "Run the same audit again to go on from there."
            if not all(journal.resumes_by_itself for journal in kept):
                how = (
                    "If the function still gives the same outputs for them, run the audit again "
                    "with --resume (in Python, resume=True) to go on from there."
                )
            error.add_note(f"The estimates of {counted(count, 'clip')} are kept. {how}")
        raise
    for journal in kept:
        journal.delete()


def _melody(notes: dict[str, Any] | None, track: dict[str, Any] | None) -> Melody:
    def arrays(columns: dict[str, Any]) -> dict[str, Any]:
        return {k: np.array(cells, float) for k, cells in columns.items() if cells is not None}

    return Melody(
        Notes(**arrays(notes)) if notes else None, PitchTrack(**arrays(track)) if track else None
    )


@cache
def _code_state() -> list[object]:
    sources = sorted(Path(__file__).parents[1].rglob("*.py"))
    libraries = [metadata.version(name) for name in ("torch", "transformers", "av")]
    return [*libraries, *(path.stat().st_mtime_ns for path in sources)]
