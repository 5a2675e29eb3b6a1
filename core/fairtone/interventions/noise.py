"""Adding white noise."""

import zlib
from dataclasses import dataclass
from typing import Self

import numpy as np

from fairtone.interventions.analysis.channel import sounding_power
from fairtone.interventions.analysis.measurements import Measurements
from fairtone.interventions.base import PropertyChange
from fairtone.io.audio import Audio

_LOWEST_SNR_DB = -20.0


@dataclass(frozen=True)
class Noise(PropertyChange):
    """Adds white noise ``snr_db`` below the level of the recording without its pauses."""

    snr_db: float = np.inf

    properties = ("snr_db",)
    only_degrades = True

    def __post_init__(self) -> None:
        self._check_range("snr_db", _LOWEST_SNR_DB, np.inf)

    @classmethod
    def between(cls, source: Measurements, target: Measurements) -> Self:
        # The noise that is there already counts towards the target.
        missing = 10 ** (-target.snr_db / 10) - 10 ** (-source.snr_db / 10)
        return cls() if missing <= 0 else cls(max(float(-10 * np.log10(missing)), _LOWEST_SNR_DB))

    def __call__(self, audio: Audio) -> Audio:
        # Each recording gets noise of its own, and always the same.
        rng = np.random.default_rng(zlib.crc32(audio.samples.tobytes()))
        noise = rng.standard_normal(len(audio.samples), dtype=np.float32)
        noise *= np.sqrt(sounding_power(audio.samples) * 10 ** (-self.snr_db / 10))
        return Audio(audio.samples + noise, audio.sample_rate_hz)
