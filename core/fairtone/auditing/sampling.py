"""A seeded sample of each group's clips, spread over its speakers."""

import numpy as np
import pandas as pd

from fairtone.errors import InputError
from fairtone.stats.grouping import Grouping


def in_sample(
    grouping: Grouping, is_usable: np.ndarray, clips_per_group: int | None, seed: int
) -> np.ndarray:
    """Mark the rows to keep. No speaker gives a second clip until all have given one."""
    if clips_per_group is None:
        return is_usable
    if not isinstance(clips_per_group, int | np.integer) or clips_per_group < 2:
        raise InputError(f"A sample needs 2 clips a group or more, not {clips_per_group!r}.")
    if not isinstance(seed, int | np.integer) or seed < 0:
        raise InputError(f"The seed must be a whole number from 0 up, not {seed!r}.")
    table = pd.DataFrame({"group": grouping.groups.codes, "speaker": grouping.units})
    table = table.iloc[np.random.default_rng(seed).permutation(np.flatnonzero(is_usable))]
    table["turn"] = table.groupby(["group", "speaker"]).cumcount()
    kept = table.sort_values("turn", kind="stable").groupby("group").head(clips_per_group)
    return np.isin(np.arange(len(is_usable)), kept.index)
