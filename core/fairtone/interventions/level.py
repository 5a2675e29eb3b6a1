"""The level: measuring it without the pauses, and changing it."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from fairtone.interventions.base import PropertyChange, setting
from fairtone.interventions.measuring import Analysis, Measurements, Property
from fairtone.io.audio import Audio


def _level_db(analysis: Analysis) -> float:
    return float(10 * np.log10(analysis.sounding_power))


LEVEL = Property(
    "level_db", "Level", "dBFS", _level_db, negligible=0.5, text="{:z.0f} dBFS".format
)


@dataclass(frozen=True)
class Level(PropertyChange):
    """Amplifies by ``gain_db``. Samples may pass full scale: clipping would be a second change."""

    gain_db: float = setting(0.0, (-100, 100), "level {:+.0f} dB")

    name = "level"
    moves = (LEVEL,)

    @classmethod
    def between(cls, source: Measurements, target: Measurements) -> Self:
        return cls.nearest(target[LEVEL.name] - source[LEVEL.name])

    def __call__(self, audio: Audio) -> Audio:
        return Audio(audio.samples * np.float32(10 ** (self.gain_db / 20)), audio.sample_rate_hz)
