"""Corpora decoded once into memory-mapped files, so that memory does not grow with them.

The cache is keyed by the files' contents, so it stays valid when copied to another machine. It
keeps within a size limit by dropping the entries that were unused longest.
"""

import hashlib
import os
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
from filelock import FileLock

from fairtone import limits
from fairtone.corpus.library import corpus_name
from fairtone.corpus.manifest import Clip, Corpus, Progress
from fairtone.errors import InputError, noting, refuse_if_any
from fairtone.io.files import file_digest, new_folder, remove_partial_files
from fairtone.io.folders import home
from fairtone.io.notes import Notes
from fairtone.pitch import PitchTrack

if sys.platform != "win32":
    import fcntl

# The version is part of every cache key, so a new format is decoded again and needs no migration.
FORMAT_VERSION = 3
_FIELDS = {"samples": "<f4", "notes": "<f8", "track": "<f8"}
_ARRAYS_FOLDER = "arrays"
_SAMPLES_FILE = f"{_ARRAYS_FOLDER}/samples.bin"
_INDEX_FILE = "index.npy"
_LOCK_FILE = "lock"
_LIMIT_VARIABLE = "FAIRTONE_CACHE_GB"
_ABSENT = (-1, -1)


@dataclass(frozen=True, eq=False)
class Example:
    """Samples at 16 kHz, which may be read-only. A label that the clip lacks is None."""

    samples: np.ndarray
    notes: Notes | None = None
    track: PitchTrack | None = None


@dataclass(frozen=True, eq=False)
class Examples:
    """A sequence of memory-mapped clips. Only the clips that are read come into memory."""

    arrays: tuple[np.ndarray, ...]
    spans: np.ndarray
    """Where each clip starts and ends in each array, (clips, fields, 2)."""

    def __len__(self) -> int:
        return len(self.spans)

    def __iter__(self) -> Iterator[Example]:
        return (self[number] for number in range(len(self)))

    def __getitem__(self, number: int) -> Example:
        spans = self.spans[number].tolist()
        samples, notes, track = (
            array[start:end] for array, (start, end) in zip(self.arrays, spans, strict=True)
        )
        return Example(
            samples,
            None if spans[1][0] < 0 else Notes(*notes.reshape(3, -1)),
            None if spans[2][0] < 0 else PitchTrack(*track.reshape(2, -1)),
        )

    @property
    def sample_counts(self) -> np.ndarray:
        return self.spans[:, 0, 1] - self.spans[:, 0, 0]

    def subset(self, chosen: np.ndarray) -> "Examples":
        return replace(self, spans=self.spans[chosen])


@dataclass(frozen=True, eq=False)
class CachedCorpus:
    """A corpus with its decoded clips, which are in the order of ``corpus.rows``."""

    name: str
    corpus: Corpus
    examples: Examples
    fingerprint: str
    """A hash that changes when any file or manifest cell of the whole corpus does."""

    @property
    def rows(self) -> pd.DataFrame:
        return self.corpus.rows

    def split(self, split: str) -> "CachedCorpus":
        return self.subset((self.rows["split"] == split).to_numpy())

    def subset(self, is_kept: np.ndarray) -> "CachedCorpus":
        corpus, examples = self.corpus.subset(is_kept), self.examples.subset(is_kept)
        return replace(self, corpus=corpus, examples=examples)


def cached_corpus(corpus: Corpus, progress: Progress = iter) -> CachedCorpus:
    digests = [
        file_digest(path) if path else ""
        for clip in corpus.clips
        for path in (clip.audio, clip.notes, clip.f0)
    ]
    key = _hashed(",".join(digests))
    examples = cached_examples(key, lambda: _decoded(progress(corpus.clips)))
    name = corpus_name(corpus.manifest)
    return CachedCorpus(name, corpus, examples, _hashed(key + corpus.given_rows.to_json()))


def cached_examples(key: str, make: Callable[[], Iterable[Example]]) -> Examples:
    """Open the examples cached under ``key``, calling ``make`` first if there are none."""
    entry = cache_folder() / f"{key}-v{FORMAT_VERSION}"
    folder, limit = entry / _ARRAYS_FOLDER, limit_bytes()
    if (examples := _opened(folder)) is not None:
        return examples
    with FileLock(entry / _LOCK_FILE):
        if _opened(folder) is None:
            shutil.rmtree(folder, ignore_errors=True)
            remove_partial_files(entry)
            with new_folder(folder) as staging:
                _write(staging, make())
        if (examples := _opened(folder)) is None:
            raise InputError(f"{folder} cannot be read. Delete it, or move FAIRTONE_HOME.")
    trim(limit)
    return examples


