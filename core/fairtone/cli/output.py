"""How commands speak: results on standard output, everything else on standard error."""

import io
import json
import shutil
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fairtone.io.files import write_file
from fairtone.io.progress import tell

if TYPE_CHECKING:
    import pandas as pd

    from fairtone.report.blocks import Part


def speak_utf8() -> None:
    """Redirected output on Windows would be in a code page, which lacks most scripts."""
    # A path that is no valid text goes out as the bytes that it has on disk.
    for stream, errors in (sys.stdout, "surrogateescape"), (sys.stderr, "backslashreplace"):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors=errors)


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


def print_caveats(notes: Sequence[str], *, as_json: bool) -> None:
    if as_json:
        for note in notes:
            tell(note)
    elif notes:
        print("", *(wrap(note, bullet="- ") for note in notes), sep="\n")


def wrap(text: str, bullet: str = "") -> str:
    from fairtone.report import plain_text

    return plain_text.wrap(text, bullet)
