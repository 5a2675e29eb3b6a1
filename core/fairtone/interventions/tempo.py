"""Changing the tempo, while pitch and formants stay."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from fairtone.interventions.analysis.measurements import Measurements
from fairtone.interventions.base import Intervention, PropertyChange
from fairtone.interventions.psola import change_voice
from fairtone.interventions.voice import Voice
from fairtone.io.audio import Audio
from fairtone.tasks.melody import Label, Melody

_SPEED_RANGE = (0.25, 4.0)


@dataclass(frozen=True)
class Tempo(PropertyChange):
    """Plays ``speed`` times as fast, and divides the times of a melody's reference by that."""

    speed: float = 1.0

    properties = ("syllables_per_s",)

    def __post_init__(self) -> None:
        self._check_range("speed", *_SPEED_RANGE)

    @classmethod
    def between(cls, source: Measurements, target: Measurements) -> Self:
        return cls(float(np.clip(target.syllables_per_s / source.syllables_per_s, *_SPEED_RANGE)))

    def __call__(self, audio: Audio) -> Audio:
        return change_voice(audio, speed=self.speed)

    def move_reference(self, reference: Label) -> Label:
        return reference.stretched(1 / self.speed) if isinstance(reference, Melody) else reference

    def restore_estimate(self, estimate: Label) -> Label:
        return estimate.stretched(self.speed) if isinstance(estimate, Melody) else estimate

    @property
    def control(self) -> Intervention:
        return Voice()
