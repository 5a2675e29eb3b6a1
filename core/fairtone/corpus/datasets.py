"""A ``datasets.Dataset`` as a corpus. The library is the caller's, and is never imported here."""

import atexit
import shutil
import sys
import tempfile
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fairtone.corpus.groups import TEXT_COLUMNS
from fairtone.corpus.importers.sources import split_named_in
from fairtone.corpus.manifest import Corpus, corpus_of_dataframe
from fairtone.errors import InputError
from fairtone.io.audio import Audio, encode_exactly


def is_dataset(value: object) -> bool:
    library = sys.modules.get("datasets")
    kinds = tuple(getattr(library, name, ()) for name in ("Dataset", "DatasetDict"))
    return isinstance(value, kinds)


def corpus_of_dataset(dataset: Any) -> Corpus:
    """Read one ``Dataset``, or a ``DatasetDict``, whose keys such as ``test.clean`` name splits.

    Recordings that it holds itself are written to temporary files, so that memory stays small.
    """
    folder = Path(tempfile.mkdtemp(prefix="fairtone-dataset-"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    if isinstance(dataset, Mapping):
        parts = [
            _table(part, folder / key).assign(split=split_named_in(key))
            for key, part in dataset.items()
        ]
        table = pd.concat(parts, ignore_index=True)
    else:
        table = _table(dataset, folder / "clips")
    corpus = corpus_of_dataframe(table)
    # A temporary file's path would mean nothing in a report.
    clips = tuple(
        replace(clip, name=f"row {row}") if folder in clip.audio.parents else clip
        for row, clip in enumerate(corpus.clips)
    )
    return replace(corpus, clips=clips, rows=corpus.rows.assign(audio=[c.name for c in clips]))


def _table(dataset: Any, folder: Path) -> pd.DataFrame:
    library, dataset = sys.modules["datasets"], dataset.with_format(None)
    features = dataset.features
    columns = [name for name, kind in features.items() if isinstance(kind, library.Audio)]
    if "audio" not in features and len(columns) != 1:
        raise InputError("The Dataset has no 'audio' column. Give one that name by rename_column.")
    audio = "audio" if "audio" in features else columns[0]
    if audio in columns:
        dataset = dataset.cast_column(audio, library.Audio(decode=False))
    cells = {}
    for name, kind in features.items():
        if isinstance(kind, library.ClassLabel):
            # A test split with no labels has -1.
            cells[name] = list(map(dict(enumerate(kind.names)).get, dataset[name]))
        elif isinstance(kind, library.Value):
            cells[name] = list(dataset[name])
    folder.mkdir()
    cells["audio"], paths = [], []
    for number, row in enumerate(dataset.select_columns(audio)):
        cells["audio"].append(_file(cell := row[audio], folder / str(number)))
        paths.append(cell.get("path") if isinstance(cell, Mapping) else None)
    if any(paths):
        cells.setdefault("path", paths)
    text = next((name for name in TEXT_COLUMNS if name in cells), "text")
    return pd.DataFrame(cells, dtype=object).rename(columns={text: "text"})


def _file(cell: Any, stem: Path) -> object:
    """Return the path of a cell's recording, which is written at ``stem`` if it has no file."""
    match cell:
        case {"bytes": bytes(content)}:
            suffix = Path(cell.get("path") or "").suffix
        case {"array": samples, "sampling_rate": rate_hz}:
            # A list of integers has lost the type that tells its full scale, and is refused.
            scaled = Audio(np.array(samples), rate_hz).samples
            suffix, content = encode_exactly(Audio(scaled.astype(np.float32), rate_hz))
        case {"path": path}:
            return path
        case _:
            return cell
    stem.with_suffix(suffix).write_bytes(content)
    return stem.with_suffix(suffix)
