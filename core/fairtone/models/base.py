"""What the scoring loop needs from a model."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence

import pandas as pd

from fairtone.corpus.manifest import Clip
from fairtone.io.audio import Audio, resampled
from fairtone.models.training_record import TrainingRecord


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

    @abstractmethod
    def predict(self, batch: Sequence[Audio], attributes: Mapping[str, str]) -> Sequence[object]:
        """Return an output for each 16 kHz recording, in a form that the task can read."""

    def __call__(self, audio: Audio) -> object:
        return self.predict([resampled(audio)], {})[0]

    def fingerprint(self) -> str | None:
        """Return a text that changes whenever the outputs may, or None if that cannot be known."""
        return None

    def stored_output(self, clip: Clip) -> object | None:
        """For a model that does not read audio, return its output for a clip, if it has one."""
        return None

    def remarks(self, rows: pd.DataFrame) -> list[str]:
        """Return warnings about how it will treat these rows of a manifest."""
        return []
