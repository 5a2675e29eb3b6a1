"""What a recogniser is made of, as its recipe and its config.json both say it."""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal

from fairtone.errors import InputError
from fairtone.io.files import read_record, write_record
from fairtone.models.base import Heads
from fairtone.models.folders import CONFIG_FILE

MODEL_FORMAT_VERSION = 1

Preset = Literal["paper", "small"]


@dataclass(frozen=True)
class CrnnSize:
    """Four 3 × 3 convolutions, then a two-layer BiLSTM."""

    channels: tuple[int, ...]
    band_strides: tuple[int, ...]
    time_strides: tuple[int, ...]
    recurrent_units: int
    has_shortcuts: bool = False
    """A path around each LSTM layer, without which CTC hardly learns in a thousand steps."""


PRESETS = {
    "paper": CrnnSize((64, 128, 256, 256), (2, 2, 2, 3), (2, 1, 1, 1), 256),
    "small": CrnnSize((16, 32, 48, 64), (2, 2, 2, 3), (2, 2, 2, 1), 64, has_shortcuts=True),
}


@dataclass(frozen=True)
class ModelConfig:
    task: str
    frontend: str
    frontend_options: dict[str, Any]
    preset: str
    symbols: list[str]
    """The characters that it writes, or its classes."""
    excerpt_s: float | None = None
    """A classifier hears this much at a time."""
    within: str | None = None
    """The column, such as ``collection``, whose value says which classes a clip may have."""
    classes_within: dict[str, list[str]] | None = None
    heads: Heads = field(default_factory=Heads)
    architecture: dict[str, Any] | None = None
    """For a fine-tuned hub model: what transformers needs to build it again with no download."""

    def write(self, folder: Path) -> None:
        write_record(folder / CONFIG_FILE, MODEL_FORMAT_VERSION, asdict(self))


def read_config(folder: Path) -> ModelConfig:
    path = folder / CONFIG_FILE
    try:
        record = read_record(path, MODEL_FORMAT_VERSION)
        heads = Heads(**{key: tuple(names) for key, names in record.pop("heads", {}).items()})
        return ModelConfig(**record, heads=heads)
    except TypeError as error:
        raise InputError(f"{path} is damaged. Copy the model's folder again.") from error
