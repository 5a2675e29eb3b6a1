"""How commands speak: results on standard output, everything else on standard error."""

import io
import json
import shutil
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from fairtone.io.files import write_file

if TYPE_CHECKING:
    import pandas as pd

    from fairtone.report.blocks import Part

_LOG_PROGRESS_EVERY_S = 10

Item = TypeVar("Item")


def speak_utf8() -> None:
    """Redirected output on Windows would be in a code page, which lacks most scripts."""
    # A path that is no valid text goes out as the bytes that it has on disk.
    for stream, errors in (sys.stdout, "surrogateescape"), (sys.stderr, "backslashreplace"):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors=errors)


def tell(message: str) -> None:
    print(message, file=sys.stderr)


def write_output(path: Path, content: str | bytes) -> None:
    write_file(path, content)
    tell(f"Wrote {path}")


def print_finding(text: str) -> None:
    print(wrap(text), end="\n\n")


def print_json(result: dict[str, Any] | list[Any]) -> None:
    print(json.dumps(result, indent=2, ensure_ascii=False, allow_nan=False))


def print_parts(parts: "Iterable[Part]") -> None:
    from fairtone.report.plain_text import as_text

    print(as_text(parts, shutil.get_terminal_size().columns if sys.stdout.isatty() else 200))


def print_table(table: "pd.DataFrame") -> None:
    from fairtone.report.blocks import NamedTable

    print_parts([NamedTable(table, "")])


def with_progress(items: Sequence[Item], description: str) -> Iterator[Item]:
    """Draw a bar in a terminal. In a log, write a line now and then, and none for quick work."""
    from rich.console import Console
    from rich.progress import track

    if (console := Console(stderr=True)).is_terminal:
        yield from track(items, description, console=console, transient=True)
        return
    told_s = time.monotonic()
    for done, item in enumerate(items):
        if time.monotonic() - told_s >= _LOG_PROGRESS_EVERY_S:
            tell(f"{description}: {done:,} of {len(items):,}")
            told_s = time.monotonic()
        yield item


def print_caveats(notes: Sequence[str], *, as_json: bool) -> None:
    if as_json:
        for note in notes:
            tell(note)
    elif notes:
        print("", *(wrap(note, bullet="- ") for note in notes), sep="\n")


def wrap(text: str, bullet: str = "") -> str:
    from fairtone.report import plain_text

    return plain_text.wrap(text, bullet)
