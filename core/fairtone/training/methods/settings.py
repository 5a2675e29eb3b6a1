"""The ``[method]`` table of a recipe."""

from typing import Literal, Self

import pandas as pd
from pydantic import Field, field_validator, model_validator

from fairtone.errors import suggest
from fairtone.training.methods import METHODS, UNMITIGATED
from fairtone.training.methods.attributes import fit_attributes, fit_groups
from fairtone.training.settings import Settings

OptimizerName = Literal["adamw", "adam", "adadelta"]


class MethodSettings(Settings):
    """A method and its settings. Unused settings become None, so a sweep skips duplicate runs."""

    name: str = UNMITIGATED
    by: tuple[str, ...] = ()
    """The attributes, as the audit names them. With ERM, a transcriber is only probed for them."""
    strength: float | None = Field(None, ge=0)
    """λ: the weight of the adversary's loss, the step size of group DRO, or how far the
    augmentation reaches, where 1 is as far as the groups differ."""
    adversary_rate: float | None = Field(None, gt=0)
    adversary_optimizer: OptimizerName | None = None
    adversary_units: int | None = Field(None, gt=0)
    adversary_whitens: bool | None = None
    """Whether the adversary whitens the features, so that it finds faint cues too."""
    skips_unlabelled_clips: bool | None = None
    """Whether a transcriber's adversary skips the clips with no labels, as other methods do."""
    properties: tuple[Literal["formants", "pitch", "level", "noise"], ...] | None = Field(
        None, min_length=1
    )
    """What the augmentation varies."""

    @field_validator("name")
    @classmethod
    def _check_name(cls, name: str) -> str:
        if name not in METHODS:
            raise ValueError(f"There is no method '{name}'. {suggest(name, METHODS)}")
        return name

    @model_validator(mode="after")
    def _resolve(self) -> Self:
        if self.name != UNMITIGATED and not self.by:
            raise ValueError(f"'{self.name}' needs an attribute, as in by = [\"gender\"].")
        defaults = METHODS[self.name].defaults
        for key in type(self).model_fields.keys() - {"name", "by"}:
            # False also becomes None, so that such a run is grouped with runs that do not set the
            # key.
            value = getattr(self, key)
            if key not in defaults or value is None or value is False:
                object.__setattr__(self, key, defaults.get(key))
        return self

    @property
    def needs_groups(self) -> bool:
        """An adversary can also predict a number, and ERM needs no attribute."""
        return self.name != UNMITIGATED and not METHODS[self.name].has_adversary

    def check_rows(self, rows: pd.DataFrame) -> None:
        """Raise InputError if these train clips lack the attributes that the method needs."""
        (fit_groups if self.needs_groups else fit_attributes)(rows, self.by)
