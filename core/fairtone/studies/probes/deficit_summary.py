"""The deficits of several banks for several groups, as numbers, a table and words."""

from dataclasses import asdict, dataclass
from typing import Any

import pandas as pd

from fairtone.corpus.statistics import PitchHistogram
from fairtone.errors import InputError
from fairtone.frontends import LABELS
from fairtone.frontends.analysis import JND_SHARE
from fairtone.frontends.base import Frontend
from fairtone.studies.frontends.banks import Band
from fairtone.studies.probes.deficit import (
    Deficit,
    Density,
    deficit,
    even_density,
    group_densities,
)
from fairtone.wording import listed

EVEN = "even density"
_ALL_PITCH = 0.995


@dataclass(frozen=True, eq=False)
class Deficits:
    band: Band
    threshold: float
    densities: dict[str, Density]
    found: dict[str, dict[str, Deficit]]
    """By front-end, and then by group."""
    histogram: PitchHistogram | None

    @property
    def headline(self) -> str:
        name = next(iter(self.found))
        of = {group: found.corollary for group, found in self.found[name].items()}
        low, high = min(of, key=of.__getitem__), max(of, key=of.__getitem__)
        first = f"In {self._band}, {LABELS[name]}'s deficit is {of[high]:.1f} for {high}"
        first += "." if low == high else f" and {of[low]:.1f} for {low}."
        least = min(self.found, key=lambda bank: self.found[bank][high].corollary)
        if least != name:
            first += f" {LABELS[least]} has the least, {self.found[least][high].corollary:.1f}"
            first += "." if low == high else f" for {high}."
        return f"{first} {self._theorem_finding}"

    @property
    def table(self) -> pd.DataFrame:
        rows = [
            {
                "Front-end": LABELS[name],
                "Pitch of": group,
                "Corollary 1 (steps)": found.corollary,
                "Theorem 1 (% of pitch)": 100 * found.theorem,
                f"Pitch in {self._band} (%)": 100 * self.densities[group].share,
            }
            for name, groups in self.found.items()
            for group, found in groups.items()
        ]
        return pd.DataFrame(rows).round(1)

    @property
    def caveats(self) -> list[str]:
        notes = [
            f"A step is {100 * self.threshold:g}% of the frequency. Corollary 1 counts the steps "
            "between neighbouring filter centres, less one. Theorem 1 is the share of pitch at "
            "which there is more than one. At a step of 1% it is the same for nearly every bank.",
            "The paper gives no value for either bound's constant, so neither is an error rate. "
            "Filters overlap, and a model can read a pitch between two centres.",
        ]
        if histogram := self.histogram:
            marks = f" The pitch is {' and '.join(histogram.marks)}." if histogram.marks else ""
            notes.append(f"Each group's density is scaled to its pitch in {self._band}.{marks}")
            if outside := [group for group in histogram.amounts if group not in self.densities]:
                notes.append(f"No pitch lies in {self._band} for {listed(outside)}.")
        return notes

    def extremes(self, count: int) -> dict[str, dict[str, float]]:
        """Return Corollary 1's deficits, for ``count`` of the best and worst served groups."""
        first = next(iter(self.found.values()))
        ranked = sorted(first, key=lambda group: first[group].corollary)
        middle = set(ranked[count // 2 : count // 2 + max(len(ranked) - count, 0)])
        return {
            name: {
                group: found.corollary for group, found in groups.items() if group not in middle
            }
            for name, groups in self.found.items()
        }

    def to_dict(self) -> dict[str, Any]:
        return {
            "deficits": {
                name: {group: asdict(found) for group, found in groups.items()}
                for name, groups in self.found.items()
            },
            "share_in_band": {group: found.share for group, found in self.densities.items()},
            "band_hz": [self.band.low_hz, self.band.high_hz],
            "threshold": self.threshold,
            "pitch_marks": self.histogram.marks if self.histogram else [],
        }

    @property
    def _band(self) -> str:
        return f"{self.band.low_hz:g}–{self.band.high_hz:g} Hz"

    @property
    def _theorem_finding(self) -> str:
        shares = [found.theorem for groups in self.found.values() for found in groups.values()]
        step = f"At a step of {100 * self.threshold:g}%, Theorem 1's bound"
        if min(shares) >= _ALL_PITCH:
            return f"{step} covers all pitch in every bank here, so it cannot rank them."
        if max(shares) - min(shares) < 1 - _ALL_PITCH:
            return f"{step} covers {max(shares):.0%} of the pitch."
        return f"{step} covers from {min(shares):.0%} to {max(shares):.0%} of the pitch."


def measure_deficits(
    banks: dict[str, Frontend],
    band: Band,
    histogram: PitchHistogram | None = None,
    threshold: float = JND_SHARE,
) -> Deficits:
    """Weight by each group's pitch, or evenly in Hz if there is no ``histogram``."""
    densities = group_densities(histogram, band) if histogram else {EVEN: even_density(band)}
    if not densities:
        raise InputError(
            f"No pitch was found in {band.low_hz:g}–{band.high_hz:g} Hz. Widen that range, and "
            "check that the recordings hold voices."
        )
    found = {
        name: {group: deficit(bank, density, threshold) for group, density in densities.items()}
        for name, bank in banks.items()
    }
    return Deficits(band, threshold, densities, found, histogram)
