"""The front-ends under comparison, and the spacing of their filters against the ear's."""

import math
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from functools import cached_property, lru_cache

import numpy as np
import pandas as pd

from fairtone import frontends
from fairtone.errors import InputError
from fairtone.frontends import analysis
from fairtone.frontends.base import Frontend
from fairtone.frontends.compression import Pcen

PAPER = "Cross-Cultural Bias in Mel-Scale Representations"

_SHAPE_POINTS = 700
_SHAPE_LOWEST_HZ = 20.0


@dataclass(frozen=True)
class Band:
    """A range of frequencies. The default is where tones and low voices have their pitch."""

    low_hz: float = 80
    high_hz: float = 500

    @property
    def middle_hz(self) -> float:
        """The middle in pitch: as many octaves from one end as from the other."""
        return float(np.sqrt(self.low_hz * self.high_hz))

    def holds(self, frequency_hz: np.ndarray) -> np.ndarray:
        return (frequency_hz >= self.low_hz) & (frequency_hz <= self.high_hz)


@dataclass(frozen=True)
class BankOptions:
    """Options of `frontends.create` that every bank gets. ``None`` leaves the choice to each."""

    matched: bool = False
    bands: int | None = None
    fmin_hz: float | None = None
    fmax_hz: float | None = None


@dataclass(frozen=True)
class Bank:
    """A front-end as it starts, untrained. Its name and options identify it."""

    name: str
    options: BankOptions
    frontend: Frontend = field(compare=False, repr=False)

    @property
    def label(self) -> str:
        return frontends.LABELS[self.name]

    @property
    def uses_pcen(self) -> bool:
        return isinstance(self.frontend.compression, Pcen)

    @cached_property
    def center_hz(self) -> np.ndarray:
        return self.frontend.center_hz

    @cached_property
    def filters(self) -> pd.DataFrame:
        """``center_hz`` and ``bandwidth_hz``, one row a filter."""
        return analysis.filter_table(self.frontend)

    @cached_property
    def shapes(self) -> tuple[np.ndarray, np.ndarray]:
        """Frequencies in Hz, and power responses with peak 1, (bands, frequencies)."""
        grid_hz = np.geomspace(
            _SHAPE_LOWEST_HZ, self.frontend.grid.sample_rate_hz / 2, _SHAPE_POINTS
        )
        # The centres are among the points, so that no narrow filter loses its peak.
        grid_hz = np.union1d(grid_hz, self.center_hz)
        power = self.frontend.power_response(grid_hz)
        return grid_hz, (power / power.max(axis=1, keepdims=True)).astype(np.float32)

    def allocation(self, band: Band) -> analysis.Allocation:
        return analysis.allocation(self.frontend, band.low_hz, band.high_hz)


@dataclass(frozen=True)
class Resolution:
    """``deficit`` counts just-noticeable differences. Beyond the outer centres both are None."""

    frequency_hz: float
    spacing_hz: float | None
    deficit: float | None

    @property
    def jnd_hz(self) -> float:
        return analysis.JND_SHARE * self.frequency_hz


# As printed in the paper's Table 1. They are shown beside ours, and nothing is derived from them.
PUBLISHED_MEL = (
    Resolution(80, 51.6, 65),
    Resolution(100, 51.6, 52),
    Resolution(200, 58.6, 29),
    Resolution(250, 62.4, 25),
    Resolution(300, 66.4, 22),
    Resolution(400, 70.7, 18),
    Resolution(500, 80.2, 16),
)


def build_banks(names: Iterable[str], options: BankOptions) -> tuple[list[Bank], list[str]]:
    """Return the banks that these options allow, and one message for each cause of failure."""
    banks = []
    failed: dict[str, list[str]] = {}
    for name in names:
        try:
            banks.append(build_bank(name, options))
        except InputError as error:
            failed.setdefault(str(error), []).append(frontends.LABELS.get(name, name))
    return banks, [f"{', '.join(labels)} left out: {cause}" for cause, labels in failed.items()]


@lru_cache(maxsize=4 * len(frontends.LABELS))
def build_bank(name: str, options: BankOptions) -> Bank:
    return Bank(name, options, frontends.create(name, **asdict(options)))


def resolution_at(bank: Bank, frequency_hz: float) -> Resolution:
    spacing_hz = float(analysis.spacing_hz(bank.frontend, frequency_hz))
    if math.isnan(spacing_hz):
        return Resolution(frequency_hz, None, None)
    deficit = float(analysis.resolution_deficit(bank.frontend, frequency_hz))
    return Resolution(frequency_hz, spacing_hz, deficit)


def resolutions(bank: Bank) -> list[Resolution]:
    """Recompute the paper's table for any bank."""
    return [resolution_at(bank, row.frequency_hz) for row in PUBLISHED_MEL]


def paper_bank() -> Bank:
    """Return the bank that the paper's table describes."""
    return build_bank("mel", BankOptions(bands=40, fmin_hz=0, fmax_hz=8000))
