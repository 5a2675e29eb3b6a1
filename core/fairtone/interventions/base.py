"""What every intervention offers."""

from abc import ABC, abstractmethod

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
