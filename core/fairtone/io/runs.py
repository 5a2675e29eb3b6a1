"""The run folder: one recipe trained once, as plain files. docs/training.md lists them."""

import re
import sys
import tomllib
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fairtone.errors import InputError
from fairtone.io.files import new_folder, read_bytes, read_record, write_file, write_record
from fairtone.io.folders import home

if TYPE_CHECKING:
    import pandas as pd

FORMAT_VERSION = 1
RUN_FILE = "run.json"
RECIPE_FILE = "recipe.toml"
LOG_FILE = "log.txt"
CHECKPOINT_FILE = "checkpoint.safetensors"
AUDIT, EXPLAIN, REPAIR, TRANSPOSE = "audit", "explain", "repair", "transpose"
"""Values of ``experiment``, in the record of a run that trains nothing."""
_PROGRESS_FILE = "progress.json"


@dataclass(frozen=True)
class Run:
    """Every property reads the folder anew, since another process may be training it."""

    folder: Path

    @property
    def id(self) -> str:
        return self.folder.name

    @property
    def record(self) -> dict[str, Any]:
        return read_record(self.folder / RUN_FILE, FORMAT_VERSION)

    @property
    def recipe(self) -> dict[str, Any]:
        path = self.folder / RECIPE_FILE
        return tomllib.loads(read_bytes(path, str(path)).decode())

    @property
    def is_finished(self) -> bool:
        return "finished_at" in self.record

    @property
    def is_repair(self) -> bool:
        return self.record.get("experiment") == REPAIR

    @property
    def needs_speakers(self) -> bool:
        """Whether its gaps are tested over people alone. If not, unnamed clips count as people."""
        return self.record.get("needs_speakers", False)

    @property
    def progress(self) -> dict[str, Any]:
        """``phase``, and once training has begun ``step``, ``steps`` and ``left_s``."""
        path = self.folder / _PROGRESS_FILE
        return read_record(path, FORMAT_VERSION) if path.exists() else {}

    @property
    def has_results(self) -> bool:
        is_listed = "results" in self.record.get("numeric_columns", {})
        return is_listed and (self.folder / "results.csv").exists()

    def table(self, name: str) -> "pd.DataFrame | None":
        """Read ``curves``, ``results`` or one of a task's own tables, if the run has it."""
        import pandas as pd

        path, numeric = self.folder / f"{name}.csv", self.record.get("numeric_columns", {})
        if not path.exists() or name not in numeric:
            return None
        table = pd.read_csv(path, dtype=str, keep_default_na=False)
        return table.assign(**{key: pd.to_numeric(table[key]) for key in numeric[name]})

    def write_table(self, name: str, table: "pd.DataFrame") -> None:
        write_file(self.folder / f"{name}.csv", table.to_csv(index=False, float_format="%.7g"))
        known, numeric = self.record.get("numeric_columns", {}), table.select_dtypes("number")
        if known.get(name) != list(numeric):
            self.update(numeric_columns=known | {name: list(numeric)})

    def update(self, **fields: Any) -> None:
        write_record(self.folder / RUN_FILE, FORMAT_VERSION, self.record | fields)

    def report(self, phase: str, **figures: float | None) -> None:
        write_record(self.folder / _PROGRESS_FILE, FORMAT_VERSION, {"phase": phase, **figures})

    def log(self, message: str) -> None:
        line = f"{datetime.now().astimezone():%Y-%m-%d %H:%M:%S} {message}"
        print(line, file=sys.stderr, flush=True)
        with (self.folder / LOG_FILE).open("a", encoding="utf-8") as file:
            print(line, file=file)


def runs_folder() -> Path:
    return home() / "runs"


def create_run(run_id: str, recipe_toml: str, **record: Any) -> Run:
    """Make the folder of a run that has not started.

    ``record`` holds what its recipe does not: the ``job``, the ``varied`` values, the ``command``.
    """
    recipe = tomllib.loads(recipe_toml)
    known = {key: recipe[key] for key in ("name", "task", "seed")}
    known |= {"created_at": now(), "needs_speakers": True}
    with new_folder(runs_folder() / run_id) as folder:
        write_file(folder / RECIPE_FILE, recipe_toml)
        write_record(folder / RUN_FILE, FORMAT_VERSION, {**known, "varied": {}, **record})
    return Run(runs_folder() / run_id)


def finished_runs(task: str | None = None, root: Path | None = None) -> list[Run]:
    """Return them in order of creation. A damaged run does not hide the others."""
    found = []
    for path in (root or runs_folder()).glob(f"[!.]*/{RUN_FILE}"):
        try:
            record = Run(path.parent).record
        except InputError:
            continue
        if "finished_at" in record and task in (None, record.get("task")):
            digits = re.sub(r"\d+$", lambda number: number[0].zfill(6), path.parent.name)
            found.append((record.get("created_at", ""), digits, Run(path.parent)))
    return [run for *_, run in sorted(found, key=lambda entry: entry[:2])]


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")
