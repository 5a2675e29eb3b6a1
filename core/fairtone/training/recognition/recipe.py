"""The recipes of a speech recogniser and of a classifier."""

from collections.abc import Sequence
from typing import Any, Literal

from pydantic import Field, field_validator

from fairtone import frontends
from fairtone.corpus.manifest import Corpus
from fairtone.errors import InputError, suggest
from fairtone.models.folders import find_model, names_checkpoint
from fairtone.models.hub import Checkpoint
from fairtone.models.recognition.config import Preset, read_config
from fairtone.tasks.base import Task
from fairtone.tasks.classes import ClassesTask
from fairtone.tasks.registry import TASKS
from fairtone.training.methods import PITCH_BALANCING, joined
from fairtone.training.recipe import Recipe
from fairtone.training.settings import Settings


class FrontendSettings(Settings):
    """A front-end's name, and the options of `fairtone.frontends.create`."""

    name: str = "mel"
    matched: bool = False
    bands: int | None = None
    fmin_hz: float | None = None
    fmax_hz: float | None = None
    compression: Literal["log", "pcen"] | None = None
    bins_per_octave: float | None = None

    @field_validator("name")
    @classmethod
    def _check_name(cls, name: str) -> str:
        if name not in frontends.LABELS:
            advice = suggest(name.lower(), frontends.LABELS)
            raise ValueError(f"There is no front-end named '{name}'. {advice}")
        return name

    @property
    def options(self) -> dict[str, Any]:
        return self.model_dump(exclude={"name"}, exclude_defaults=True)


class RecognitionRecipe(Recipe):
    frontend: FrontendSettings = FrontendSettings()
    preset: Preset = "small"
    schedule: Literal["one_cycle", "constant"] = "one_cycle"
    adam_beta2: float = Field(0.98, ge=0, lt=1)
    frontend_learning_rate: float = Field(1e-3, ge=0)
    """For LEAF and SincNet, whose frequencies both move in radians a sample. 0 holds them."""
    dropout: float = Field(0.1, ge=0, lt=1)

    def scoring_task(self) -> Task:
        return TASKS[self.task]

    def check(self, corpora: Sequence[Corpus]) -> None:
        super().check(corpora)
        column = TASKS[self.task].label_columns[0]
        for entry, corpus in zip(self.corpora, corpora, strict=True):
            for split in (split for split in corpus.splits if split in entry.splits):
                if not any(corpus.split(split).rows.get(TASKS[self.task].label_columns[0], ())):
                    raise InputError(
                        f"{corpus.manifest}: no {split} clip has a '{column}', which the task "
                        f"'{self.task}' needs. Fill in that column, or choose another corpus."
                    )
        if self.method.name == PITCH_BALANCING:
            raise InputError(
                "Pitch balancing needs notes. To vary the pitch of speech, set method.name to "
                "'augmentation'."
            )
        rows = joined(part.rows for _, part in self.parts(corpora, "train"))
        self.method.check_rows(rows[rows[column] != ""])
        if self.frontend.options:
            frontends.create(self.frontend.name, **self.frontend.options)
        if self.init is not None:
            self._check_start(self.init)

    def _check_start(self, init: str) -> None:
        start = read_config(find_model(init, self.task))
        theirs = (start.preset, start.frontend, start.frontend_options)
        if theirs != (self.preset, self.frontend.name, self.frontend.options):
            options = {"name": start.frontend, **start.frontend_options}
            frontend = ", ".join(f"frontend.{key} = {value}" for key, value in options.items())
            raise InputError(
                f"'{init}' has preset = {start.preset}, {frontend}. "
                "Give the recipe the same, or start from another model."
            )


class TextRecipe(RecognitionRecipe):
    task: Literal["text"] = "text"
    frozen_layers: int = Field(0, ge=0)
    """For a model from the hub: how many lower transformer layers stay as they are."""

    @property
    def starts_from_hub(self) -> bool:
        return self.init is not None and names_checkpoint(self.init, self.task)

    def check(self, corpora: Sequence[Corpus]) -> None:
        super().check(corpora)
        if self.frozen_layers and self.init is None:
            raise InputError("'frozen_layers' needs a model from the hub. Name one in 'init'.")

    def _check_start(self, init: str) -> None:
        if self.starts_from_hub:
            checkpoint = Checkpoint(init)

            from fairtone.models.recognition.ctc import layer_count

            layers = layer_count(checkpoint)
        elif architecture := read_config(find_model(init, self.task)).architecture:
            layers = architecture["settings"]["num_hidden_layers"]
        else:
            layers = 0
            super()._check_start(init)
        if layers and self.frontend != FrontendSettings():
            raise InputError(
                f"'{init}' has a front-end of its own. Remove the setting 'frontend'."
            )
        if self.frozen_layers > layers:
            raise InputError(f"'{init}' has {layers} transformer layers. Lower 'frozen_layers'.")


class ClassesRecipe(RecognitionRecipe):
    task: Literal["classes"] = "classes"
    excerpt_s: float = Field(3, ge=0.1, le=60)
    """Training draws this much of a clip, and scoring averages over such excerpts."""
    within: str | None = None
    """A column such as ``collection``. A clip then gets one of its collection's classes."""
    class_case: Literal["keep", "ignore"] | None = None
    """Whether classes that differ only in case, as Cm7 and CM7 do, are kept apart."""

    def scoring_task(self) -> Task:
        return ClassesTask(self.class_case)

    def check(self, corpora: Sequence[Corpus]) -> None:
        super().check(corpora)
        for corpus in corpora:
            self.scoring_task().check_references(corpus.rows.get("label", ()))
        if self.within is not None:
            for corpus in corpora:
                corpus.column(self.within)
