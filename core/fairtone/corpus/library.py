"""The user's corpora, and the ways to add one.

Each has a folder of its own under ``corpora/`` in Fairtone's home, with a record and, if it was
uploaded, its files. There is no shared index, so one damaged corpus cannot hide the others.

The record, ``corpus.json``, names the manifest by its absolute path or its path under ``files/``.
"""

import re
import secrets
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from itertools import chain, count
from pathlib import Path, PureWindowsPath

import pandas as pd

from fairtone.corpus.manifest import (
    FILE_COLUMNS,
    MANIFEST_FILE,
    MANIFEST_FILES,
    Clip,
    Corpus,
    read_manifest,
)
from fairtone.corpus.uploads import Upload, check_contained, unpack
from fairtone.corpus.writing import Written
from fairtone.errors import InputError
from fairtone.io.files import (
    Source,
    new_folder,
    printable,
    read_bytes,
    read_record,
    remove_folder,
    source_name,
    write_file,
    write_record,
)
from fairtone.io.folders import bundled, home, make_home
from fairtone.io.tables import column_key

FORMAT_VERSION = 2
DEMO_NAME = "Demo (synthetic)"
# The first two are what the app opens with: a low voice beside a high one.
_DEMO_VOICES = ("baritone", "soprano", "bass", "tenor", "alto", "mezzo", "child")
_RECORD_FILE = "corpus.json"
_FILES_FOLDER = "files"


@dataclass(frozen=True)
class Entry:
    """A corpus in the library. ``folder`` is what removing it deletes; the demo has none."""

    name: str
    manifest: Path
    folder: Path | None = None
    problem: str | None = None

    @property
    def is_copy(self) -> bool:
        return self.folder is not None and self.manifest.is_relative_to(self.folder)

    def open(self) -> Corpus:
        self.check()
        return read_manifest(self.manifest)

    def check(self) -> None:
        """Refuse a corpus whose record is damaged, or whose manifest has gone."""
        if self.problem:
            raise InputError(self.problem)
        if not self.manifest.is_file():
            raise InputError(
                f"The manifest of '{self.name}' is no longer at {self.manifest}. Put it back or "
                "connect its drive, or remove this corpus and add it from its new place."
            )


def list_corpora() -> list[Entry]:
    """Return the synthetic demo, then the user's corpora by name."""
    entries = map(_read_entry, (home() / "corpora").glob(f"[!.]*/{_RECORD_FILE}"))
    demo = Entry(DEMO_NAME, bundled("assets") / "demo" / MANIFEST_FILE)
    return [demo, *sorted(entries, key=lambda entry: entry.name.casefold())]


def demo_clips() -> dict[str, Clip]:
    """Return a clip of each voice type, under a name that says it is synthetic."""
    corpus = read_manifest(bundled("assets") / "demo")
    voices = list(corpus.rows["voice"])
    return {f"Synthetic {voice}": corpus.clips[voices.index(voice)] for voice in _DEMO_VOICES}


def corpus_name(manifest: Path) -> str:
    """Return the name for results: its folder's, or for a copy the one in the library."""
    for entry in list_corpora():
        if entry.is_copy and entry.manifest.resolve() == manifest.resolve():
            return entry.name
    return printable(manifest.absolute().parent.name)


def typed_path(path: str | Path) -> str:
    """Drop the quotes that Windows' "Copy as path" and a terminal's drag and drop add."""
    return str(path).strip().strip("\"'")


def add_manifest(path: str | Path, name: str = "") -> Entry:
    """Register a manifest by its path. Nothing is copied, so later edits to it take effect."""
    if not (typed := typed_path(path)):
        raise InputError("The path is empty. Give a manifest, or the folder that holds one.")
    manifest = read_manifest(typed).manifest
    # Only the folder is resolved: a linked manifest's paths are relative to the link.
    manifest = manifest.parent.resolve() / manifest.name
    for entry in list_corpora():
        if entry.manifest == manifest and name.strip() in ("", entry.name):
            return entry
    default = manifest.parent.name if manifest.name in MANIFEST_FILES else manifest.stem
    return _add(name.strip() or default, lambda files: manifest)


def add_zip(source: Source, name: str = "", *, file_name: str | None = None) -> Entry:
    """Unpack a zip that holds one manifest, at any depth, with the files that it names."""
    file_name = source_name(source, file_name)

    def write(files: Path) -> Path:
        manifest = unpack(read_bytes(source, file_name), file_name, files)
        with _shown_as(files, file_name):
            check_contained(manifest, files)
            return read_manifest(manifest).manifest

    return _add(name.strip() or Path(file_name).stem, write)


