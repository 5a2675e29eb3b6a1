"""Changing pitch and formants together, as if another person had the same timing and words."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from fairtone.interventions.analysis.measurements import Measurements
from fairtone.interventions.base import Intervention, PropertyChange
from fairtone.interventions.psola import change_voice
from fairtone.io.audio import Audio
from fairtone.tasks.melody import Label, Melody

SEMITONES_RANGE = (-24.0, 24.0)
FORMANT_RATIO_RANGE = (0.5, 2.0)


@dataclass(frozen=True)
class Voice(PropertyChange):
    """Moves the pitch up by ``semitones``, and multiplies the formants by ``formant_ratio``."""

    semitones: float = 0.0
    formant_ratio: float = 1.0

    properties = ("pitch_midi", "tract_length_cm")

    def __post_init__(self) -> None:
        self._check_range("semitones", *SEMITONES_RANGE)
        self._check_range("formant_ratio", *FORMANT_RATIO_RANGE)

    @classmethod
    def between(cls, source: Measurements, target: Measurements) -> Self:
        return cls(semitones_between(source, target), formant_ratio_between(source, target))

    def __call__(self, audio: Audio) -> Audio:
        return change_voice(audio, semitones=self.semitones, formant_ratio=self.formant_ratio)

    def move_reference(self, reference: Label) -> Label:
        return transposed(reference, self.semitones)

    def restore_estimate(self, estimate: Label) -> Label:
        return transposed(estimate, -self.semitones)

    @property
    def control(self) -> Intervention:
        return Voice()


def transposed(label: Label, semitones: float) -> Label:
    return label.transposed(semitones) if isinstance(label, Melody) else label


def semitones_between(source: Measurements, target: Measurements) -> float:
    return float(np.clip(target.pitch_midi - source.pitch_midi, *SEMITONES_RANGE))


def formant_ratio_between(source: Measurements, target: Measurements) -> float:
    return float(np.clip(source.tract_length_cm / target.tract_length_cm, *FORMANT_RATIO_RANGE))
