"""Whether groups differ by more than their speakers do.

The largest group score minus the smallest is above zero even when all groups are alike. So every
pair is tested, and the smallest p-value is multiplied by the number of pairs (Bonferroni). A
pair's test compares the speakers' own means. It is Welch's t-test if the groups share no speaker,
the paired t-test if they share all, and lies between the two otherwise.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import gammaln, stdtr, stdtrit

from fairtone.stats.intervals import ROUNDING
from fairtone.stats.records import ALPHA, Evidence

POWER = 0.8
_SAMPLE_SIZES = np.unique(np.geomspace(2, 100_000, 300).round())


@dataclass(frozen=True, eq=False)
class SpeakerMeans:
    """One group's speakers, as codes that all groups share, and the mean of each."""

    speakers: np.ndarray
    means: np.ndarray


@dataclass(frozen=True, eq=False)
class _Pairs:
    """Square matrices that compare the row's group with the column's."""

    difference: np.ndarray
    error: np.ndarray
    freedom: np.ndarray
    p_value: np.ndarray


def compare(groups: dict[str, SpeakerMeans], worst: str, best: str, gap: float) -> Evidence | None:
    """Test the groups that have two or more speakers, if there are two such groups."""
    names = [name for name, group in groups.items() if len(group.means) > 1]
    if len(names) < 2:
        return None
    pairs = _test_pairs([groups[name] for name in names])
    count = len(names) * (len(names) - 1) // 2
    corrected = np.minimum(pairs.p_value * count, 1.0)
    lower, higher = divmod(
        int(np.argmin(np.where(pairs.difference < 0, pairs.p_value, 2.0))), len(names)
    )

    gap_p_value = detectable_gap = speakers_needed = None
    if worst in names and best in names:
        pair = names.index(worst), names.index(best)
        gap_p_value = float(corrected[pair]) if pairs.difference[pair] < 0 else 1.0
        if error := float(pairs.error[pair]):
            level = 1 - ALPHA / 2 / count
            detectable_gap = float(stdtrit(pairs.freedom[pair], level)) * error
            speakers = 2 / (1 / len(groups[worst].means) + 1 / len(groups[best].means))
            speakers_needed = _speakers_needed(gap, error, speakers, pairs.freedom[pair], level)
    return Evidence(
        p_value=float(corrected[lower, higher]),
        clearest_pair=(names[lower], names[higher]),
        gap_p_value=gap_p_value,
        detectable_gap=detectable_gap,
        speakers_needed=speakers_needed,
    )


def _test_pairs(groups: list[SpeakerMeans]) -> _Pairs:
    sizes = np.array([len(group.means) for group in groups])
    centres = np.array([group.means.mean() for group in groups])
    column = np.repeat(np.arange(len(groups)), sizes)
    cells = np.concatenate([group.speakers for group in groups]), column
    deviations = np.concatenate([group.means for group in groups]) - centres[column]
    # (speakers, groups), scaled so that a column's squares add up to the variance of its mean.
    influence = sparse.csc_array((deviations / np.sqrt(sizes * (sizes - 1))[column], cells))
    present = sparse.csc_array((np.ones(len(column)), cells))

    # A difference's variance has three independent parts: from the speakers of the row's group
    # alone, of the column's group alone, and of both.
    n = sizes[:, None].astype(float)
    shared = (present.T @ present).toarray()
    overlap = (influence.power(2).T @ present).toarray()
    own = overlap.diagonal()[:, None]
    alone = np.maximum(own - overlap, 0)
    both = np.maximum(overlap + overlap.T - 2 * (influence.T @ influence).toarray(), 0)
    variance = alone + alone.T + both
    difference = centres[:, None] - centres
    noise = ROUNDING * np.abs(centres).max()
    difference[np.abs(difference) <= noise] = 0
    has_spread = variance > noise**2 + ROUNDING * (own + own.T)

    with np.errstate(divide="ignore", invalid="ignore"):
        # Satterthwaite's degrees of freedom, with each group's n - 1 spread over its speakers.
        kept = (n - 1) / n
        alone_term = np.where(shared < n, alone**2 / ((n - shared) * kept), 0)
        both_term = np.where(shared > 0, both**2 / (shared * np.minimum(kept, kept.T)), 0)
        freedom = variance**2 / (alone_term + alone_term.T + both_term)
        # A few speakers often agree by chance, above all near 100%. Welch's test would trust
        # that, so the variance is never below what the pair's pooled spread gives.
        squares = own * n * (n - 1)
        pooled = (squares + squares.T) / (n + n.T - 2) * (1 / n + 1 / n.T)
        error = np.where(has_spread, np.sqrt(variance * np.maximum(pooled / (own + own.T), 1)), 0)
        p_value = 2 * stdtr(freedom, -np.abs(difference) / error)
    p_value = np.where(has_spread, p_value, _chance_of_perfect_split(n - shared, shared))
    return _Pairs(difference, error, freedom, np.where(difference == 0, 1.0, p_value))


def _chance_of_perfect_split(alone: np.ndarray, shared: np.ndarray) -> np.ndarray:
    """The exact permutation p-value of scores with no spread, for which a t-test gives zero."""
    log_splits = gammaln(alone + alone.T + 1) - gammaln(alone + 1) - gammaln(alone.T + 1)
    return np.minimum(2 * np.exp(-log_splits - shared * np.log(2)), 1.0)


def _speakers_needed(
    gap: float, error: float, speakers: float, freedom: float, level: float
) -> int | None:
    """Scale the present test up until it would find ``gap`` with probability `POWER`."""
    freedoms = np.maximum(freedom * (_SAMPLE_SIZES - 1) / (speakers - 1), 1)
    errors = error * np.sqrt(speakers / _SAMPLE_SIZES)
    is_enough = (stdtrit(freedoms, level) + stdtrit(freedoms, POWER)) * errors <= gap
    return int(_SAMPLE_SIZES[np.argmax(is_enough)]) if is_enough.any() else None
