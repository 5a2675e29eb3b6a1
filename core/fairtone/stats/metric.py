"""How a set of clips gets its score, and how much that score depends on each speaker.

A group's score is any function of its rows, such as a mean or summed errors over summed lengths.
Intervals and tests need only the `Jackknife`, so they work alike for all.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from typing import ClassVar, TypeVar

import numpy as np

from fairtone.stats.estimates import Estimate

Difference = TypeVar("Difference", bound=Estimate)
NOBODY = -1
"""The second speaker of a row that has only one."""


class Scale(Enum):
    FRACTION = auto()
    RIGHT_OR_WRONG = auto()
    """A fraction that comes from clips which are each right or wrong."""
    ERROR_RATE = auto()
    """Errors over a length. Insertions can take it above 1."""
    UNBOUNDED = auto()
    """It is written in percent but can leave 0 to 1, as a mean of error rates can."""
    OTHER = auto()

    @property
    def has_limits(self) -> bool:
        return self not in (Scale.UNBOUNDED, Scale.OTHER)

    def limit(self, difference: Difference, reach: float = 1.0) -> Difference:
        """Cut a difference's interval to ±``reach``, and drop one that rules out no such value."""
        if not self.has_limits or difference.low is None or difference.high is None:
            return difference
        if difference.low <= -reach and difference.high >= reach:
            return replace(difference, low=None, high=None)
        return difference if self is Scale.ERROR_RATE else difference.within(-reach, reach)


@dataclass(frozen=True, eq=False)
class Jackknife:
    """The score of some clips, and that score with each of their speakers left out in turn."""

    score: float
    clips: int
    speakers: np.ndarray
    """The speakers' codes. The next three arrays have an entry for each."""
    weights: np.ndarray
    """A speaker's weight in the score: a number of clips, words or characters."""
    own_scores: np.ndarray
    scores_without: np.ndarray
    seed_scores: dict[int, float] = field(default_factory=dict)
    """The score under each training run, if the clips were scored by several."""
    partners: int = 0
    """How many of the speakers only stand opposite others, as the second of a trial does."""
    second: "Jackknife | None" = None
    """The same with each unit of another kind left out, such as each text. The variances add."""

    @property
    def size(self) -> int:
        return len(self.speakers) - self.partners

    @property
    def kinds(self) -> list["Jackknife"]:
        """One for each kind of unit."""
        return [self] if self.second is None else [self, self.second]

    @property
    def can_be_tested(self) -> bool:
        return all(
            np.count_nonzero(kind.weights) > 1 and np.isfinite(kind.scores_without).all()
            for kind in self.kinds
        )

    @property
    def influence(self) -> np.ndarray:
        """Each speaker's influence. Their squares add up to the variance of the score."""
        return (self.score - self.scores_without) * np.sqrt(1 - 1 / len(self.speakers))

    @property
    def effective_speakers(self) -> float:
        """Kish's effective sample size, which falls when a few speakers have most of the clips."""
        return float(self.weights.sum() ** 2 / np.sum(self.weights**2))

    @property
    def degrees_of_freedom(self) -> float:
        return min(self.size - 1, self.effective_speakers)

    def with_partners(self, other: "Jackknife") -> "Jackknife":
        """Add what its speakers bring to the score as the second speaker of other rows."""
        is_someone = other.speakers != NOBODY
        speakers = np.union1d(self.speakers, other.speakers[is_someone])

        def placed(values: np.ndarray, codes: np.ndarray = self.speakers) -> np.ndarray:
            return np.bincount(np.searchsorted(speakers, codes), values, len(speakers))

        shifts = placed(self.scores_without - self.score)
        shifts += placed(other.scores_without[is_someone] - self.score, other.speakers[is_someone])
        return replace(
            self,
            speakers=speakers,
            weights=placed(self.weights),
            own_scores=placed(self.own_scores),
            scores_without=self.score + shifts,
            partners=len(speakers) - len(self.speakers),
        )


