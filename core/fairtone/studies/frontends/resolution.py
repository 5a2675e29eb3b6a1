"""Filter spacing against the ear's, at the frequencies of the mel-bias paper's Table 1."""

import math
from dataclasses import dataclass

from fairtone.frontends import analysis
from fairtone.studies.frontends.banks import Bank, BankOptions, build_bank

PAPER = "Cross-Cultural Bias in Mel-Scale Representations"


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
