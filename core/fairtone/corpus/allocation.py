"""Sharing speakers out among the splits, so that each split gets its share of every group."""

from dataclasses import dataclass

import numpy as np

# What it costs to leave a group out of train, valid or test. Any of them outweighs a poor share.
_ABSENCE_COSTS = np.array([[30.0], [10.0], [20.0]])
_MIN_SHARE = 1e-3
_MAX_TRIES = 8
_MAX_SWEEPS = 4
# About this many speakers are placed in all, so a small corpus is searched more thoroughly.
_EFFORT = 4000


@dataclass(frozen=True, eq=False)
class Mover:
    """Clips that stay together: how many are in each of some cells, and where they may go."""

    cells: np.ndarray
    clips: np.ndarray
    is_allowed: np.ndarray


def allocate(
    movers: list[Mover], fixed: np.ndarray, shares: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Return each mover's split, as an index into ``shares``.

    A cell is a group of clips, and cell 0 is all of them. ``fixed``, shape (splits, cells), counts
    the clips that cannot move. The cost is Pearson's chi-square between the shares and each cell's
    fractions, lowered by moving one speaker at a time from several random starts.
    """
    totals = fixed.sum(axis=0)
    for mover in movers:
        totals[mover.cells] += mover.clips
    wanted = shares[:, None]
    absence = np.tile(_ABSENCE_COSTS * (wanted > 0), len(totals))
    # An empty split is worse than all that could go wrong with the groups.
    absence[:, 0] *= 3 * len(totals)

    def cost(counts: np.ndarray, cells: np.ndarray | slice) -> np.ndarray:
        misfit = (counts / totals[cells] - wanted) ** 2 / np.maximum(wanted, _MIN_SHARE)
        return (misfit + absence[:, cells] * (counts == 0)).sum(axis=1)

    def search() -> tuple[float, np.ndarray]:
        counts, places = fixed.copy(), np.full(len(movers), -1)
        for _ in range(sweeps):
            for number in rng.permutation(len(movers)):
                mover = movers[number]
                if places[number] >= 0:
                    counts[places[number], mover.cells] -= mover.clips
                without = counts[:, mover.cells]
                change = cost(without + mover.clips, mover.cells) - cost(without, mover.cells)
                places[number] = np.where(mover.is_allowed, change, np.inf).argmin()
                counts[places[number], mover.cells] += mover.clips
        return round(cost(counts, slice(None)).sum(), 9), places

    sweeps = int(np.clip(_EFFORT // len(movers), 2, _MAX_SWEEPS))
    tries = int(np.clip(_EFFORT // (sweeps * len(movers)), 1, _MAX_TRIES))
    return min((search() for _ in range(tries)), key=lambda found: found[0])[1]
