"""A frozen model inside its adapter, and the folder that holds such a model.

The folder's ``config.json`` has the adapter and says where the model is. One of Fairtone's own
networks is copied into ``base/``, so the folder outlives the run that made it. A model from the
hub is kept by its name, and a function is not kept at all.
"""

import shutil
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from fairtone.errors import InputError
from fairtone.io.audio import Audio
from fairtone.io.files import read_record, write_record
from fairtone.models.adapter import Adapted, Adapter
from fairtone.models.base import Model
from fairtone.models.folders import (
    CONFIG_FILE,
    CONTENT_FILE,
    TRAINING_RECORD_FILE,
    WEIGHTS_FILE,
    is_repaired,
)
from fairtone.tasks.numbers import NUMBERS
from fairtone.tasks.registry import TASKS

FORMAT_VERSION = 1
BASE_FOLDER = "base"
_NETWORK_FILES = (CONFIG_FILE, WEIGHTS_FILE, CONTENT_FILE, TRAINING_RECORD_FILE)


@dataclass(frozen=True, eq=False)
class _Prepared(Audio):
    adapted: Adapted


class RepairedModel(Model):
    def __init__(self, base: Model, adapter: Adapter, task: str, name: str | None = None) -> None:
        self.base, self.adapter, self._fitted_task = base, adapter, base.task or task
        # Numbers may be classes too, which only an audit's arguments tell.
        self.task = None if self._fitted_task == NUMBERS else self._fitted_task
        self.name = name or f"{base.name} (repaired)"
        self.batch_size, self.input_columns = base.batch_size, base.input_columns
        self.training_record, self.is_function = base.training_record, base.is_function

    def prepare(self, audio: Audio) -> _Prepared:
        if isinstance(audio, _Prepared):
            return audio
        return _Prepared(audio.samples, audio.sample_rate_hz, self.adapter(audio))

    def predict(self, batch: Sequence[Audio], attributes: Mapping[str, str]) -> list[object]:
        adapted = [self.prepare(audio).adapted for audio in batch]
        outputs = self.base.predict([one.audio for one in adapted], attributes)
        return list(map(self._restored, adapted, outputs))

    def with_language(self, language: str | None) -> Model:
        base = self.base.with_language(language)
        return RepairedModel(base, self.adapter, self._fitted_task, self.name)

    def fingerprint(self) -> str | None:
        base = self.base.fingerprint()
        return f"{base} {self.adapter}" if base else None

    def identity(self) -> str:
        return f"{self.base.identity()} {self.adapter}"

    def remarks(self, rows: pd.DataFrame) -> list[str]:
        return self.base.remarks(rows)

    def write(self, folder: Path) -> None:
        """Fill a folder. The record comes last, so a folder that has one is whole."""
        source = self.base.source
        if isinstance(source, Path):
            (folder / BASE_FOLDER).mkdir(exist_ok=True)
            for name in filter(lambda name: (source / name).exists(), _NETWORK_FILES):
                shutil.copyfile(source / name, folder / BASE_FOLDER / name)
        record = {
            "task": self._fitted_task,
            "adapter": asdict(self.adapter),
            "base_name": self.base.name,
            "base": BASE_FOLDER if isinstance(source, Path) else source,
        }
        write_record(folder / CONFIG_FILE, FORMAT_VERSION, record)

    def _restored(self, adapted: Adapted, output: object) -> object:
        task = TASKS[self._fitted_task]
        if not task.has_pitch:
            return output
        try:
            estimate = task.read_estimate(output)
        except ValueError as error:
            raise InputError(
                f"{self.base.name} returned {error}. It is expected to return "
                f"{task.expected_output}."
            ) from None
        return adapted.restore(estimate)


def read_repair(folder: Path, model: Any = None) -> tuple[Adapter, Any]:
    """Return the adapter, and what it goes around: ``model``, or the stored folder or hub id."""
    if not is_repaired(folder):
        raise InputError(
            f"{folder} holds no repaired model. Give the folder of 'fairtone repair'."
        )
    record = read_record(folder / CONFIG_FILE, FORMAT_VERSION)
    try:
        adapter, base = Adapter.from_dict(record["adapter"]), record["base"]
        TASKS[record["task"]]
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(f"{folder / CONFIG_FILE} is damaged. Copy the folder again.") from error
    if model is not None:
        return adapter, model
    if base is None:
        raise InputError(
            f"{folder} holds the adapter for a function, and not the function. Put them together "
            "with model = fairtone.load_repair(folder, model=function). For the shell, write that "
            "line in a file, and give --model FILE.py:model."
        )
    return adapter, folder / BASE_FOLDER if base == BASE_FOLDER else base
