"""The recipe: everything that decides a trained model, as a TOML file."""

import tomllib
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from fairtone.errors import InputError
from fairtone.store.files import read_bytes
from fairtone.transcription.decoding import Thresholds
from fairtone.transcription.network import NetworkConfig


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Material(_Strict):
    """How often a kind of clip is drawn, and how it is changed."""

    share: float = Field(gt=0)
    transpose_semitones: tuple[float, float] = (0, 0)
    ornament_chance: float = Field(0, ge=0, le=1)
    note_weight: float = Field(1, ge=0)
    self_label_from_step: int | None = Field(None, gt=0)
    """From then on, clips without notes get the model's own, anew after each validation."""

    def is_self_labelled_at(self, step: int) -> bool:
        return self.self_label_from_step is not None and step >= self.self_label_from_step


class CorpusMaterial(Material):
    manifest: str
    onsets_only: bool = False


class SyntheticMaterial(Material):
    clips: int = Field(gt=0)


class Recipe(_Strict):
    format_version: Literal[1]
    seed: int = 0
    steps: int = Field(gt=0)
    batch_size: int = Field(16, gt=0)
    frames: int = Field(150, ge=10)
    learning_rate: float = Field(3e-3, gt=0)
    weight_decay: float = Field(0.05, ge=0)
    bfloat16: bool = False
    validate_every_steps: int = Field(1000, gt=0)
    network: NetworkConfig = NetworkConfig()
    thresholds: Thresholds = Thresholds()
    corpora: tuple[CorpusMaterial, ...] = ()
    synthetic: SyntheticMaterial


def read_recipe(path: Path) -> Recipe:
    try:
        return Recipe(**tomllib.loads(read_bytes(path, str(path)).decode("utf-8-sig")))
    except ValidationError as error:
        problems = (f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors())
        raise InputError(f"{path} is not a valid recipe. {'; '.join(problems)}.") from error
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{path} is not TOML in UTF-8: {error}.") from error
