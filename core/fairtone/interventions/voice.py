"""Changing pitch and formants together, as if another person had the same timing and words."""

from dataclasses import dataclass
from typing import Self

from fairtone.interventions.formants import Formants
from fairtone.interventions.measuring import Measurements
from fairtone.interventions.pitch import Pitch


@dataclass(frozen=True)
class Voice(Formants, Pitch):
    """It has the settings of both: ``semitones``, and then ``formant_ratio``."""

    name = "voice"
    moves = (*Pitch.moves, *Formants.moves)  # type: ignore[assignment]
    combines = (Pitch.name, Formants.name)

    @classmethod
    def between(cls, source: Measurements, target: Measurements) -> Self:
        semitones = Pitch.between(source, target).semitones
        return cls(semitones, Formants.between(source, target).formant_ratio)