def _opened(folder: Path) -> Examples | None:
    """Return None if a file is missing or cut short, as after a copy that did not finish."""
    with suppress(FileNotFoundError, ValueError, EOFError):
        arrays = tuple(_mapped(folder / f"{name}.bin", dtype) for name, dtype in _FIELDS.items())
        spans = np.load(folder / _INDEX_FILE)
        if spans.max(axis=(0, 2), initial=0).tolist() == list(map(len, arrays)):
            return Examples(arrays, spans)
    return None


def _decoded(clips: Iterable[Clip]) -> Iterator[Example]:
    """Yield the clips until one is bad. Then check the rest, so that one error names them all."""
    problems: list[str] = []
    for clip in clips:
        with noting(problems):
            example = Example(clip.load_audio().samples, *clip.load_labels())
        if not problems:
            yield example
    refuse_if_any(problems)


def _write(folder: Path, examples: Iterable[Example]) -> None:
    spans = []
    with ExitStack() as stack:
        files = [stack.enter_context((folder / f"{name}.bin").open("wb")) for name in _FIELDS]
        for example in examples:
            notes, track = example.notes, example.track
            columns = (
                example.samples,
                None if notes is None else (notes.onset_s, notes.offset_s, notes.pitch_midi),
                None if track is None else (track.time_s, track.pitch_midi),
            )
            for file, dtype, values in zip(files, _FIELDS.values(), columns, strict=True):
                if values is None:
                    spans.append(_ABSENT)
                    continue
                array = np.asarray(values, dtype)
                start = file.tell() // array.itemsize
                file.write(array.tobytes())
                spans.append((start, start + array.size))
    np.save(folder / _INDEX_FILE, np.array(spans, np.int64).reshape(-1, len(_FIELDS), 2))


def _mapped(path: Path, dtype: str) -> np.ndarray:
    with path.open("rb") as file:
        # The lock keeps `trim` away while the file is mapped. It fails on a read-only disk, where
        # nobody can trim.
        with suppress(OSError):
            if sys.platform != "win32":
                fcntl.flock(file, fcntl.LOCK_SH)
            os.utime(path)
        # An empty file cannot be mapped.
        return np.asarray(np.memmap(file, dtype, "r")) if file.read(1) else np.zeros(0, dtype)


def _hashed(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def cache_folder() -> Path:
    return home() / "cache" / "audio"


def limit_bytes() -> float:
    if not (typed := os.environ.get(_LIMIT_VARIABLE)):
        return limits.MAX_CACHE_BYTES
    with suppress(ValueError):
        if float(typed) >= 0:
            return float(typed) * 1e9
    raise InputError(f"{_LIMIT_VARIABLE} is '{typed}'. Set it to a number of GB, such as 200.")


def size_bytes(folder: Path) -> int:
    total = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            # Another process may be writing or trimming.
            with suppress(FileNotFoundError):
                total += Path(parent, name).stat().st_size
    return total


def trim(to_bytes: float) -> None:
    """Remove the least recently used entries that are not open, until the rest fit the size."""
    sizes = {entry: size_bytes(entry) for entry in cache_folder().glob("*/")}
    total = sum(sizes.values())
    for entry in sorted(filter(sizes.get, sizes), key=_last_used_ns):
        if total <= to_bytes:
            return
        # A lock that is taken raises an OSError. So does moving a mapped file on Windows.
        with suppress(OSError), FileLock(entry / _LOCK_FILE, timeout=0):
            _remove(entry)
            total -= sizes[entry]


def _last_used_ns(entry: Path) -> int:
    try:
        return (entry / _SAMPLES_FILE).stat().st_mtime_ns
    except FileNotFoundError:
        return 0


def _remove(entry: Path) -> None:
    """Delete an entry's arrays. Its folder stays, as others may be waiting for its lock."""
    remove_partial_files(entry)
    with suppress(FileNotFoundError), (entry / _SAMPLES_FILE).open("r+b") as samples:
        if sys.platform == "win32":
            samples.close()
        else:
            fcntl.flock(samples, fcntl.LOCK_EX | fcntl.LOCK_NB)
        (entry / _ARRAYS_FOLDER).rename(entry / f".{_ARRAYS_FOLDER}.partial")
    remove_partial_files(entry)
