"""How long work says how far it has come."""

import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, TypeVar

_LOG_PROGRESS_EVERY_S = 10

Item = TypeVar("Item")


def tell(message: str) -> None:
    print(message, file=sys.stderr)


def with_progress(items: Sequence[Item], description: str) -> Iterator[Item]:
    """Draw a bar in a terminal. In a log, write a line now and then, and none for quick work."""
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import track

    if (console := Console(stderr=True)).is_terminal:
        yield from track(items, escape(description), console=console, transient=True)
        return
    told_s = time.monotonic()
    for done, item in enumerate(items):
        if time.monotonic() - told_s >= _LOG_PROGRESS_EVERY_S:
            tell(f"{description}: {done:,} of {len(items):,}")
            told_s = time.monotonic()
        yield item


@dataclass(frozen=True)
class Reporter:
    """Where progress and messages go: by default, to standard error."""

    track: Callable[[Sequence[Any], str], Iterable[Any]] = with_progress
    """It wraps a loop, and is given the name of the stage."""
    tell: Callable[[str], object] = tell

    def stage(self, name: str) -> Callable[[Sequence[Any]], Iterable[Any]]:
        return lambda items: self.track(items, name)


SILENT = Reporter(lambda items, stage: items, lambda message: None)
_reporter: ContextVar[Reporter | None] = ContextVar("reporter", default=None)


def reporter() -> Reporter:
    return _reporter.get() or Reporter()


@contextmanager
def reporting_to(receiver: Reporter) -> Iterator[None]:
    """Make ``receiver`` the `reporter` within a block."""
    token = _reporter.set(receiver)
    try:
        yield
    finally:
        _reporter.reset(token)
