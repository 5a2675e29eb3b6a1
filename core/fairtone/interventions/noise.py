"""The noise floor: measuring it, and adding white noise."""

import zlib
from dataclasses import dataclass
from typing import Self

import numpy as np

from fairtone.interventions.base import PropertyChange, setting
from fairtone.interventions.measuring import FREQUENCY_HZ, Analysis, Measurements, Property
from fairtone.io.audio import Audio

# A telephone passes this band, so a narrow recording does not seem a clean one.
_NOISE_BAND = (FREQUENCY_HZ >= 300) & (FREQUENCY_HZ <= 3400)
_QUIET_SHARE = 0.1
_HIGHEST_SNR_DB = 90.0


def _snr_db(analysis: Analysis) -> float:
    """Estimate the ratio of the signal to white noise that is as dense as its noise floor.

    The floor is read in the quietest frames, from the lower quartile of their bins, which lies
    between the harmonics of a note that never pauses.
    """
    band = analysis.spectrogram[:, _NOISE_BAND]
    loudness = band.sum(axis=1)
    quiet = band[loudness <= np.quantile(loudness, _QUIET_SHARE)]
    # The power of noise in one bin is exponentially distributed, which relates quantile and mean.
    floor = np.quantile(quiet, 0.25) / -np.log1p(-0.25)
    return min(float(10 * np.log10(analysis.sounding_power / floor)), _HIGHEST_SNR_DB)


SNR = Property(
    "snr_db", "Signal-to-noise ratio", "dB", _snr_db, negligible=1, text="{:z.0f} dB".format
)


@dataclass(frozen=True)
class Noise(PropertyChange):
    """Adds white noise ``snr_db`` below the level of the recording without its pauses."""

    snr_db: float = setting(np.inf, (-20, np.inf), "noise added at an SNR of {:.0f} dB")

    name = "noise"
    moves = (SNR,)

    @classmethod
    def between(cls, source: Measurements, target: Measurements) -> Self:
        # The noise that is there already counts towards the target, and cannot be removed.
        missing = 10 ** (-target[SNR.name] / 10) - 10 ** (-source[SNR.name] / 10)
        return cls() if missing <= 0 else cls.nearest(-10 * np.log10(missing))

    def __call__(self, audio: Audio) -> Audio:
        # Each recording gets noise of its own, and always the same.
        rng = np.random.default_rng(zlib.crc32(audio.samples.tobytes()))
        noise = rng.standard_normal(len(audio.samples), dtype=np.float32)
        noise *= np.sqrt(Analysis(audio).sounding_power * 10 ** (-self.snr_db / 10))
        return Audio(audio.samples + noise, audio.sample_rate_hz)
