"""The paper's Figure 2: where LEAF and SincNet have their filters, before training and after."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fairtone.studies.frontends.banks import Band
from fairtone.studies.recognition.catalogue import Benchmark
from fairtone.tasks.base import TEXT

LEARNED = ("leaf", "sincnet")
LOW_HZ, HIGH_HZ = Band.low_hz, Band.high_hz
TONAL, NON_TONAL, NO_SPEECH = "tonal speech", "non-tonal speech", "music or scenes"
# A filter may be learned all the way down to 0 Hz, which has no pitch.
_FLOOR_HZ = 1.0


@dataclass(frozen=True, eq=False)
class LearnedFilters:
    """The centres of one front-end's filters in one study, each of shape (seeds, filters)."""

    frontend: str
    benchmark: Benchmark
    start_hz: np.ndarray
    end_hz: np.ndarray

    @property
    def training(self) -> str:
        if self.benchmark.task != TEXT:
            return NO_SPEECH
        return TONAL if self.benchmark.is_tonal else NON_TONAL

    @property
    def share_before(self) -> float:
        return float(_shares(self.start_hz).mean())

    @property
    def shares_after(self) -> np.ndarray:
        """The share of filters in 80–500 Hz, for each seed."""
        return _shares(self.end_hz)

    @property
    def moved_semitones(self) -> np.ndarray:
        return 12 * np.log2(self.end_hz.clip(_FLOOR_HZ) / self.start_hz.clip(_FLOOR_HZ))


def learned_filters(benchmarks: Sequence[Benchmark], frontend: str) -> list[LearnedFilters]:
    found = []
    for benchmark in benchmarks:
        centers = benchmark.centers
        if len(own := centers[centers["frontend"] == frontend]):
            start_hz, end_hz = (
                own.pivot_table(column, "seed", "filter").to_numpy()
                for column in ("start_hz", "end_hz")
            )
            found.append(LearnedFilters(frontend, benchmark, start_hz, end_hz))
    return found


def _shares(center_hz: np.ndarray) -> np.ndarray:
    return Band().holds(center_hz).mean(axis=1)
