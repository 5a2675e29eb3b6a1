"""Domain-independent training (Wang et al. 2020): one encoder, and a head for each group."""

import torch
from torch import Tensor, nn

from fairtone.mitigation.erm import check_groups, check_shape


class DomainIndependentHead(nn.Linear):
    """A linear head for each group, to use in place of ``torch.nn.Linear``.

    ``head(features, groups)`` gives each example the logits of its own group's head. Where the
    group is -1, or with no groups at all, it gives the mean of all heads. A mean keeps the scale
    of the logits, and so any thresholds, where a sum would not.

    Parameters
    ----------
    in_features, out_features
        The sizes of one head.
    groups
        The number of groups.
    """

    def __init__(self, in_features: int, out_features: int, groups: int = 1) -> None:
        super().__init__(in_features, out_features * groups)
        self.out_features, self.groups = out_features, groups

    def forward(self, features: Tensor, groups: Tensor | None = None) -> Tensor:
        logits = super().forward(features)
        if self.groups == 1:
            return logits
        each = logits.unflatten(-1, (self.groups, -1))
        if groups is None:
            return each.mean(dim=-2)
        check_groups(groups, self.groups)
        check_shape("groups", groups.shape, features.shape[:1], "a number for each example")
        own = groups.long().view(-1, *[1] * (each.ndim - 1))
        chosen = each.take_along_dim(own.clamp(min=0), dim=-2)
        return chosen.where(own >= 0, each.mean(dim=-2, keepdim=True)).squeeze(-2)

    @torch.no_grad()
    def regroup(self, groups: int) -> None:
        """Replace the heads by this many copies of their mean."""
        for name, weights in list(self.named_parameters()):
            mean = weights.unflatten(0, (self.groups, -1)).mean(dim=0)
            setattr(self, name, nn.Parameter(torch.cat([mean] * groups)))
        self.groups = groups
