"""Estimates kept on disk as they are made, so that interrupted work can go on.

A journal is a file of JSON lines for one model and one corpus. It is deleted only once the result
is safe. Its name is made from the model's identity and the versions of the code, so nothing that
may have changed is used again.
"""

import hashlib
import json
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path

import numpy as np

from fairtone.io.folders import make_home
from fairtone.models.base import Model
from fairtone.tasks.base import Label, Task
from fairtone.wording import counted

_KEPT_FOR_S = 30 * 24 * 3600
_PACKAGES = ("fairtone", "torch", "transformers", "av")


class Journal:
    """Estimates by a key that identifies the model and its input."""

    def __init__(self, path: Path, task: Task) -> None:
        self._path, self._task = path, task
        self.estimates: dict[str, Label] = {}

    def add(self, key: str, estimate: Label) -> None:
        line = json.dumps([key, self._task.to_json(estimate)], default=np.ndarray.tolist)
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

    def read(self, path: Path) -> None:
        with suppress(OSError), path.open("rb") as file:
            for line in file:
                with suppress(ValueError):
                    key, entry = json.loads(line)
                    self.estimates[key] = self._task.from_json(entry)


@dataclass
class _Work:
    shards: Sequence[Path]
    journals: list[Journal] = field(default_factory=list)
    needs_resume: bool = False


_work: ContextVar[_Work | None] = ContextVar("work", default=None)


@contextmanager
def keeping_estimates(shards: Sequence[Path] = ()) -> Iterator[None]:
    """Keep the journals of a block until it ends well. If it is stopped, its error says so.

    Only the outermost block counts, so a command can keep them until its files are written.
    ``shards`` are folders in which a job has left estimates.
    """
    if _work.get():
        yield
        return
    token = _work.set(work := _Work(shards))
    try:
        yield
    except BaseException as error:
        if count := sum(journal.count() for journal in work.journals):
            how = "Run the same command again to go on from there."
            if work.needs_resume:
                how = (
                    "If the function and its file have not changed, run it again with --resume "
                    "(in Python, resume=True) to go on from there."
                )
            error.add_note(f"The estimates of {counted(count, 'clip')} are kept. {how}")
        raise
    finally:
        _work.reset(token)
    for journal in work.journals:
        journal.delete()


def open_journal(model: Model, task: Task, corpus: object, *, resume: bool) -> Journal:
    """Return a model's journal for the clips that ``corpus`` identifies.

    A model with no fingerprint, such as a function, may depend on weights or a service. It gets
    its earlier estimates back only if the caller vouches with ``resume`` that it has not changed.
    """
    work = _work.get()
    assert work, "A journal is opened within keeping_estimates."
    name = journal_name(model, task)
    path = make_home() / "unfinished-audits" / f"{digest(corpus)}-{name}"
    journal = Journal(path, task)
    if resume or model.fingerprint():
        journal.read(path)
    else:
        journal.delete()
    for shard in work.shards:
        journal.read(shard / name)
    work.journals.append(journal)
    work.needs_resume |= model.fingerprint() is None
    return journal


def journal_name(model: Model, task: Task) -> str:
    return f"{digest((model.identity(), task.name, *map(version, _PACKAGES)))}.jsonl"


def digest(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:24]
