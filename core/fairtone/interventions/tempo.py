"""The tempo: counting syllables, and changing it while pitch and formants stay."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import signal

from fairtone.interventions.base import PropertyChange, setting
from fairtone.interventions.measuring import Analysis, Measurements, Property
from fairtone.interventions.psola import Resynthesis
from fairtone.pitch_tracking import GRID

_DIP_BETWEEN_SYLLABLES_DB = 5
_WEAKEST_SYLLABLE_DB = 6


def _syllables_per_s(analysis: Analysis) -> float:
    """Count the peaks of loudness that dips set apart, after de Jong and Wempe (2009)."""
    is_counted = analysis.is_voiced if analysis.is_voiced.any() else analysis.is_sounding
    level_db = 10 * np.log10(analysis.power)
    floor_db = level_db[is_counted].min() - _DIP_BETWEEN_SYLLABLES_DB
    peaks, _ = signal.find_peaks(
        np.pad(np.where(is_counted, level_db, floor_db), 1, constant_values=floor_db),
        height=np.median(level_db[is_counted]) - _WEAKEST_SYLLABLE_DB,
        prominence=_DIP_BETWEEN_SYLLABLES_DB,
    )
    return float(max(len(peaks), 1) / (is_counted.sum() * GRID.hop_s))


TEMPO = Property(
    "syllables_per_s",
    "Tempo",
    "syllables/s",
    _syllables_per_s,
    negligible=0.05,
    text="{:.1f} syllables/s".format,
)


@dataclass(frozen=True)
class Tempo(Resynthesis, PropertyChange):
    """Plays ``speed`` times as fast, and divides the times of a melody's reference by that."""

    speed: float = setting(1.0, (0.25, 4), "tempo × {:.2f}")

    name = "tempo"
    moves = (TEMPO,)

    @classmethod
    def between(cls, source: Measurements, target: Measurements) -> Self:
        return cls.nearest(target[TEMPO.name] / source[TEMPO.name])
