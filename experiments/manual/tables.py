"""Rebuild the manual's tables from the results stored in assets/.

A table under the line ``<!-- from experiments.FOLDER.NAME -->`` is one that this script prints
when run with no arguments. A page takes all of a script's tables, in order.
"""

import argparse
import io
import os
import re
import sys
import tempfile
from contextlib import redirect_stdout
from importlib import import_module
from pathlib import Path
from unittest.mock import patch

from fairtone.io.files import write_file

ROOT = Path(__file__).resolve().parents[2]
_TABLE = r"(?:^\|.*\n)"
_MARKED = re.compile(rf"^(<!-- from (experiments[\w.]+) -->\n){_TABLE}*", re.MULTILINE)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pages", nargs="*", type=Path, help="all of them by default")
    for page in parser.parse_args().pages or pages_with_tables():
        rewrite(page)


def rewrite(page: Path) -> None:
    text = page.read_text(encoding="utf-8")
    if (fresh := rebuilt(text)) != text:
        write_file(page, fresh)
        print(f"Rewrote {page}. Check that its sentences still fit its tables.")


def pages_with_tables() -> list[Path]:
    pages = sorted([*ROOT.glob("docs/**/*.md"), *ROOT.glob("pretrained/*/README.md")])
    return [page for page in pages if _MARKED.search(page.read_text(encoding="utf-8"))]


def rebuilt(text: str) -> str:
    scripts = [script for _, script in _MARKED.findall(text)]
    tables = {script: printed_tables(script) for script in dict.fromkeys(scripts)}
    for script, printed in tables.items():
        if len(printed) != scripts.count(script):
            raise ValueError(
                f"{script} prints {len(printed)} tables, and the page marks "
                f"{scripts.count(script)}."
            )
    return _MARKED.sub(lambda marked: marked[1] + tables[marked[2]].pop(0), text)


def printed_tables(script: str) -> list[str]:
    """Run a script in this process, which saves importing torch anew, apart from your own runs."""
    with (
        tempfile.TemporaryDirectory() as home,
        patch.dict(os.environ, FAIRTONE_HOME=home),
        patch.object(sys, "argv", [script]),
        redirect_stdout(io.StringIO()) as output,
    ):
        import_module(script).main()
    return re.findall(f"{_TABLE}+", output.getvalue(), re.MULTILINE)


if __name__ == "__main__":
    main()
