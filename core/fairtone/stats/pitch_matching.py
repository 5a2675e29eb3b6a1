"""How much of a gap between two groups goes away when they are compared at equal pitch.

The input has a row for each clip and semitone: ``group``, ``speaker``, ``pitch_midi``, ``weight``
and ``hit``. A score is summed hits over summed weights.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from fairtone.stats.estimates import ALPHA, Estimate

# A pitch is shared if this many speakers of each group sing it. With fewer, the comparison there
# would be of persons, not groups.
MIN_SPEAKERS = 3
# Shared pitches must hold this much of each group's singing to speak for the rest.
MIN_COVERAGE = 0.25


@dataclass(frozen=True)
class MatchedGap:
    """``gap`` is ``best`` minus ``worst``, and equals ``explained`` plus ``remaining``.

    Those two are None if the groups have too little pitch in common.
    """

    worst: str
    best: str
    gap: float
    shared_midi: list[int]
    coverage: dict[str, float]
    speakers: dict[str, int]
    explained: Estimate | None
    remaining: Estimate | None

    @property
    def verdict(self) -> str:
        """``pitch``, ``group``, ``both``, ``unclear``, or ``no overlap``."""
        if self.explained is None or self.remaining is None:
            return "no overlap"
        if _is_positive(self.remaining):
            return "both" if _is_positive(self.explained) else "group"
        return "pitch" if _is_positive(self.explained) else "unclear"


def score_by_pitch(cells: pd.DataFrame, width_semitones: int = 2) -> pd.DataFrame:
    """Return each group's score, share of singing and speakers, in bands of pitch."""
    centre = cells["pitch_midi"] // width_semitones * width_semitones + (width_semitones - 1) / 2
    bands = cells.groupby(["group", centre], sort=True).agg(
        weight=("weight", "sum"), hit=("hit", "sum"), speakers=("speaker", "nunique")
    )
    share = bands["weight"] / bands["weight"].groupby("group").transform("sum")
    bands = bands.assign(score=bands["hit"] / bands["weight"], share=share)
    return bands[["score", "share", "speakers"]].reset_index()


def matched_gap(cells: pd.DataFrame, worst: str, best: str) -> MatchedGap:
    """Compare two groups pitch by pitch, with intervals from leaving out each speaker in turn."""
    cells = cells[cells["group"].isin((worst, best))]
    speaker, speakers = pd.factorize(cells["speaker"])
    pitch, pitches = pd.factorize(cells["pitch_midi"], sort=True)
    # (weight or hit, speaker, worst or best, pitch)
    sums = np.zeros((2, len(speakers), 2, len(pitches)))
    is_best = (cells["group"] == best).to_numpy(dtype=int)
    for layer, column in zip(sums, ("weight", "hit"), strict=True):
        np.add.at(layer, (speaker, is_best, pitch), cells[column].to_numpy())

    is_shared = ((sums[0] > 0).sum(axis=0) >= MIN_SPEAKERS).all(axis=0)
    totals = sums.sum(axis=1, keepdims=True)
    coverage = totals[0, 0][:, is_shared].sum(axis=1) / totals[0, 0].sum(axis=1)
    sizes = sums[0].any(axis=2).sum(axis=0)
    explained = remaining = None
    if coverage.min() >= MIN_COVERAGE:
        remains, remains_without = (_at_equal_pitch(s, is_shared) for s in (totals, totals - sums))
        remaining = _jackknife(remains, remains_without, sizes.min())
        explained = _jackknife(
            _gap(totals) - remains, _gap(totals - sums) - remains_without, sizes.min()
        )
    return MatchedGap(
        worst,
        best,
        gap=float(_gap(totals)[0]),
        shared_midi=pitches[is_shared].tolist(),
        coverage=dict(zip((worst, best), coverage.tolist(), strict=True)),
        speakers=dict(zip((worst, best), sizes.tolist(), strict=True)),
        explained=explained,
        remaining=remaining,
    )


def _is_positive(part: Estimate) -> bool:
    return part.low is not None and part.low > 1e-9


def _gap(sums: np.ndarray) -> np.ndarray:
    weight, hit = sums.sum(axis=-1)
    return np.diff(hit / weight, axis=-1)[:, 0]


def _at_equal_pitch(sums: np.ndarray, is_shared: np.ndarray) -> np.ndarray:
    """Average the pitch-by-pitch gaps, each counting for as much as both groups sing there."""
    weight, hit = sums[..., is_shared]
    importance = weight.prod(axis=1) / weight.sum(axis=1)
    return np.average(np.diff(hit / weight, axis=1)[:, 0], axis=-1, weights=importance)


def _jackknife(value: np.ndarray, without: np.ndarray, smaller_group: int) -> Estimate:
    error = np.sqrt((len(without) - 1) * without.var())
    margin = float(stdtrit(smaller_group - 1, 1 - ALPHA / 2) * error)
    return Estimate(float(value[0]), float(value[0]) - margin, float(value[0]) + margin)