def add_recordings(
    clips: Sequence[dict[str, Upload]], table: pd.DataFrame, name: str = ""
) -> Entry:
    """Store `match_uploads`'s clips. ``table`` has a row for each: its speaker and groups."""
    if not clips:
        raise InputError("There is no recording to add. Upload at least one.")
    if len(table) != len(clips):
        raise InputError(f"The table has {len(table)} rows for {len(clips)} recordings.")
    if taken := [column for column in table if column_key(column) in FILE_COLUMNS]:
        raise InputError(f"'{taken[0]}' names a manifest's files. Call that column otherwise.")

    def write(files: Path) -> Path:
        rows, stems = [], set[str]()
        for clip in clips:
            stem = _unique(_safe(PureWindowsPath(clip["audio"].name).stem), stems)
            stems.add(stem.casefold())
            row = {k: f"{k}/{stem}.{_safe(Path(file.name).suffix)}" for k, file in clip.items()}
            for kind, file in clip.items():
                write_file(files / row[kind], file.data)
            rows.append(row)
        cells = table.reset_index(drop=True).astype(object).fillna("")
        filled = cells.loc[:, (cells != "").any()]
        write_file(files / MANIFEST_FILE, pd.DataFrame(rows).join(filled).to_csv(index=False))
        with _shown_as(files, "The table"):
            return read_manifest(files).manifest

    return _add(name.strip() or "My recordings", write)


def add_written(name: str, write: Callable[[Path], Written]) -> tuple[Entry, Written]:
    """Add what ``write`` puts in a new folder: an import, a download or new splits."""
    written = []

    def write_files(files: Path) -> Path:
        written.append(write(files))
        return written[0].manifest

    entry = _add(name, write_files)
    return entry, replace(written[0], manifest=entry.manifest)


def remove_corpus(name: str) -> None:
    """Delete a corpus's own folder in the library. Files that it only points to stay."""
    entry = next((entry for entry in list_corpora() if entry.name == name), None)
    if entry is None:
        raise InputError(f"The library has no corpus called '{name}'.")
    if entry.folder is None:
        raise InputError("The demo is part of Fairtone, and cannot be removed.")
    if user := next(_users_of(entry.folder), None):
        raise InputError(f"'{user.name}' uses the files of '{name}'. Remove that one first.")
    remove_folder(entry.folder)


def _users_of(folder: Path) -> Iterator[Entry]:
    """Yield the other corpora that point into a folder, as a split of an upload does."""
    if not (folder / _FILES_FOLDER).is_dir():
        return
    for entry in list_corpora():
        if entry.folder != folder:
            with suppress(InputError):
                if any(path.is_relative_to(folder) for path in entry.open().files):
                    yield entry


def _add(name: str, write: Callable[[Path], Path]) -> Entry:
    """``write`` may fill the folder that it is given, and returns the manifest."""
    folder = make_home().resolve() / "corpora" / secrets.token_hex(6)
    with new_folder(folder) as staging:
        manifest = write(staging / _FILES_FOLDER)
        if manifest.is_relative_to(staging):
            manifest = manifest.relative_to(staging)
        taken = {entry.name.casefold() for entry in list_corpora()}
        record = {
            "name": _unique(" ".join(printable(name).split()), taken),
            "manifest": manifest.as_posix(),
        }
        write_record(staging / _RECORD_FILE, FORMAT_VERSION, record)
    return _read_entry(folder / _RECORD_FILE)


def _read_entry(path: Path) -> Entry:
    folder = path.parent.parent.resolve() / path.parent.name
    try:
        match read_record(path, FORMAT_VERSION):
            case {"name": str(name), "manifest": str(manifest)}:
                return Entry(name, folder / manifest, folder)
        problem = f"{path} is damaged. Remove this corpus and add it again."
    except InputError as error:
        problem = str(error)
    return Entry(f"Unreadable corpus {folder.name}", folder / MANIFEST_FILE, folder, problem)


def _unique(name: str, taken: set[str]) -> str:
    candidates = chain([name], (f"{name} ({number})" for number in count(2)))
    return next(candidate for candidate in candidates if candidate.casefold() not in taken)


@contextmanager
def _shown_as(folder: Path, name: str) -> Iterator[None]:
    """Name the upload in messages, and not the hidden folder that it is being checked in."""
    try:
        yield
    except InputError as error:
        message = re.sub(re.escape(str(folder)) + r"[/\\]", lambda _: f"{name}: ", str(error))
        raise InputError(message) from error


def _safe(text: str) -> str:
    """Return a part of a file's name that every file system takes."""
    text = re.sub(r'[<>:"/\\|?*\x00-\x1f]', "_", unicodedata.normalize("NFC", text))
    return text.encode()[:120].decode(errors="ignore").strip(". ") or "audio"
