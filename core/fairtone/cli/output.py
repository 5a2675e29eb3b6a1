"""How commands speak: results on standard output, everything else on standard error."""

import io
import json
import shutil
import sys
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fairtone.errors import InputWarning
from fairtone.io.files import write_file
from fairtone.io.progress import tell

if TYPE_CHECKING:
    import pandas as pd

    from fairtone.report.blocks import Part

INTERRUPTED_EXIT_CODE = 130


def speak_utf8() -> None:
    """Redirected output on Windows would be in a code page, which lacks most scripts."""
    # A path that is no valid text goes out as the bytes that it has on disk.
    for stream, errors in (sys.stdout, "surrogateescape"), (sys.stderr, "backslashreplace"):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors=errors)


@contextmanager
def showing_warnings() -> Iterator[None]:
    """Tell each `InputWarning` once, as a sentence with no source line."""
    told, show_other = set(), warnings.showwarning

    def show(message: Warning | str, category: type[Warning], *place: Any) -> None:
        if not issubclass(category, InputWarning):
            show_other(message, category, *place)
        elif str(message) not in told:
            told.add(str(message))
            tell(f"Warning: {message}")

    with warnings.catch_warnings(action="always", category=InputWarning):
        warnings.showwarning = show  # type: ignore[assignment]
        yield


def write_output(path: Path, content: str | bytes) -> None:
    write_file(path, content)
    tell(f"Wrote {path}")


def write_report(path: Path, title: str, parts: "Sequence[Part]") -> None:
    from fairtone.report import document

    document.write_report(path, title, parts)
    tell(f"Wrote {path}")


def print_json(result: dict[str, Any] | list[Any]) -> None:
    print(json.dumps(result, indent=2, ensure_ascii=False, allow_nan=False))


def print_parts(parts: "Iterable[Part]") -> None:
    from fairtone.report.blocks import as_text

    print(as_text(parts, shutil.get_terminal_size().columns if sys.stdout.isatty() else 200))


def print_table(table: "pd.DataFrame") -> None:
    from fairtone.report.blocks import NamedTable

    print_parts([NamedTable(table, "")])
