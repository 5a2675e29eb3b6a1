"""Balanced test sets: the same number of clips for each group, even across its classes.

Both steps take a table with a row a clip and the columns ``unit`` (its speaker, as a number),
``group`` ('' if unknown) and ``label``.
"""

import math
from collections import Counter

import numpy as np
import pandas as pd

from fairtone.errors import InputError
from fairtone.wording import counted, some_of


def recruit(
    clips: pd.DataFrame,
    is_test: pd.Series,
    is_free: pd.Series,
    per_group: int,
    rng: np.random.Generator,
) -> pd.Series:
    """Add free speakers to test until every group has enough, and return which clips are in it.

    Speakers with few clips go first: that gives the most test speakers, and wastes the fewest
    clips. A group's last speaker is left for training.
    """
    known = clips[clips["group"] != ""]
    quotas = {
        group: math.ceil(per_group / classes)
        for group, classes in known.groupby("group")["label"].nunique().items()
    }
    by_class: Counter[tuple[str, str]] = Counter()
    offers: dict[int, Counter[tuple[str, str]]] = {}
    for row, unit, group, label in known[["unit", "group", "label"]].itertuples():
        if is_test[row]:
            by_class[group, label] += 1
        elif is_free[row]:
            offers.setdefault(unit, Counter())[group, label] += 1
    by_group = Counter(known["group"][is_test])
    speakers_left = Counter(known[~is_test].groupby("group")["unit"].nunique().to_dict())
    order = sorted(rng.permutation(list(offers)).tolist(), key=lambda unit: offers[unit].total())

    taken = set()
    # What small classes cannot give is made up from the others in a second round.
    for is_by_class in (True, False):
        for unit in order:
            groups = {group for group, _ in offers[unit]}
            is_needed = any(
                by_class[cell] < quotas[cell[0]] if is_by_class else by_group[cell[0]] < per_group
                for cell in offers[unit]
            )
            if is_needed and unit not in taken and all(speakers_left[g] > 1 for g in groups):
                taken.add(unit)
                speakers_left.subtract(groups)
                by_class.update(offers[unit])
                by_group.update(group for group, _ in offers[unit].elements())
    if short := [
        f"{group} ({by_group[group]:,})" for group in quotas if by_group[group] < per_group
    ]:
        raise InputError(
            f"These groups cannot give {counted(per_group, 'test clip')}, with given splits kept "
            f"and a speaker left for training: {some_of(short)}. Ask for no more than the number "
            "in brackets, add clips, or leave those groups out."
        )
    return is_test | (is_free & clips["unit"].isin(taken))


def draw(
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
        f"{group} ({own.min():,} to {own.max():,} clips a class)"
        for group, own in sizes.groupby("group")
        if own.max() - own.min() > 1
    ]
    warning = f"Some classes have too few test clips to be even in {some_of(uneven)}."
    return chosen.index, [warning] if uneven else []
