"""The manifest: one row a clip, with whatever labels and attributes that clip has."""

import hashlib
import math
import os
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from fairtone import upgrade
from fairtone.corpus.bins import grouping_choices
from fairtone.corpus.groups import case_variants, default_speaker_column, read_texts
from fairtone.errors import InputError, refuse_if_any, suggest
from fairtone.io.audio import Audio, load_audio, recording_duration_s, resampled
from fairtone.io.files import file_digest
from fairtone.io.notes import Notes, check_end
from fairtone.io.notes.files import check_in_hz, read_notes, read_pitch_track
from fairtone.io.tables import Table, column_key, merge_spellings, read_table
from fairtone.pitch import PitchTrack
from fairtone.wording import NAMELY, some_of

MANIFEST_FILE = "manifest.csv"
# What a folder's manifest may be called. The first that it has counts.
MANIFEST_FILES = (MANIFEST_FILE, "manifest.xlsx")
DATAFRAME_NAME = "DataFrame"
"""What stands for the manifest's path where a program gave a DataFrame."""
SPLITS = ("train", "valid", "test")
FILE_COLUMNS = ("audio", "notes", "f0")
SHIFT_COLUMNS = ("semitones", "round_trip")
"""The columns of a corpus that `fairtone corpus transpose` wrote."""
NOTES_BY = "notes_by"
MODEL_LABELLED = "model-labelled"
_FIXED_COLUMNS = (*FILE_COLUMNS, NOTES_BY, "split", "speaker", "text", "label")
_HELD_TYPES = {"audio": Audio, "notes": Notes, "f0": PitchTrack}
SPLIT_SPELLINGS = {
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
    held: dict[str, Any] = field(default_factory=dict, compare=False)
    """Objects in memory that stand in for its files, by the manifest's column."""
    is_recorded: bool = True
    """False for a reference alone, against which stored outputs can be scored."""

    def load_audio(self) -> Audio:
        if "audio" not in self.held:
            return load_audio(self.audio)
        try:
            audio = resampled(self.held["audio"])
        except InputError as error:
            raise InputError(f"{self.name}: {error}") from error
        if not len(audio.samples):
            raise InputError(f"{self.name} holds no samples.")
        # A model that changes its input must not change the caller's audio.
        return Audio(np.array(audio.samples), audio.sample_rate_hz)

    def load_notes(self) -> Notes | None:
        if "notes" in self.held:
            return self.held["notes"]
        return read_notes(self.notes) if self.notes else None

    def load_track(self) -> PitchTrack | None:
        if "f0" in self.held:
            return self.held["f0"]
        if not self.f0:
            return None
        track = read_pitch_track(self.f0)
        check_in_hz(track, self.load_audio, str(self.f0))
        return track

    def load_labels(self) -> tuple[Notes | None, PitchTrack | None]:
        """Return the notes and the pitch track, having checked that they fit the recording."""
        if (notes := self.load_notes()) is not None:
            notes.check_fits(self.duration_s(), str(self.notes))
        return notes, self.load_fitting_track()

    def load_fitting_track(self) -> PitchTrack | None:
        if track := self.load_track():
            check_end(track.voiced_time_s.max(initial=0), self.duration_s(), str(self.f0))
        return track

    def duration_s(self) -> float:
        if not self.is_recorded:
            return math.inf
        if "audio" in self.held:
            return self.held["audio"].duration_s
        return recording_duration_s(self.audio)

    def digest(self) -> str:
        """Identify the recording by its content, whatever it is called."""
        if not self.is_recorded:
            return hashlib.sha256(PurePosixPath(self.name).stem.encode()).hexdigest()
        if "audio" in self.held:
            return hashlib.sha256(self.load_audio().samples.tobytes()).hexdigest()[:16]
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
    speaker_column: str = "speaker"
    """What the manifest calls the speakers. Under any name, ``rows`` has them as ``speaker``."""
    whole: tuple[Clip, ...] = ()
    """All the manifest's clips, if these are only some of them."""

    @property
    def given_rows(self) -> pd.DataFrame:
        """The rows without a ``speaker`` column that only repeats another."""
        return self.rows if self.speaker_column == "speaker" else self.rows.drop(columns="speaker")

    @property
    def attributes(self) -> list[str]:
        return [name for name in self.rows if name not in (*_FIXED_COLUMNS, self.speaker_column)]

    @property
    def groupings(self) -> list[str]:
        return grouping_choices(self.rows, offers_bins=False)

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

    def cells(self, column: str) -> pd.Series:
        """Return a column, or empty cells if the corpus lacks it."""
        return self.rows.get(column, pd.Series("", self.rows.index)).astype(object)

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
        clips, whole = tuple(self.clips[number] for number in rows.index), self.whole or self.clips
        return replace(self, clips=clips, rows=rows.reset_index(drop=True), whole=whole)

    def with_speakers(self) -> "Corpus":
        """Find the speakers under any of their usual names, and repeat them as ``speaker``."""
        column = default_speaker_column(self.given_rows) or "speaker"
        if column == "speaker":
            return self
        rows = self.rows.assign(speaker=self.rows[column])
        return replace(self, rows=rows, speaker_column=column)


def read_manifest(path: str | Path, *, allow_missing_files: bool = False) -> Corpus:
    """Read a manifest, or the one in a folder, and check that the files that it names exist."""
    corpus, problems = inspect_manifest(path, allow_missing_files=allow_missing_files)
    refuse_if_any(problems)
    return corpus


def inspect_manifest(
    path: str | Path, *, allow_missing_files: bool = False
) -> tuple[Corpus, list[str]]:
    """Return the clips whose recordings were found, and a message for every faulty cell."""
    path = _manifest_file(path)
    return _inspect(_read_manifest_table(path, "audio"), path, allow_missing_files)


def read_references_alone(path: str | Path) -> Corpus:
    """With no ``audio`` column, each clip is named after its notes file."""
    path = _manifest_file(path)
    try:
        table = _read_manifest_table(path, "notes")
    except InputError:
        # This names the fault, or leaves it to the audit to say that there are no notes.
        return read_manifest(path)
    if "audio" not in table.cells:
        cells = table.cells[table.cells["notes"] != ""]
        table = replace(table, cells=cells.assign(audio=cells["notes"]))
    corpus, problems = _inspect(table, path, allow_missing_files=True)
    refuse_if_any(problems)
    return corpus


def with_unrecorded_clips(corpus: Corpus) -> Corpus:
    """Mark the clips that have no recording, so that nothing looks for one."""
    clips = []
    for clip in corpus.clips:
        has_file = clip.audio != clip.notes and os.path.isfile(clip.audio)  # noqa: PTH113
        clips.append(replace(clip, is_recorded=has_file or bool(clip.held)))
    return replace(corpus, clips=tuple(clips))


def corpus_of_dataframe(table: pd.DataFrame) -> Corpus:
    """Read a manifest's columns. Paths are relative to the working folder."""
    table = table.rename(columns=lambda name: column_key(str(name))).reset_index(drop=True)
    if "audio" not in table:
        raise InputError(f"The DataFrame has no 'audio' column. {suggest('audio', table.columns)}")
    held: list[dict[str, Any]] = [{} for _ in range(len(table))]
    for column in FILE_COLUMNS:
        if column in table:
            values = enumerate(table[column])
            table[column] = [_file_cell(value, column, row, held[row]) for row, value in values]
    cells = pd.DataFrame({name: read_texts(table, name) for name in table}, dtype=str)
    # Files are looked for when they are read, since some cells only stand for objects.
    corpus, problems = _inspect(
        Table("The DataFrame", cells.map(str.strip)),
        Path(DATAFRAME_NAME),
        allow_missing_files=True,
    )
    refuse_if_any(problems)
    clips = (replace(clip, held=objects) for clip, objects in zip(corpus.clips, held, strict=True))
    return replace(corpus, clips=tuple(clips))


def _file_cell(value: object, column: str, row: int, held: dict[str, Any]) -> str:
    """Return a DataFrame's cell as text. An object that stands for a file goes into ``held``."""
    if isinstance(value, _HELD_TYPES[column]):
        held[column] = value
        return f"row {row}"
    if isinstance(value, str | os.PathLike):
        return os.fspath(value)
    if pd.isna(value) is not True:
        kinds = {"audio": "a path or a fairtone.Audio", "notes": "a path or a fairtone.Notes"}
        raise InputError(
            f"Row {row} of the DataFrame: '{column}' holds a value of type "
            f"{type(value).__name__}. Give {kinds.get(column, 'a path')}."
        )
    return ""


def _manifest_file(path: str | Path) -> Path:
    path = Path(os.path.expanduser(path))  # noqa: PTH111 - pathlib's raises on an unknown ~name
    if os.path.isdir(path):  # noqa: PTH112 - pathlib's raises on an overlong name
        choices = [path / name for name in MANIFEST_FILES]
        return next(filter(os.path.isfile, choices), choices[0])
    return path


def _read_manifest_table(path: Path, column: str) -> Table:
    return read_table(upgrade.manifest_source(path), [column], name=str(path))


def _inspect(table: Table, path: Path, allow_missing_files: bool) -> tuple[Corpus, list[str]]:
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
        files[column] = [_locate(path.parent, cell, allow_missing_files) for cell in cells]
        problem = "does not exist. Paths are relative to the manifest's folder"
        problems += table.problems((cells != "") & files[column].isna(), column, problem)
    is_repeat = files["audio"].duplicated() & files["audio"].notna()
    problems += table.problems(is_repeat, "audio", "is listed twice. Remove one of its rows")
    # Cm7 and CM7 may be two classes, which is for the task to settle.
    cased = (default_speaker_column(rows), "label")
    for column in rows:
        if column not in (*FILE_COLUMNS, "text"):
            rows[column] = merge_spellings(rows[column], keep_case=column in cased)
    if "split" in rows:
        rows["split"] = split_names(rows["split"])
        is_odd = ~rows["split"].isin([*SPLITS, ""])
        problems += table.problems(is_odd, "split", "is no split. Write train, valid or test")
    rows["audio"] = rows["audio"].str.replace("\\", "/", regex=False)

    is_kept = files["audio"].notna() & ~is_repeat
    rows, files = rows[is_kept], files[is_kept]
    by_model = are_model_labelled(rows) & files["notes"].notna()
    clips = tuple(map(Clip, rows["audio"], files["audio"], files["notes"], files["f0"], by_model))
    corpus = Corpus(path, clips, rows.reset_index(drop=True)).with_speakers()
    remarks = list(table.remarks)
    if alike := case_variants(corpus.rows.get("speaker", ())):
        remarks.append(
            "Some speakers differ only in letter case, and count as different people. If they "
            f"are not, spell each one way. {NAMELY}{some_of(alike)}."
        )
    return replace(corpus, remarks=tuple(remarks)), problems


def split_names(cells: pd.Series) -> pd.Series:
    return cells.str.normalize("NFKC").str.lower().str.removesuffix(".").replace(SPLIT_SPELLINGS)


def are_model_labelled(rows: pd.DataFrame) -> pd.Series:
    """Mark the rows whose notes a model wrote."""
    authors = rows.get(NOTES_BY, pd.Series("", rows.index)).fillna("").astype(str)
    return authors.str.lower().str.startswith(MODEL_LABELLED)


def files_stamp(paths: Iterable[Path]) -> int:
    """Return a key for caches, which changes when any of the files is changed or removed."""
    marks: list[object] = []
    for path in paths:
        marks.append(path)
        with suppress(OSError):
            status = path.stat()
            marks.append((status.st_mtime_ns, status.st_size))
    return hash(tuple(marks))


def _locate(folder: Path, cell: str, allow_missing: bool) -> Path | None:
    if not cell:
        return None
    # Windows writes backslashes, and macOS stores accents in names apart from their letters.
    typed = cell.replace("\\", "/")
    for form in (typed, unicodedata.normalize("NFC", typed), unicodedata.normalize("NFD", typed)):
        if os.path.isfile(path := folder / form):  # noqa: PTH113
            return path
    return folder / cell if allow_missing else None
