"""Group-balanced sampling."""

from collections.abc import Sequence

import numpy as np
import torch
from torch.utils.data import WeightedRandomSampler

from fairtone.errors import InputError


class BalancedSampler(WeightedRandomSampler):
    """A sampler for ``torch.utils.data.DataLoader`` that draws every group equally often.

    Parameters
    ----------
    groups
        The group of each example in the data set, from 0. Those at -1 keep their share.
    generator
        The source of random numbers, as in torch's own samplers.
    """

    def __init__(
        self, groups: Sequence[int] | torch.Tensor, generator: torch.Generator | None = None
    ) -> None:
        if np.asarray(groups).dtype.kind not in "biuf":
            raise InputError("'groups' must be numbers from 0. pandas.factorize numbers names.")
        weights = balanced(np.ones(len(groups)), np.asarray(groups))
        super().__init__(weights.tolist(), len(groups), generator=generator)


def balanced(weights: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Return sampling weights whose sum is the same in every group."""
    is_known, weights = groups >= 0, weights.copy()
    _, places = np.unique(groups[is_known], return_inverse=True)
    totals = np.bincount(places, weights[is_known])
    if len(totals):
        weights[is_known] *= totals.sum() / len(totals) / totals[places]
    return weights
