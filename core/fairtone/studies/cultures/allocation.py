"""The paper's Figure 2: where LEAF and SincNet have their filters, before training and after."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from fairtone.frontends import LABELS
from fairtone.models.recognition.config import TEXT
from fairtone.studies.frontends.banks import Band
from fairtone.studies.recognition.benchmarks import Benchmark

LEARNED = ("leaf", "sincnet")
LOW_HZ, HIGH_HZ = Band.low_hz, Band.high_hz
TONAL, NON_TONAL, NO_SPEECH = "tonal speech", "non-tonal speech", "music or scenes"
# A filter may be learned all the way down to 0 Hz, which has no pitch.
_FLOOR_HZ = 1.0


@dataclass(frozen=True, eq=False)
class Learned:
    """One front-end in one study. The centres are (seeds, filters)."""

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
    def label(self) -> str:
        return (
            f"{self.benchmark.name} ({'synthetic ' * self.benchmark.is_synthetic}{self.training})"
        )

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

    @property
    def after_text(self) -> str:
        """A few seeds and a count of filters make no interval, so their range is given."""
        shares = 100 * self.shares_after
        if len(shares) == 1:
            return f"{shares[0]:.1f} (one seed)"
        spread = f"{shares.min():.1f}–{shares.max():.1f} over" if np.ptp(shares) else "in all"
        return f"{shares.mean():.1f} ({spread} {len(shares)} seeds)"


def learned_filters(benchmarks: Sequence[Benchmark], frontend: str) -> list[Learned]:
    found = []
    for benchmark in benchmarks:
        centers = benchmark.centers
        if len(own := centers[centers["frontend"] == frontend]):
            start_hz, end_hz = (
                own.pivot_table(column, "seed", "filter").to_numpy()
                for column in ("start_hz", "end_hz")
            )
            found.append(Learned(frontend, benchmark, start_hz, end_hz))
    return found


def allocation_finding(found: list[Learned]) -> str:
    """Keep the user's runs out of the stored studies' figures, which a short trial would move."""
    stored = [one for one in found if one.benchmark.is_bundled]
    own = [one for one in found if not one.benchmark.is_bundled]
    missing = [t for t in (TONAL, NON_TONAL) if all(one.training != t for one in found)]
    leads = {"In the stored studies": stored, "In your runs": own}
    text = " ".join(f"{lead}, {_change(alike)}" for lead, alike in leads.items() if alike)
    return text + f" No run on {' or '.join(missing)} has finished." * bool(missing)


def _change(found: list[Learned]) -> str:
    ends = []
    for training in (TONAL, NON_TONAL, NO_SPEECH):
        if alike := [one for one in found if one.training == training]:
            before = np.mean([one.share_before for one in alike])
            after = np.mean([one.shares_after.mean() for one in alike])
            ends.append(f"from {before:.1%} to {after:.1%} on {training}")
    moved = np.median(np.concatenate([np.abs(one.moved_semitones).ravel() for one in found]))
    return (
        f"training takes {LABELS[found[0].frontend]}'s share of filters in {LOW_HZ}–{HIGH_HZ} Hz "
        f"{'; '.join(ends)}. The median filter moves {moved:.2f} semitones."
    )


def allocation_table(found: list[Learned]) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Trained on": one.label,
            "Filters": one.start_hz.shape[1],
            f"In {LOW_HZ}–{HIGH_HZ} Hz before (%)": round(100 * one.share_before, 1),
            "After (%)": one.after_text,
            "Median move (semitones)": np.median(np.abs(one.moved_semitones)).round(2),
            "Largest move (semitones)": np.abs(one.moved_semitones).max().round(2),
        }
        for one in found
    )


def _shares(center_hz: np.ndarray) -> np.ndarray:
    return Band().holds(center_hz).mean(axis=1)
