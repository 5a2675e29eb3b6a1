"""Group-balanced sampling."""

import numpy as np

from fairtone.models.transcription.configs import NO_GROUP
from fairtone.training.methods.erm import GroupMethod, MethodContext


class BalancedSampling(GroupMethod):
    """Samples every group equally often. A clip with no group keeps its sampling weight."""

    def __init__(self, context: MethodContext) -> None:
        super().__init__(context)
        weights, is_known = context.sampler.weights, self.clip_groups != NO_GROUP
        totals = np.bincount(self.clip_groups[is_known], weights[is_known])
        weights[is_known] *= (totals.mean() / totals)[self.clip_groups[is_known]]
