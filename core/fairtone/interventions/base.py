"""What every intervention offers."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import reduce
from typing import ClassVar, Self

from fairtone.errors import InputError
from fairtone.interventions.analysis.measurements import Measurements
from fairtone.io.audio import Audio
from fairtone.tasks.melody import Label


class Intervention(ABC):
    """A change to audio. Subclasses are frozen dataclasses, so their `repr` identifies them."""

    @abstractmethod
    def __call__(self, audio: Audio) -> Audio:
        """Return the changed 16 kHz audio. The same input always gives the same output."""

    def move_reference(self, reference: Label) -> Label:
        """Return the reference of the changed audio."""
        return reference

    def restore_estimate(self, estimate: Label) -> Label:
        """Turn what a model made of the changed audio into an estimate for the original."""
        return estimate


@dataclass(frozen=True)
class Unchanged(Intervention):
    """Leaves the audio as it is."""

    def __call__(self, audio: Audio) -> Audio:
        return audio


@dataclass(frozen=True)
class Chain(Intervention):
    """Several changes, one after another."""

    changes: tuple[Intervention, ...]

    def __call__(self, audio: Audio) -> Audio:
        return reduce(lambda result, change: change(result), self.changes, audio)

    def move_reference(self, reference: Label) -> Label:
        return reduce(lambda label, change: change.move_reference(label), self.changes, reference)

    def restore_estimate(self, estimate: Label) -> Label:
        changes = reversed(self.changes)
        return reduce(lambda label, change: change.restore_estimate(label), changes, estimate)


class PropertyChange(Intervention):
    """An intervention on what `measure` measures. With its default settings it changes nothing."""

    properties: ClassVar[tuple[str, ...]]
    """The fields of `Measurements` that it moves."""

    only_degrades: ClassVar[bool] = False
    """Whether it can only lower its property: lost frequencies cannot be put back."""

    @classmethod
    @abstractmethod
    def between(cls, source: Measurements, target: Measurements) -> Self:
        """Return the change that takes audio which measures ``source`` to ``target``."""

    @property
    def control(self) -> Intervention:
        """The same processing with no change. By default that returns the very same samples."""
        return Unchanged()

    def _check_range(self, setting: str, lowest: float, highest: float) -> None:
        value = getattr(self, setting)
        if not lowest <= value <= highest:
            raise InputError(
                f"The intervention '{type(self).__name__.lower()}' cannot use {setting} = "
                f"{value:g}. Give a number from {lowest:g} to {highest:g}."
            )
