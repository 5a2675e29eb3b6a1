"""Which head of a model serves which group, after domain-independent training."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

# The group number of a clip whose group is unknown.
NO_GROUP = -1


@dataclass(frozen=True)
class Heads:
    """One head for each of ``groups``, for domain-independent training.

    A clip's group is its cells in the columns ``by``, joined by `group_name`. With no columns the
    model is not calibrated: it always averages its heads.
    """

    groups: tuple[str, ...] = ()
    by: tuple[str, ...] = ()

    @staticmethod
    def group_name(cells: Sequence[str]) -> str:
        return ", ".join(cells)

    def number(self, attributes: Mapping[str, str]) -> int:
        name = self.group_name([attributes.get(column, "") for column in self.by]).casefold()
        names = [group.casefold() for group in self.groups]
        return names.index(name) if self.by and name in names else NO_GROUP
