"""The recipe of a transcriber."""

from typing import Literal

from pydantic import Field, field_validator

from fairtone.training.recipe import CorpusEntry, Recipe
from fairtone.training.settings import Settings
from fairtone.transcription.decoding import Thresholds
from fairtone.transcription.network import NetworkConfig

_MAX_SEMITONES = 24


class Material(Settings):
    """How often a kind of clip is drawn, and how it is changed."""

    share: float = Field(1, gt=0)
    transpose_semitones: tuple[float, float] = (0, 0)
    ornament_chance: float = Field(0, ge=0, le=1)
    note_weight: float = Field(1, ge=0)
    self_label_from_step: int | None = Field(None, gt=0)
    """From then on, clips without notes get the model's own, anew after each validation."""

    @field_validator("transpose_semitones")
    @classmethod
    def _check_range(cls, semitones: tuple[float, float]) -> tuple[float, float]:
        if not -_MAX_SEMITONES <= semitones[0] <= semitones[1] <= _MAX_SEMITONES:
            raise ValueError(f"Give the lowest, then the highest, within ±{_MAX_SEMITONES}.")
        return semitones

    def is_self_labelled_at(self, step: int) -> bool:
        return self.self_label_from_step is not None and step >= self.self_label_from_step


class CorpusMaterial(Material, CorpusEntry):
    onsets_only: bool = False


class SyntheticMaterial(Material):
    clips: int = Field(gt=0)
    valid_clips: int = Field(42, ge=0)


class Augmentation(Settings):
    acoustics: bool = True
    """Hoarseness, microphones, rooms and noise."""
    tempo: bool = True
    """Varies the hop from frame to frame, for networks that allow that."""


class NotesRecipe(Recipe):
    task: Literal["notes"] = "notes"
    frames: int = Field(150, ge=10)
    """The length of an excerpt, in frames of 20 ms."""
    augmentation: Augmentation = Augmentation()
    network: NetworkConfig = NetworkConfig()
    thresholds: Thresholds = Thresholds()
    corpora: tuple[CorpusMaterial, ...] = ()
    synthetic: SyntheticMaterial | None = None

    @property
    def needs_train_split(self) -> bool:
        return self.synthetic is None
