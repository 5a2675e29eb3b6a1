"""How the rows of a table are grouped and compared."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from fairtone.corpus import groups as columns
from fairtone.corpus.bins import with_fixed_edges
from fairtone.errors import InputError, suggest
from fairtone.io.tables import tidy
from fairtone.stats.grouping import Grouping, read_grouping


@dataclass(frozen=True)
class Options:
    """The arguments that `fairtone.gaps` and `fairtone.audit` share. No ``by`` makes one group."""

    by: tuple[str, ...] = ()
    speaker: str | None = None
    system: str | None = None
    seed: str | None = None
    min_speakers: int = 1
    only: tuple[str, ...] = ()
    reference_group: str | None = None
    missing: tuple[str, ...] = ()
    max_gap: float | None = None
    min_ratio: float | None = None

    def __post_init__(self) -> None:
        named = [*self.by, *(n for n in (self.speaker, self.system, self.seed) if n is not None)]
        if not all(str(name).strip() for name in named):
            raise InputError("A column's name is empty. Write, for example, --by gender,age.")
        if self.seed is not None and self.system is None:
            raise InputError("Seeds count when systems are compared. Name the system column.")
        if not isinstance(self.min_speakers, int | np.integer) or self.min_speakers < 1:
            raise InputError(f"--min-speakers must be 1 or more, not {self.min_speakers!r}.")
        if self.max_gap is not None and not 0 <= self.max_gap < math.inf:
            raise InputError(
                f"--max-gap must be 0 or more, not {self.max_gap:g}. Write 0.05 for 5 points."
            )
        if self.min_ratio is not None and not 0 <= self.min_ratio <= 1:
            raise InputError(
                f"--min-ratio must be from 0 to 1, not {self.min_ratio:g}. "
                "Write 0.8 for four fifths, or 80%."
            )

    def grouping(self, table: pd.DataFrame) -> Grouping:
        if not self.by:
            table = table.assign(clips=columns.ALL_CLIPS)
        found = read_grouping(table, self.by or "clips", self.speaker, self.seed, self.missing)
        reference = self.reference_group and _group_named(self.reference_group, found)
        return replace(found, min_speakers=self.min_speakers, reference_group=reference)

    def select(self, table: pd.DataFrame) -> tuple[np.ndarray, "Options"]:
        """Return which rows ``only`` keeps, and options that give those rows the same groups."""
        if not self.only:
            return np.ones(len(table), dtype=bool), self
        found = self.grouping(table)
        names = [_group_named(name, found) for name in self.only]
        names += filter(None, [found.reference_group])
        is_kept = np.isin(found.groups.codes, list(map(found.groups.names.index, names)))
        # Bins of equal size would be cut anew among the rows that remain.
        known = columns.without_values(table, self.by, self.missing)
        return is_kept, replace(self, by=tuple(with_fixed_edges(known, self.by)), only=())


def texts(values: Any) -> tuple[str, ...]:
    """Take one value or several, as an argument such as ``only`` may be given."""
    if values is None:
        return ()
    return tuple(map(str, values if pd.api.types.is_list_like(values) else [values]))


def _group_named(typed: str, grouping: Grouping) -> str:
    def key(name: object) -> str:
        return tidy(str(name)).casefold().replace(", ", ",")

    for name in grouping.groups.names:
        if key(name) == key(typed):
            return name
    hint = suggest(str(typed), grouping.groups.names)
    raise InputError(f"No clip has '{typed}' as its {', '.join(grouping.by)}. {hint}")
