"""What the recipes of a speech recogniser and of a classifier share."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field

from fairtone import frontends
from fairtone.corpus.manifest import Corpus
from fairtone.errors import InputError
from fairtone.mitigation.catalogue import PITCH_BALANCING
from fairtone.models.folders import find_model
from fairtone.models.recognition.config import Preset, read_config
from fairtone.tasks.base import Task
from fairtone.tasks.registry import TASKS
from fairtone.training.methods import joined
from fairtone.training.recipes import Recipe
from fairtone.training.settings import Settings


class FrontendSettings(Settings):
    """A front-end's name, and the options of `fairtone.frontends.create`."""

    name: Annotated[str, AfterValidator(frontends.check_name)] = "mel"
    matched: bool = False
    bands: int | None = None
    fmin_hz: float | None = None
    fmax_hz: float | None = None
    compression: Literal["log", "pcen"] | None = None
    bins_per_octave: float | None = None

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
    keeps_symbols: bool = True
    """Whether the characters or classes of ``init`` that the corpora lack stay in the model."""

    def scoring_task(self) -> Task:
        return TASKS[self.task]

    def check(self, corpora: Sequence[Corpus]) -> None:
        super().check(corpora)
        column = TASKS[self.task].label_columns[0]
        for entry, corpus in zip(self.corpora, corpora, strict=True):
            for split in (split for split in corpus.splits if split in entry.splits):
                if not any(corpus.split(split).rows.get(column, ())):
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
        stored = (start.preset, start.frontend, start.frontend_options)
        if stored != (self.preset, self.frontend.name, self.frontend.options):
            options = {"name": start.frontend, **start.frontend_options}
            frontend = ", ".join(f"frontend.{key} = {value}" for key, value in options.items())
            raise InputError(
                f"'{init}' has preset = {start.preset}, {frontend}. "
                "Give the recipe the same, or start from another model."
            )
