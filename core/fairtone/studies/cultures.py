"""The mel-bias paper: its printed figures, its claims, learned filters and costs."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from fairtone.io.files import read_record, write_record
from fairtone.io.folders import bundled
from fairtone.studies.benchmark import Benchmark, system_of
from fairtone.studies.scores import MEL
from fairtone.tasks.base import TEXT

FORMAT_VERSION = 1
CLAIMS_FILE = bundled("assets") / "claims" / "claims.csv"
"""``experiments/claims`` writes it."""
LEARNED = ("leaf", "sincnet")
LOW_HZ, HIGH_HZ = 80, 500
"""Where the paper counts filters, since the pitch of speech lies there."""
TONAL, NON_TONAL, NO_SPEECH = "tonal speech", "non-tonal speech", "music or scenes"
# A filter may be learned all the way down to 0 Hz, which has no pitch.
_FLOOR_HZ = 1.0
_COSTS_FILE = "costs.json"


@dataclass(frozen=True, eq=False)
class LearnedFilters:
    """Figure 2: the centres of a front-end's filters in a study, of shape (seeds, filters)."""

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
    learned = []
    for benchmark in benchmarks:
        records = [run.record for run in benchmark.runs if system_of(run) == frontend]
        measures = [one.get("measures", {}) for one in sorted(records, key=lambda r: r["seed"])]
        if measures := [one for one in measures if one.get("start_center_hz")]:
            start_hz = np.array([one["start_center_hz"] for one in measures])
            end_hz = np.array([one["end_center_hz"] for one in measures])
            learned.append(LearnedFilters(frontend, benchmark, start_hz, end_hz))
    return learned


def _shares(center_hz: np.ndarray) -> np.ndarray:
    return ((center_hz >= LOW_HZ) & (center_hz <= HIGH_HZ)).mean(axis=1)


@dataclass(frozen=True)
class Costs:
    """What ``benchmarks/frontends.py`` measured of each front-end, as the paper sets it."""

    forward_ms: dict[str, float]
    method: str
    command: str

    @property
    def against_mel(self) -> dict[str, float]:
        return {name: ms / self.forward_ms[MEL] for name, ms in self.forward_ms.items()}


def bundled_costs() -> Costs:
    return Costs(**read_record(bundled("assets") / "probes" / _COSTS_FILE, FORMAT_VERSION))


def write_costs(folder: Path, costs: Costs) -> None:
    write_record(folder / _COSTS_FILE, FORMAT_VERSION, asdict(costs))


@dataclass(frozen=True)
class Domain:
    """A part of Table 2. ``scores`` is by front-end, and then by group."""

    metric: str
    scores: dict[str, dict[str, float]]

    def gap(self, frontend: str) -> float:
        return max(self.scores[frontend].values()) - min(self.scores[frontend].values())

    def gap_reduction(self, frontend: str) -> float:
        """Return the share of mel's gap that is gone, as a fraction."""
        return 1 - self.gap(frontend) / self.gap(MEL)


@dataclass(frozen=True)
class Paper:
    """The figures as printed, in percent."""

    title: str
    domains: dict[str, Domain]
    cost_against_mel: dict[str, float]
    abx: dict[str, dict[str, float]]
    """Table 3, by contrast and then by front-end."""
    intervals: dict[str, dict[str, float]]
    languages: dict[str, dict[str, float]]
    """Table 4: each language's tones, and its error with mel and with LEAF."""
    share_in_band: dict[str, float]
    """Figure 2: the filters in 80–500 Hz, for LEAF after training on tonal languages."""


@cache
def paper() -> Paper:
    record = read_record(bundled("assets") / "published" / "paper2.json", FORMAT_VERSION)
    domains = {name: Domain(**domain) for name, domain in record.pop("domains").items()}
    return Paper(domains=domains, **record)


def claim_tables() -> dict[str, pd.DataFrame]:
    """Return a table for each section. A claim that several rows test is written only once."""
    claims = pd.read_csv(CLAIMS_FILE, dtype=str, keep_default_na=False)
    claims.loc[claims.duplicated(["Claim", "Published"]), ["Claim", "Published"]] = ""
    sections = claims.groupby("Section", sort=False)
    return {title: rows.drop(columns="Section").reset_index(drop=True) for title, rows in sections}


def verdict_key() -> pd.DataFrame:
    return pd.read_csv(CLAIMS_FILE.with_name("verdicts.csv"))