@dataclass(frozen=True, eq=False, kw_only=True)
class Metric(ABC):
    """One metric with its unit and direction, ready to score any rows of a table."""

    is_slow: ClassVar[bool] = False
    """Whether leaving out speakers takes so long that the overall score gets no interval."""

    is_scored: np.ndarray
    scale: Scale
    lower_is_better: bool = False
    unit: str = ""
    """Such as ``s`` or ``dB``. Fractions and error rates have none."""
    decimals: int = 1
    """How many a percentage is written with."""
    lowest_score: float = -np.inf
    highest_score: float = np.inf
    """Intervals are cut at these two, where the scale alone sets no limit."""
    caveats: Mapping[str, str] = field(default_factory=dict)
    """Sentences on how the table was scored, by their codes."""

    def jackknife(
        self, rows: np.ndarray, speakers: np.ndarray, seeds: np.ndarray | None = None
    ) -> Jackknife:
        """Score ``rows``, given codes for the speaker and perhaps the training run of each."""
        found = self._jackknife(rows, speakers)
        if seeds is None:
            return found
        runs = {seed: rows[seeds == seed] for seed in np.unique(seeds).tolist()}
        scores = {seed: self.score(run) for seed, run in runs.items() if self.has_score(run)}
        return replace(found, seed_scores=scores)

    def score(self, rows: np.ndarray) -> float:
        return self._jackknife(rows, np.zeros(len(rows), dtype=int)).score

    def has_score(self, rows: np.ndarray) -> bool:
        return len(rows) > 0

    def row_scores(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return scores and weights whose mean moves as the rows' score does (pseudo-values)."""
        sample = self._jackknife(rows, np.arange(len(rows)))
        shifts = sample.scores_without.mean() - sample.scores_without
        return sample.score + (len(rows) - 1) * shifts, np.ones(len(rows))

    def group_caveats(self, rows_of: dict[str, np.ndarray]) -> dict[str, str]:
        """Return what, if anything, keeps these groups' scores from being compared as they are."""
        return {}

    @abstractmethod
    def _jackknife(self, rows: np.ndarray, speakers: np.ndarray) -> Jackknife: ...


@dataclass(frozen=True, eq=False, kw_only=True)
class RatioOfSums(Metric):
    """Summed ``totals`` over summed ``weights``, which is a mean if every weight is 1."""

    totals: np.ndarray
    weights: np.ndarray

    def score(self, rows: np.ndarray) -> float:
        return float(self.totals[rows].sum() / self.weights[rows].sum())

    def has_score(self, rows: np.ndarray) -> bool:
        return bool(self.weights[rows].any())

    def row_scores(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return share(self.totals[rows], self.weights[rows]), self.weights[rows]

    def _jackknife(self, rows: np.ndarray, speakers: np.ndarray) -> Jackknife:
        codes, index = np.unique(speakers, return_inverse=True)
        totals, weights = (np.bincount(index, part[rows]) for part in (self.totals, self.weights))
        return Jackknife(
            score=float(totals.sum() / weights.sum()),
            clips=len(rows),
            speakers=codes,
            weights=weights,
            own_scores=share(totals, weights),
            scores_without=share(totals.sum() - totals, weights.sum() - weights),
        )


def mean_of(
    scores: np.ndarray, *, lower_is_better: bool = False, unit: str | None = None
) -> RatioOfSums:
    """Score clips by the mean of ``scores``, in which NaN marks a clip without one.

    Scores from 0 to 1 are taken as fractions, unless a ``unit`` is given; '' is a plain number.
    """
    is_scored = ~np.isnan(scores)
    given = scores[is_scored]
    scale = Scale.OTHER
    if unit is None and np.all((given >= 0) & (given <= 1)):
        scale = Scale.RIGHT_OR_WRONG if np.all((given == 0) | (given == 1)) else Scale.FRACTION
    return RatioOfSums(
        totals=scores,
        weights=np.ones(len(scores)),
        is_scored=is_scored,
        scale=scale,
        lower_is_better=lower_is_better,
        unit=unit or "",
    )


def seed_covariance(samples: Sequence[Jackknife]) -> tuple[np.ndarray, int] | None:
    """Return the covariance of the scores' means over seeds, and its degrees of freedom."""
    seeds = sorted(set.intersection(*(set(sample.seed_scores) for sample in samples)))
    if len(seeds) < 2:
        return None
    scores = [[sample.seed_scores[seed] for seed in seeds] for sample in samples]
    return np.atleast_2d(np.cov(scores)) / len(seeds), len(seeds) - 1


def share(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    """Divide, with 0 where the whole is 0."""
    return np.divide(part, whole, out=np.zeros(len(part)), where=whole > 0)
