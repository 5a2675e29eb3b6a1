"""A model's folder: finding it by name, and its record of what the model was trained on."""

import json
import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from fairtone.errors import InputError, suggest
from fairtone.io.files import file_digest, read_record, write_record
from fairtone.io.folders import bundled, home
from fairtone.io.runs import finished_runs, runs_folder

DEFAULT_MODEL = "fairtone-notes"
SOLO_MODEL = "fairtone-notes-solo"
"""The bundled model for singing with no accompaniment."""
CONTENT_FILE = "content.safetensors"
CONFIG_FILE = "config.json"
WEIGHTS_FILE = "model.safetensors"
HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*")
_RECORD_VERSION = 1
TRAINING_RECORD_FILE = "trained-on.json"


def model_folders(task: str = "notes") -> dict[str, Path]:
    """Return a task's models by name: the bundled ones, the user's own, then finished runs."""
    folders: dict[str, Path] = {}
    for name, folder in _named_folders(task):
        folders.setdefault(name, folder)
    return folders


def _named_folders(task: str) -> Iterator[tuple[str, Path]]:
    for root in (bundled("pretrained"), home() / "models"):
        configs = root.glob(f"[!.]*/{CONFIG_FILE}")
        for config in sorted(configs, key=lambda path: (path.parent.name != DEFAULT_MODEL, path)):
            if model_task(config.parent) == task:
                yield config.parent.name, config.parent
    for run in reversed(finished_runs(task)):
        yield run.id, run.folder


def model_task(folder: Path) -> str:
    """A damaged model counts as a transcriber, so that loading it says what is wrong."""
    return str(_config(folder).get("task", "notes"))


def is_repaired(folder: Path) -> bool:
    return "adapter" in _config(folder)


def is_from_hub(folder: Path) -> bool:
    return "model_type" in _config(folder)


def names_checkpoint(model: str, task: str) -> bool:
    """Whether this is the folder of a model for transformers, or could be its name on the hub."""
    if model in model_folders(task):
        return False
    if os.path.exists(model):  # noqa: PTH110 - pathlib's raises on an overlong name
        return is_from_hub(Path(model))
    return bool(HUB_NAME.fullmatch(model))


def find_model(model: str | Path, task: str = "notes") -> Path:
    """Resolve a model's name, or the path of its folder."""
    # Every transcription comes through here, so runs are read only if no other model has the name.
    for name, folder in _named_folders(task):
        if name == model:
            return folder
    for folder in (Path(model), runs_folder() / model):
        if os.path.isfile(folder / CONFIG_FILE):  # noqa: PTH113 - pathlib's raises on a long name
            if (its_task := model_task(folder)) != task:
                raise InputError(f"'{model}' is a model for the task '{its_task}', not '{task}'.")
            return folder.resolve()
    folders = model_folders(task)
    raise InputError(
        f"'{model}' is neither a model's name nor a folder with a {CONFIG_FILE}. "
        + (suggest(str(model), folders) if folders else f"No '{task}' model has been trained.")
    )


def model_stamp(model: str | Path, task: str = "notes") -> tuple[Path, int]:
    """Return a cache key that changes when the model's files do."""
    folder = find_model(model, task)
    return folder, max(path.lstat().st_mtime_ns for path in folder.iterdir())


def _config(folder: Path) -> dict[str, object]:
    try:
        return dict(json.loads((folder / CONFIG_FILE).read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}


@dataclass(frozen=True)
class TrainingRecord:
    """Which recordings a model was trained on, so that an audit can tell new data from old.

    It has each file's size by its digest. A copy that was encoded again is not recognised.
    """

    sizes: dict[str, int]

    def count(self, recordings: Iterable[Path]) -> int:
        sizes = set(self.sizes.values())
        return sum(p.stat().st_size in sizes and file_digest(p) in self.sizes for p in recordings)


def write_training_record(
    model_folder: Path, recordings: Iterable[Path], inherited: TrainingRecord | None = None
) -> TrainingRecord:
    """``inherited`` is the record of the model that training started from."""
    sizes = {file_digest(path): path.stat().st_size for path in recordings}
    if inherited:
        sizes = inherited.sizes | sizes
    write_record(model_folder / TRAINING_RECORD_FILE, _RECORD_VERSION, {"bytes_by_sha256": sizes})
    return TrainingRecord(sizes)


def read_training_record(model_folder: Path) -> TrainingRecord | None:
    if not (path := model_folder / TRAINING_RECORD_FILE).exists():
        return None
    return TrainingRecord(read_record(path, _RECORD_VERSION)["bytes_by_sha256"])
