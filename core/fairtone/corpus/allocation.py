"""Sharing speakers out among the splits: in proportion, or as a balanced test set.

A unit is the clips that stay together, usually one speaker's. scikit-learn's
`StratifiedGroupKFold` is not enough here: it leaves a group of three speakers out of some split,
balances one column, and cannot start from given splits.
"""

import math
from collections import Counter, defaultdict

import numpy as np
import pandas as pd

from fairtone.corpus.manifest import SPLITS
from fairtone.errors import InputError
from fairtone.wording import counted, some_of

# What it costs to leave a group out of train, valid or test. Any of them outweighs a poor share.
_ABSENCE_COSTS = np.array([[30.0], [10.0], [20.0]])
_MIN_SHARE = 1e-3
_MAX_TRIES = 8
_MAX_SWEEPS = 4
# About this many units are placed in all, so a small corpus is searched more thoroughly.
_EFFORT = 4000


def allocate(
    groups: pd.DataFrame,
    units: pd.Series,
    splits: pd.Series,
    allowed: pd.DataFrame,
    shares: pd.Series,
    rng: np.random.Generator,
) -> pd.Series:
    """Return each clip's split. One that is ``allowed`` in none keeps its place in ``splits``.

    The cost is Pearson's chi-square between the shares and each stratum's fractions, lowered by
    moving one unit at a time from several random starts.
    """
    strata = _strata(groups)
    totals = np.bincount(strata.ravel())
    is_allowed = allowed.to_numpy()
    is_free = is_allowed.any(axis=1)
    fixed = [strata[(splits == split) & ~is_free].ravel() for split in SPLITS]
    fixed_counts = np.array([np.bincount(codes, minlength=len(totals)) for codes in fixed])
    free_rows = np.flatnonzero(is_free)
    members = [free_rows[rows] for rows in units[is_free].groupby(units).indices.values()]
    contents = [np.unique(strata[rows], return_counts=True) for rows in members]

    targets = shares.to_numpy()[:, None]
    absence = np.tile(_ABSENCE_COSTS * (targets > 0), len(totals))
    # An empty split is worse than all that could go wrong with the groups.
    absence[:, 0] *= 3 * len(totals)
    sweeps = int(np.clip(_EFFORT // len(members), 2, _MAX_SWEEPS))
    tries = int(np.clip(_EFFORT // (sweeps * len(members)), 1, _MAX_TRIES))

    def cost(counts: np.ndarray, codes: np.ndarray | slice) -> np.ndarray:
        misfit = (counts / totals[codes] - targets) ** 2 / np.maximum(targets, _MIN_SHARE)
        return (misfit + absence[:, codes] * (counts == 0)).sum(axis=1)

    def search() -> tuple[float, np.ndarray]:
        counts, places = fixed_counts.copy(), np.full(len(members), -1)
        for _ in range(sweeps):
            for unit in rng.permutation(len(members)):
                codes, clips = contents[unit]
                if places[unit] >= 0:
                    counts[places[unit], codes] -= clips
                change = cost(counts[:, codes] + clips, codes) - cost(counts[:, codes], codes)
                places[unit] = np.where(is_allowed[members[unit][0]], change, np.inf).argmin()
                counts[places[unit], codes] += clips
        return round(cost(counts, slice(None)).sum(), 9), places

    _, places = min((search() for _ in range(tries)), key=lambda trial: trial[0])
    allocated = splits.to_numpy(dtype=object, copy=True)
    for rows, place in zip(members, places, strict=True):
        allocated[rows] = SPLITS[place]
    return pd.Series(allocated, dtype=object)


def _strata(groups: pd.DataFrame) -> np.ndarray:
    """Number what a clip counts in: the whole (0), each column's group, and their combination."""
    codes = [np.zeros(len(groups), dtype=int)]
    codes += [pd.factorize(groups[column])[0] for column in groups]
    if groups.shape[1] > 1:
        codes.append(groups.groupby(list(groups)).ngroup().to_numpy())
    starts = np.cumsum([0, *(code.max() + 1 for code in codes[:-1])])
    return np.column_stack(codes) + starts


def recruit_test_speakers(
    clips: pd.DataFrame,
    is_test: pd.Series,
    is_free: pd.Series,
    per_group: int,
    rng: np.random.Generator,
) -> pd.Series:
    """Add free speakers to test until every group has enough, and return which clips are in it.

    ``clips`` has the columns ``unit``, ``group`` ('' if unknown) and ``label``. Speakers with few
    clips go first: that gives the most test speakers, and wastes the fewest clips. A group's last
    speaker is left for training.
    """
    known = clips[clips["group"] != ""]
    quotas = {
        group: math.ceil(per_group / classes)
        for group, classes in known.groupby("group")["label"].nunique().items()
    }
    by_class: Counter[tuple[str, str]] = Counter()
    offers: dict[int, Counter[tuple[str, str]]] = defaultdict(Counter)
    for row, unit, group, label in known[["unit", "group", "label"]].itertuples():
        if is_test[row]:
            by_class[group, label] += 1
        elif is_free[row]:
            offers[unit][group, label] += 1
    by_group = Counter(known["group"][is_test])
    speakers_left = Counter(known[~is_test].groupby("group")["unit"].nunique().to_dict())
    order = sorted(rng.permutation(list(offers)).tolist(), key=lambda unit: offers[unit].total())

    taken = set()
    # What small classes cannot give is made up from the others in a second round.
    for is_by_class in (True, False):
        for unit in order:
            groups = {group for group, _ in offers[unit]}
            if is_by_class:
                is_needed = any(by_class[g, label] < quotas[g] for g, label in offers[unit])
            else:
                is_needed = any(by_group[group] < per_group for group in groups)
            if is_needed and unit not in taken and all(speakers_left[g] > 1 for g in groups):
                taken.add(unit)
                speakers_left.subtract(groups)
                by_class.update(offers[unit])
                by_group.update(group for group, _ in offers[unit].elements())
    short = [f"{group} ({by_group[group]:,})" for group in quotas if by_group[group] < per_group]
    if short:
        raise InputError(
            f"These groups cannot give {counted(per_group, 'test clip')}, with given splits kept "
            f"and a speaker left for training: {some_of(short)}. Ask for no more than the number "
            "in brackets, add clips, or leave those groups out."
        )
    return is_test | (is_free & clips["unit"].isin(taken))


def draw_test_clips(
    clips: pd.DataFrame, is_test: pd.Series, per_group: int, rng: np.random.Generator
) -> tuple[pd.Index, list[str]]:
    """Pick each group's test clips, a class and a speaker in turn. Also return warnings."""
    known = clips[clips["group"] != ""]
    pool = known[is_test[known.index]].sample(frac=1, random_state=rng)
    for turns in (["group", "label", "unit"], ["group", "label"]):
        pool = pool.iloc[pool.groupby(turns).cumcount().to_numpy().argsort(kind="stable")]
    chosen = pool.groupby("group").head(per_group)

    every_class = known.groupby(["group", "label"]).size().index
    sizes = chosen.groupby(["group", "label"]).size().reindex(every_class, fill_value=0)
    uneven = [
        f"{group} ({counts.min():,} to {counts.max():,} clips a class)"
        for group, counts in sizes.groupby("group")
        if counts.max() - counts.min() > 1
    ]
    warning = f"Some classes have too few test clips to be even in {some_of(uneven)}."
    return chosen.index, [warning] if uneven else []
