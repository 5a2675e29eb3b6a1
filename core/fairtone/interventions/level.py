"""Changing the level."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from fairtone.interventions.analysis.measurements import Measurements
from fairtone.interventions.base import PropertyChange
from fairtone.io.audio import Audio

_GAIN_RANGE_DB = (-100.0, 100.0)


@dataclass(frozen=True)
class Level(PropertyChange):
    """Amplifies by ``gain_db``. Samples may pass full scale: clipping would be a second change."""

    gain_db: float = 0.0

    properties = ("level_db",)

    def __post_init__(self) -> None:
        self._check_range("gain_db", *_GAIN_RANGE_DB)

    @classmethod
    def between(cls, source: Measurements, target: Measurements) -> Self:
        return cls(float(np.clip(target.level_db - source.level_db, *_GAIN_RANGE_DB)))

    def __call__(self, audio: Audio) -> Audio:
        return Audio(audio.samples * np.float32(10 ** (self.gain_db / 20)), audio.sample_rate_hz)
