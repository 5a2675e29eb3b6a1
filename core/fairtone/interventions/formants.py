"""Changing the formants, as a shorter or longer vocal tract would, while the pitch stays."""

from dataclasses import dataclass
from typing import Self

from fairtone.interventions.analysis.measurements import Measurements
from fairtone.interventions.base import Intervention, PropertyChange
from fairtone.interventions.psola import change_voice
from fairtone.interventions.voice import FORMANT_RATIO_RANGE, Voice, formant_ratio_between
from fairtone.io.audio import Audio


@dataclass(frozen=True)
class Formants(PropertyChange):
    """Multiplies every formant's frequency by ``formant_ratio``.

    The whole spectral envelope moves, so a ratio under 1 also narrows the bandwidth by as much.
    """

    formant_ratio: float = 1.0

    properties = ("tract_length_cm",)

    def __post_init__(self) -> None:
        self._check_range("formant_ratio", *FORMANT_RATIO_RANGE)

    @classmethod
    def between(cls, source: Measurements, target: Measurements) -> Self:
        return cls(formant_ratio_between(source, target))

    def __call__(self, audio: Audio) -> Audio:
        return change_voice(audio, formant_ratio=self.formant_ratio)

    @property
    def control(self) -> Intervention:
        return Voice()
