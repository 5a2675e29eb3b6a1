"""What the scoring loop needs from a model, and which of a model's heads serves which group."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from fairtone.io.audio import Audio, resampled
from fairtone.models.folders import TrainingRecord
from fairtone.tasks.melody import PITCH, Melody

if TYPE_CHECKING:  # Transcribing a recording does not load pandas.
    import pandas as pd

    from fairtone.corpus.manifest import Clip

# The group number of a clip whose group is unknown.
NO_GROUP = -1


class Model(ABC):
    """A map from audio to an estimate. What is not known about a model is None."""

    name: str
    task: str | None = None
    batch_size: int = 1
    input_columns: tuple[str, ...] = ()
    """The manifest's columns that it is told, such as ``language``. A batch agrees in them."""
    range_midi: tuple[float, float] | None = None
    training_record: TrainingRecord | None = None
    reads_audio: bool = True
    is_function: bool = False
    """Whether it runs a user's code, whose errors are then reported as bad input."""
    source: Path | str | None = None
    """The folder of one of Fairtone's networks, or the name or folder of one from the hub."""
    takes_lora: bool = False
    """Whether a low-rank adapter can be trained inside it."""

    @abstractmethod
    def predict(self, batch: Sequence[Audio], attributes: Mapping[str, str]) -> Sequence[object]:
        """Return an output for each 16 kHz recording, in a form that the task can read."""

    def prepare(self, audio: Audio) -> Audio:
        """Do ahead of `predict` whatever any thread may do for one recording."""
        return audio

    def __call__(self, audio: Audio) -> object:
        """Return the estimate for one recording, in the form that a user's function gives it."""
        output = self.predict([resampled(audio)], {})[0]
        if not isinstance(output, Melody):
            return output
        if output.track and (output.notes is None or self.task == PITCH):
            return output.track.time_s, output.track.f0_hz
        return output.notes

    def with_language(self, language: str | None) -> Model:
        """Return the model as it is for speech in this language. Most take no notice."""
        return self

    def write(self, folder: Path) -> None:
        """Fill a folder that `load_model` opens. Only what a repair makes can do so."""
        raise NotImplementedError

    def fingerprint(self) -> str | None:
        """Return a text that changes whenever the outputs may, or None if that cannot be known."""
        return None

    def identity(self) -> str:
        """Return what tells it from other models, even where it has no fingerprint."""
        return self.fingerprint() or self.name

    def stored_output(self, clip: Clip) -> object | None:
        """For a model that does not read audio, return its output for a clip, if it has one."""
        return None

    def remarks(self, rows: pd.DataFrame) -> list[str]:
        """Return warnings about how it treated the clips of these rows."""
        return []


@dataclass(frozen=True)
class Heads:
    """One head for each of ``groups``, for domain-independent training.

    A clip's group is its cells in the columns ``by``, joined by `group_name`. With no columns the
    model is not calibrated: it always averages its heads.
    """

    groups: tuple[str, ...] = ()
    by: tuple[str, ...] = ()

    @staticmethod
    def group_name(cells: Sequence[str]) -> str:
        return ", ".join(cells)

    def number(self, attributes: Mapping[str, str]) -> int:
        name = self.group_name([attributes.get(column, "") for column in self.by]).casefold()
        names = [group.casefold() for group in self.groups]
        return names.index(name) if self.by and name in names else NO_GROUP
