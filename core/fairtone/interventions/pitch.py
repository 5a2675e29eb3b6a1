"""Changing the pitch, while formants and timing stay."""

from dataclasses import dataclass
from typing import Self

from fairtone.interventions.analysis.measurements import Measurements
from fairtone.interventions.base import Intervention, PropertyChange
from fairtone.interventions.psola import change_voice
from fairtone.interventions.voice import SEMITONES_RANGE, Voice, semitones_between, transposed
from fairtone.io.audio import Audio
from fairtone.tasks.melody import Label


@dataclass(frozen=True)
class Pitch(PropertyChange):
    """Moves the pitch up by ``semitones``, and a melody's reference with it."""

    semitones: float = 0.0

    properties = ("pitch_midi",)

    def __post_init__(self) -> None:
        self._check_range("semitones", *SEMITONES_RANGE)

    @classmethod
    def between(cls, source: Measurements, target: Measurements) -> Self:
        return cls(semitones_between(source, target))

    def __call__(self, audio: Audio) -> Audio:
        return change_voice(audio, semitones=self.semitones)

    def move_reference(self, reference: Label) -> Label:
        return transposed(reference, self.semitones)

    def restore_estimate(self, estimate: Label) -> Label:
        return transposed(estimate, -self.semitones)

    @property
    def control(self) -> Intervention:
        return Voice()
