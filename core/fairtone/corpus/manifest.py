"""The manifest: one row a clip, with whatever labels and attributes that clip has."""

import os
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from fairtone.corpus.groups import case_variants
from fairtone.errors import InputError, refuse_if_any, suggest
from fairtone.io.audio import Audio, load_audio
from fairtone.io.files import file_digest
from fairtone.io.notes import Notes
from fairtone.io.notes.files import read_notes, read_pitch_track
from fairtone.io.tables import Table, column_key, merge_spellings, read_table
from fairtone.pitch import PitchTrack
from fairtone.wording import some_of

MANIFEST_FILE = "manifest.csv"
# What a folder's manifest may be called. The first that it has counts.
MANIFEST_FILES = (MANIFEST_FILE, "manifest.xlsx")
SPLITS = ("train", "valid", "test")
FILE_COLUMNS = ("audio", "notes", "f0")
SHIFT_COLUMNS = ("semitones", "round_trip")
"""The columns of a corpus that `fairtone corpus transpose` wrote."""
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
EXACT_HEADERS = (".wav", ".flac", ".ogg", ".opus")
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

    def load_audio(self) -> Audio:
        return load_audio(self.audio)

    def load_notes(self) -> Notes | None:
        return read_notes(self.notes) if self.notes else None

    def load_track(self) -> PitchTrack | None:
        return read_pitch_track(self.f0) if self.f0 else None

    def duration_s(self) -> float:
        """Trust the formats whose headers are exact, since decoding takes far longer."""
        # Training on a cached corpus must work on a machine with no audio library.
        import soundfile

        if self.audio.suffix.lower() in EXACT_HEADERS:
            with suppress(soundfile.SoundFileError):
                # A file that was written as a stream claims no frames, or endless ones.
                if 0 < (info := soundfile.info(self.audio)).frames < 2**40:
                    return float(info.duration)
        return self.load_audio().duration_s

    def digest(self) -> str:
        """Identify the recording by its content, whatever it is called."""
        return file_digest(self.audio)


Progress = Callable[[Sequence[Clip]], Iterable[Clip]]
"""What wraps a loop over clips, to show how far it has come."""


@dataclass(frozen=True, eq=False)
class Corpus:
    """Clips, and beside them their rows of the manifest as text, with '' for unknown."""

    manifest: Path
    clips: tuple[Clip, ...]
    rows: pd.DataFrame
    remarks: tuple[str, ...] = ()
    """Warnings about the manifest, such as rows that were left out. Show these to the user."""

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

    def grouping_terms(self, terms: Sequence[str]) -> tuple[str, ...]:
        """Do the same for several columns, which may ask for bins as ``age:3`` does."""
        keys = []
        for term in terms:
            name, _, rule = term.rpartition(":")
            is_binned = bool(name) and column_key(term) not in self.rows
            keys.append(f"{self.column(name)}:{rule}" if is_binned else self.column(term))
        return tuple(dict.fromkeys(keys))

    def split(self, split: str) -> "Corpus":
        """Keep the clips of one split, or ``all``."""
        if split == "all":
            return self
        if split not in self.splits:
            choices = suggest(split, [*self.splits, "all"])
            raise InputError(f"{self.manifest} has no '{split}' split. {choices}")
        return self.subset(self.rows["split"] == split)

    def subset(self, is_kept: ArrayLike) -> "Corpus":
        rows = self.rows[np.asarray(is_kept, dtype=bool)]
        clips = tuple(self.clips[number] for number in rows.index)
        return Corpus(self.manifest, clips, rows.reset_index(drop=True), self.remarks)


def read_manifest(path: str | Path, *, allow_missing_files: bool = False) -> Corpus:
    """Read a manifest, or the one in a folder, and check that the files that it names exist."""
    corpus, problems = inspect_manifest(path, allow_missing_files=allow_missing_files)
    refuse_if_any(problems)
    return corpus


def inspect_manifest(
    path: str | Path, *, allow_missing_files: bool = False
) -> tuple[Corpus, list[str]]:
    """Return the clips whose recordings were found, and a message for every faulty cell."""
    path = manifest_file(path)
    return inspect_table(
        read_table(path, ["audio"]), path, allow_missing_files=allow_missing_files
    )


def manifest_file(path: str | Path) -> Path:
    path = Path(os.path.expanduser(path))  # noqa: PTH111 - pathlib's raises on an unknown ~name
    if os.path.isdir(path):  # noqa: PTH112 - pathlib's raises on an overlong name
        choices = [path / name for name in MANIFEST_FILES]
        return next(filter(os.path.isfile, choices), choices[0])
    return path


def inspect_table(
    table: Table, path: Path, *, allow_missing_files: bool
) -> tuple[Corpus, list[str]]:
    """Read a table as the manifest at ``path``."""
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
        if allow_missing_files:
            typed_paths = [path.parent / cell if cell else None for cell in cells]
            files[column] = [a or b for a, b in zip(files[column], typed_paths, strict=True)]
        problem = "does not exist. Paths are relative to the manifest's folder"
        problems += table.problems((cells != "") & files[column].isna(), column, problem)
    is_repeat = files["audio"].duplicated() & files["audio"].notna()
    problems += table.problems(is_repeat, "audio", "is listed twice. Remove one of its rows")
    for column in rows:
        if column not in (*FILE_COLUMNS, "text"):
            # Cm7 and CM7 may be two classes, which is for the task to settle.
            rows[column] = merge_spellings(rows[column], keep_case=column in ("speaker", "label"))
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
    remarks = list(table.remarks)
    if alike := case_variants(rows.get("speaker", ())):
        remarks.append(
            f"These speakers differ only in letter case, and count as different people: "
            f"{some_of(alike)}. If they are not, spell each one way."
        )
    return Corpus(path, clips, rows.reset_index(drop=True), tuple(remarks)), problems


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
