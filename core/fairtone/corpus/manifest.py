"""The manifest: one row a clip, with whatever labels and attributes that clip has."""

import os
import unicodedata
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from fairtone.errors import InputError, suggest
from fairtone.tables import Table, column_key, merge_spellings, read_table

MANIFEST_FILE = "manifest.csv"
SPLITS = ("train", "valid", "test")
_FILE_COLUMNS = ("audio", "notes", "f0")
_FIXED_COLUMNS = (*_FILE_COLUMNS, "split", "speaker", "text", "label")
_SPLIT_SPELLINGS = {"training": "train", "val": "valid", "validation": "valid", "dev": "valid"}


@dataclass(frozen=True)
class Clip:
    """``name`` is the audio's path as the manifest gives it. A label that it lacks is None."""

    name: str
    audio: Path
    notes: Path | None
    f0: Path | None


@dataclass(frozen=True, eq=False)
class Corpus:
    """Clips, and beside them their rows of the manifest as text, with '' for unknown."""

    manifest: Path
    clips: tuple[Clip, ...]
    rows: pd.DataFrame

    @property
    def attributes(self) -> list[str]:
        return [column for column in self.rows if column not in _FIXED_COLUMNS]

    @property
    def splits(self) -> list[str]:
        return [split for split in SPLITS if split in set(self.rows.get("split", ()))]

    @property
    def unlabelled_clips(self) -> list[Clip]:
        """The clips with neither notes nor a pitch track."""
        return [clip for clip in self.clips if not (clip.notes or clip.f0)]

    @property
    def is_synthetic(self) -> bool:
        return "yes" in set(self.rows.get("synthetic", ()))

    def column(self, name: str) -> str:
        """Return the key of a column to group by, however the user spelt it."""
        if (key := column_key(name)) not in self.rows:
            raise InputError(f"{self.manifest} has no '{name}' column. {suggest(key, self.rows)}")
        return key

    def split(self, split: str) -> "Corpus":
        """Keep the clips of one split, or ``all``."""
        if split == "all":
            return self
        if split not in self.splits:
            choices = suggest(split, [*self.splits, "all"])
            raise InputError(f"{self.manifest} has no '{split}' split. {choices}")
        rows = self.rows[self.rows["split"] == split]
        clips = tuple(self.clips[number] for number in rows.index)
        return Corpus(self.manifest, clips, rows.reset_index(drop=True))


def read_manifest(path: str | Path) -> Corpus:
    """Read a manifest, or the one in a folder, and check that the files that it names exist."""
    path = Path(path).expanduser()
    if path.is_dir():
        path /= MANIFEST_FILE
    table = read_table(path, ["audio"])
    rows = table.cells.copy()
    if rows.empty:
        raise InputError(f"{path} lists no clips. Add a row for each recording.")
    if (is_blank := rows["audio"] == "").any():
        raise table.error(is_blank, "audio", "is empty. Name a recording, or remove the row")

    files = {column: _resolve(table, column, path.parent) for column in _FILE_COLUMNS}
    if (is_repeat := pd.Series(files["audio"]).duplicated()).any():
        raise table.error(is_repeat, "audio", "is listed twice. Remove one of its rows")
    for column in rows:
        if column not in (*_FILE_COLUMNS, "text"):
            rows[column] = merge_spellings(rows[column])
    if "split" in rows:
        rows["split"] = rows["split"].str.lower().replace(_SPLIT_SPELLINGS)
        if (is_odd := ~rows["split"].isin([*SPLITS, ""])).any():
            raise table.error(is_odd, "split", "is no split. Write train, valid or test")
    rows["audio"] = rows["audio"].str.replace("\\", "/", regex=False)
    clips = tuple(map(Clip, rows["audio"], *files.values()))
    return Corpus(path, clips, rows.reset_index(drop=True))


def _resolve(table: Table, column: str, folder: Path) -> list:
    """Return the column's files, with None for an empty cell."""
    cells = table.cells.get(column, [""] * len(table.cells))
    paths = [_locate(folder, cell) if cell else None for cell in cells]
    is_missing = pd.Series([bool(cell) and not p for cell, p in zip(cells, paths, strict=True)])
    if count := int(is_missing.sum()):
        others = f" (nor do {count - 1} more)" if count > 1 else ""
        problem = f"does not exist{others}. Paths are relative to the manifest's folder"
        raise table.error(is_missing, column, problem)
    return paths


def _locate(folder: Path, cell: str) -> Path | None:
    # Windows writes backslashes, and macOS stores accents in names apart from their letters.
    typed = cell.replace("\\", "/")
    forms = (typed, unicodedata.normalize("NFC", typed), unicodedata.normalize("NFD", typed))
    return next((folder / form for form in forms if os.path.isfile(folder / form)), None)  # noqa: PTH113
