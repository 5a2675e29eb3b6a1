"""How a set of clips gets its score, and what each speaker adds to it.

A group's score is a function of its rows: a mean, summed errors over summed lengths, or macro-F1.
Intervals and tests need only the `Tally`, so they work alike for all three.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from enum import Enum, auto

import numpy as np


class Scale(Enum):
    FRACTION = auto()
    RIGHT_OR_WRONG = auto()
    """A fraction that comes from clips which are each right or wrong."""
    ERROR_RATE = auto()
    """Errors over a length. Insertions can take it above 1."""
    OTHER = auto()


@dataclass(frozen=True, eq=False)
class Tally:
    """A set of clips. Each array has one entry for each of its speakers."""

    score: float
    clips: int
    speakers: np.ndarray
    sizes: np.ndarray
    """A speaker's weight in the score: clips, words or characters."""
    own: np.ndarray
    """The score of a speaker's clips alone."""
    without_each: np.ndarray
    """The score of all the other speakers' clips."""
    votes: np.ndarray
    """What the test between groups compares."""

    @property
    def influence(self) -> np.ndarray:
        """The jackknife: these add up, in squares, to the variance of the score."""
        return (self.score - self.without_each) * np.sqrt(1 - 1 / len(self.speakers))

    @property
    def effective_speakers(self) -> float:
        """Kish's number, which falls when a few speakers have most of the clips."""
        return float(self.sizes.sum() ** 2 / np.sum(self.sizes**2))


@dataclass(frozen=True, eq=False, kw_only=True)
class Scoring(ABC):
    """One metric, ready to score any rows of the table."""

    is_scored: np.ndarray
    scale: Scale
    lower_is_better: bool = False
    notes: tuple[str, ...] = ()
    """What a reader should know about how the table was scored."""

    @abstractmethod
    def tally(self, rows: np.ndarray, speakers: np.ndarray) -> Tally:
        """Tally one or more scored ``rows``, given the speaker of each as a code."""

    def score(self, rows: np.ndarray) -> float:
        return self.tally(rows, np.zeros(len(rows), dtype=int)).score

    def group_notes(self, rows_of: dict[str, np.ndarray]) -> list[str]:
        """Say what, if anything, keeps these groups' scores from being compared as they are."""
        return []


@dataclass(frozen=True, eq=False, kw_only=True)
class Summed(Scoring):
    """Summed ``totals`` over summed ``sizes``, which is a mean if every size is 1."""

    totals: np.ndarray
    sizes: np.ndarray

    def tally(self, rows: np.ndarray, speakers: np.ndarray) -> Tally:
        codes, seat = np.unique(speakers, return_inverse=True)
        totals, sizes = (np.bincount(seat, values[rows]) for values in (self.totals, self.sizes))
        own = totals / sizes
        others = share(totals.sum() - totals, sizes.sum() - sizes)
        return Tally(float(totals.sum() / sizes.sum()), len(rows), codes, sizes, own, others, own)

    def score(self, rows: np.ndarray) -> float:
        return float(self.totals[rows].sum() / self.sizes[rows].sum())


def mean_of(scores: np.ndarray, *, lower_is_better: bool = False) -> Summed:
    """Score clips by the mean of ``scores``, in which NaN marks a clip without one."""
    is_scored = ~np.isnan(scores)
    given = scores[is_scored]
    scale = Scale.OTHER
    if np.all((given >= 0) & (given <= 1)):
        scale = Scale.RIGHT_OR_WRONG if np.all((given == 0) | (given == 1)) else Scale.FRACTION
    return Summed(
        totals=scores,
        sizes=np.ones(len(scores)),
        is_scored=is_scored,
        scale=scale,
        lower_is_better=lower_is_better,
    )


def share(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    """Divide, with 0 where the whole is 0."""
    return np.divide(part, whole, out=np.zeros(len(part)), where=whole > 0)
