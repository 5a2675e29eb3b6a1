"""Writing a manifest that points at files where they already are."""

import os
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import pandas as pd

from fairtone.corpus.manifest import FILE_COLUMNS, MANIFEST_FILE, Corpus
from fairtone.errors import InputError
from fairtone.io.files import printable, write_file


@dataclass(frozen=True)
class Written:
    """A new manifest, with the summary and the warnings to show to the user."""

    manifest: Path
    summary: str
    warnings: list[str]


def rows_with_paths(corpus: Corpus) -> pd.DataFrame:
    """Return the corpus's rows with each file as a `Path`, ready for `write_manifest`."""
    files = {}
    for column in filter(corpus.rows.__contains__, FILE_COLUMNS):
        paths = (getattr(clip, column) for clip in corpus.clips)
        files[column] = [path.absolute() if path else "" for path in paths]
    return corpus.given_rows.assign(**files).astype(object)


def write_manifest(rows: pd.DataFrame, folder: Path) -> None:
    """Write text cells as they are, and each `Path` so that it is found from ``folder``.

    A file under the folder's parent gets a relative path, so that the two can move together.
    Any other gets an absolute one, so that the folder can move alone.
    """
    base = folder.resolve()

    # Only folders are resolved: a linked file keeps the name that its user knows it by.
    @cache
    def way_to(parent: Path) -> Path:
        way = parent.resolve()
        if way.is_relative_to(base.parent):
            way = Path(os.path.relpath(way, base))
        if printable(way) != str(way):
            raise InputError(f"{printable(way)} is not UTF-8, as a manifest must be. Rename it.")
        return way

    def as_text(cell: object) -> object:
        return (way_to(cell.parent) / cell.name).as_posix() if isinstance(cell, Path) else cell

    write_file(folder / MANIFEST_FILE, rows.map(as_text).to_csv(index=False))
