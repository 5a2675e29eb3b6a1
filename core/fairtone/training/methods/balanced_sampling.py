"""Group-balanced sampling."""

import numpy as np

from fairtone.training.methods.attributes import NO_GROUP
from fairtone.training.methods.erm import GroupMethod, Setup


class BalancedSampling(GroupMethod):
    """Clips with no group keep their chances, and the groups share the rest evenly."""

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        chances, is_known = setup.drawer.chances, self.clip_groups != NO_GROUP
        totals = np.bincount(self.clip_groups[is_known], chances[is_known])
        chances[is_known] *= (totals.mean() / totals)[self.clip_groups[is_known]]
