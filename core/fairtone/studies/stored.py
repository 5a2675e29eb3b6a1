"""A study as it ships: one table of all its runs' scores, and one record of how they were made.

``scores.csv.gz`` has a row for each run and clip. A row that gives ``semitones`` is a transposed
copy of a clip. ``study.json`` has the title, and each run's record and recipe: in full for the
first run, and for the others what differs from it, with null for what they lack.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import pandas as pd

from fairtone.io.files import read_record
from fairtone.io.runs import Run

FORMAT_VERSION = 1
RECORD_FILE, SCORES_FILE = "study.json", "scores.csv.gz"
_SHIFT_COLUMNS = ["semitones", "round_trip", "score"]


@dataclass(frozen=True)
class StoredRun(Run):
    """It reads like a run of the user's, but has no folder of its own, and no weights."""

    @property
    def record(self) -> dict[str, Any]:
        return self._described("record")

    @property
    def recipe(self) -> dict[str, Any]:
        return self._described("recipe")

    @property
    def has_results(self) -> bool:
        return True

    def table(self, name: str) -> pd.DataFrame | None:
        tables = _tables(self.folder.parent)
        return tables[name, self.id].copy() if (name, self.id) in tables else None

    def _described(self, part: str) -> dict[str, Any]:
        runs = _record(self.folder.parent)["runs"]
        merged = next(iter(runs.values()))[part] | runs[self.id][part]
        return {key: value for key, value in merged.items() if value is not None}


def read_stored(folder: Path) -> tuple[str, tuple[StoredRun, ...]]:
    """Return a stored study's title and runs."""
    record = _record(folder)
    return record["title"], tuple(StoredRun(folder / run_id) for run_id in record["runs"])


def forget() -> None:
    """Read the studies anew, after one was written."""
    _record.cache_clear()
    _tables.cache_clear()


@lru_cache(maxsize=32)
def _record(folder: Path) -> Mapping[str, Any]:
    return read_record(folder / RECORD_FILE, FORMAT_VERSION)


@lru_cache(maxsize=32)
def _tables(folder: Path) -> Mapping[tuple[str, str], pd.DataFrame]:
    """Return the ``results`` and any ``shifts`` of each run."""
    rows = pd.read_csv(folder / SCORES_FILE, dtype=str, keep_default_na=False)
    parts = {"results": rows}
    if "semitones" in rows:
        is_copy = rows["semitones"] != ""
        parts["results"] = rows[~is_copy].drop(columns=_SHIFT_COLUMNS)
        parts["shifts"] = rows.loc[is_copy, ["run", "corpus", "split", "audio", *_SHIFT_COLUMNS]]
    tables = {}
    for name, part in parts.items():
        numeric = part.columns.intersection(_record(folder)["numeric_columns"])
        part = part.assign(**{column: pd.to_numeric(part[column]) for column in numeric})
        for run_id, table in part.groupby("run", sort=False):
            tables[name, run_id] = table.drop(columns="run").reset_index(drop=True)
    return tables
