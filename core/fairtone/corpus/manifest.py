"""The manifest: one row a clip, with whatever labels and attributes that clip has."""

import os
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from fairtone.errors import InputError, refuse_if_any, suggest
from fairtone.io.tables import column_key, merge_spellings, read_table

MANIFEST_FILE = "manifest.csv"
# What a folder's manifest may be called. The first that it has counts.
MANIFEST_FILES = (MANIFEST_FILE, "manifest.xlsx")
SPLITS = ("train", "valid", "test")
FILE_COLUMNS = ("audio", "notes", "f0")
NOTES_BY = "notes_by"
MODEL_LABELLED = "model-labelled"
_FIXED_COLUMNS = (*FILE_COLUMNS, NOTES_BY, "split", "speaker", "text", "label")
_SPLIT_SPELLINGS = {
    "training": "train",
    "val": "valid",
    "validation": "valid",
    "dev": "valid",
    "testing": "test",
}
# A spreadsheet may turn "yes" into a truth value.
_YES = ("yes", "true", "1")


@dataclass(frozen=True)
class Clip:
    """``name`` is the audio's path as the manifest gives it. A label that it lacks is None."""

    name: str
    audio: Path
    notes: Path | None
    f0: Path | None
    is_model_labelled: bool = False
    """Whether a model wrote its notes."""


Progress = Callable[[Sequence[Clip]], Iterable[Clip]]
"""What wraps a loop over clips, to show how far it has come."""


@dataclass(frozen=True, eq=False)
class Corpus:
    """Clips, and beside them their rows of the manifest as text, with '' for unknown."""

    manifest: Path
    clips: tuple[Clip, ...]
    rows: pd.DataFrame
    remarks: tuple[str, ...] = ()
    """A sentence for each row of the manifest that was left out. Show these to the user."""

    @property
    def attributes(self) -> list[str]:
        return [column for column in self.rows if column not in _FIXED_COLUMNS]

    @property
    def groupings(self) -> list[str]:
        """The columns that are worth grouping by: gender, then those with the fewest values."""
        attributes = sorted(
            self.attributes, key=lambda name: (name != "gender", self.rows[name].nunique())
        )
        columns = [*attributes, "speaker", "split", "label"]
        known = [c for c in columns if c != "synthetic" and set(self.rows.get(c, ())) - {""}]
        # An attribute that every clip shares makes one group, which is no default to open with.
        return sorted(known, key=lambda c: c in attributes and self.rows[c].nunique() == 1)

    @property
    def splits(self) -> list[str]:
        return [split for split in SPLITS if split in set(self.rows.get("split", ()))]

    @property
    def files(self) -> list[Path]:
        return [path for clip in self.clips for path in (clip.audio, clip.notes, clip.f0) if path]

    @property
    def unlabelled_clips(self) -> list[Clip]:
        """The clips with neither notes nor a pitch track."""
        return [clip for clip in self.clips if not (clip.notes or clip.f0)]

    @property
    def model_labelled_clips(self) -> list[Clip]:
        return [clip for clip in self.clips if clip.is_model_labelled]

    @property
    def is_synthetic(self) -> bool:
        return any(cell.lower() in _YES for cell in set(self.rows.get("synthetic", ())))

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
        return Corpus(self.manifest, clips, rows.reset_index(drop=True), self.remarks)


def read_manifest(path: str | Path) -> Corpus:
    """Read a manifest, or the one in a folder, and check that the files that it names exist."""
    corpus, problems = inspect_manifest(path)
    refuse_if_any(problems)
    return corpus


def inspect_manifest(path: str | Path) -> tuple[Corpus, list[str]]:
    """Return the clips whose recordings were found, and a message for every faulty cell."""
    path = Path(os.path.expanduser(path))  # noqa: PTH111 - pathlib's raises on an unknown ~name
    if os.path.isdir(path):  # noqa: PTH112 - pathlib's raises on an overlong name
        choices = [path / name for name in MANIFEST_FILES]
        path = next(filter(os.path.isfile, choices), choices[0])
    table = read_table(path, ["audio"])
    rows = table.cells.copy()
    if rows.empty:
        raise InputError(f"{path} lists no clips. Add a row for each recording.")

    problems = table.problems(
        rows["audio"] == "", "audio", "is empty. Name a recording, or remove the row"
    )
    files = pd.DataFrame(index=rows.index, dtype=object)
    for column in FILE_COLUMNS:
        cells = rows.get(column, pd.Series("", rows.index))
        files[column] = [_locate(path.parent, cell) if cell else None for cell in cells]
        problem = "does not exist. Paths are relative to the manifest's folder"
        problems += table.problems((cells != "") & files[column].isna(), column, problem)
    is_repeat = files["audio"].duplicated() & files["audio"].notna()
    problems += table.problems(is_repeat, "audio", "is listed twice. Remove one of its rows")
    for column in rows:
        if column not in (*FILE_COLUMNS, "text"):
            rows[column] = merge_spellings(rows[column])
    if "split" in rows:
        typed = rows["split"].str.normalize("NFKC").str.lower().str.removesuffix(".")
        rows["split"] = typed.replace(_SPLIT_SPELLINGS)
        is_odd = ~rows["split"].isin([*SPLITS, ""])
        problems += table.problems(is_odd, "split", "is no split. Write train, valid or test")
    rows["audio"] = rows["audio"].str.replace("\\", "/", regex=False)

    is_kept = files["audio"].notna() & ~is_repeat
    rows, files = rows[is_kept], files[is_kept]
    authors = rows.get(NOTES_BY, pd.Series("", rows.index))
    by_model = authors.str.lower().str.startswith(MODEL_LABELLED) & files["notes"].notna()
    clips = tuple(map(Clip, rows["audio"], files["audio"], files["notes"], files["f0"], by_model))
    return Corpus(path, clips, rows.reset_index(drop=True), table.remarks), problems


def files_stamp(paths: Iterable[Path]) -> int:
    """Return a key for caches, which changes when any of the files is changed or removed."""
    marks: list[object] = []
    for path in paths:
        marks.append(path)
        with suppress(OSError):
            status = path.stat()
            marks.append((status.st_mtime_ns, status.st_size))
    return hash(tuple(marks))


def _locate(folder: Path, cell: str) -> Path | None:
    # Windows writes backslashes, and macOS stores accents in names apart from their letters.
    typed = cell.replace("\\", "/")
    forms = (typed, unicodedata.normalize("NFC", typed), unicodedata.normalize("NFD", typed))
    return next((folder / form for form in forms if os.path.isfile(folder / form)), None)  # noqa: PTH113
