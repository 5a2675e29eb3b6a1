"""Encoding attributes as numbers. The encoding is fitted on the train clips alone."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from fairtone.corpus.bins import bin_choices, with_bins
from fairtone.corpus.groups import UNKNOWN, read_groups
from fairtone.errors import InputError, suggest
from fairtone.io.tables import Table, column_key, merge_spellings
from fairtone.models.heads import NO_GROUP

_BINS_OF_A_NUMBER = 3


@dataclass(frozen=True, eq=False)
class Attribute:
    """A categorical, binned or continuous attribute.

    ``classes`` names its categories, which are bins if it has ``edges``. An attribute with no
    classes is continuous, and is standardised by ``mean`` and ``deviation``.
    """

    name: str
    column: str
    classes: list[str] = field(default_factory=list)
    edges: np.ndarray | None = None
    mean: float = 0
    deviation: float = 1

    def read(self, rows: pd.DataFrame) -> np.ndarray:
        """Return each row's class index or z-score. An unknown value or a new class gives NaN."""
        cells = rows.get(self.column, pd.Series("", rows.index)).fillna("")
        if self.classes and self.edges is None:
            # The classes come first, so a row that is spelt another way is matched with them.
            spelt = merge_spellings(pd.Series([*self.classes, *cells], dtype=str))
            codes = {name: code for code, name in enumerate(spelt[: len(self.classes)])}
            return spelt[len(self.classes) :].map(codes).to_numpy(dtype=float)
        numbers = _numbers(cells, self.column)
        if self.edges is None:
            return (numbers - self.mean) / self.deviation
        return np.where(np.isnan(numbers), np.nan, self.edges.searchsorted(numbers, "right"))


@dataclass(frozen=True, eq=False)
class TrainGroups:
    """The combinations of classes that the train clips have."""

    attributes: list[Attribute]
    combinations: list[tuple[int, ...]]

    @property
    def cells(self) -> list[dict[str, str]]:
        """Each group's class by attribute."""
        return [
            {part.name: part.classes[n] for part, n in zip(self.attributes, codes, strict=True)}
            for codes in self.combinations
        ]

    def read(self, rows: pd.DataFrame) -> np.ndarray:
        numbers = {codes: number for number, codes in enumerate(self.combinations)}
        values = read_all(self.attributes, rows).tolist()
        return np.array([numbers.get(tuple(row), NO_GROUP) for row in values], dtype=int)


def joined(tables: Iterable[pd.DataFrame]) -> pd.DataFrame:
    """Stack the rows of several corpora. A column that one lacks is unknown there."""
    return pd.concat(list(tables) or [pd.DataFrame()], ignore_index=True).fillna("")


def read_all(attributes: Sequence[Attribute], rows: pd.DataFrame) -> np.ndarray:
    """Return the encoded value of each attribute in each row, (rows, attributes)."""
    return np.array([part.read(rows) for part in attributes]).reshape(-1, len(rows)).T


def fit_attributes(rows: pd.DataFrame, by: Sequence[str]) -> list[Attribute]:
    return [_fit(rows, term) for term in dict.fromkeys(by)]


def fit_groups(rows: pd.DataFrame, by: Sequence[str]) -> TrainGroups:
    """Form groups from every combination of classes. A continuous attribute is binned first."""
    attributes = [
        part if part.classes else _fit(rows, f"{part.column}:{_BINS_OF_A_NUMBER}")
        for part in fit_attributes(rows, by)
    ]
    values = read_all(attributes, rows)
    known = np.unique(values[~np.isnan(values).any(axis=1)].astype(int), axis=0)
    if len(known) < 2:
        raise InputError(
            f"The train clips that have {' and '.join(by)} make fewer than two groups. "
            "Fill in those columns, or name fewer in 'method.by'."
        )
    return TrainGroups(attributes, list(map(tuple, known.tolist())))


def column_of(term: str, rows: pd.DataFrame) -> str:
    """Return the column that ``age`` or ``age:3`` reads."""
    return column_key(term if column_key(term) in rows else term.rpartition(":")[0] or term)


def _fit(rows: pd.DataFrame, term: str) -> Attribute:
    if (column := column_of(term, rows)) not in rows or not any(rows[column]):
        others = [name for name in rows if name not in ("audio", "notes", "f0", "split", column)]
        raise InputError(
            f"'method.by' names '{term}', which no train clip has. "
            + (suggest(column, others) if others else "Add a corpus that has it.")
        )
    if column != column_key(term):
        return _fit_bins(rows, column, term.rpartition(":")[2].strip())
    if column != "speaker" and bin_choices(rows[[column]]):
        numbers = _numbers(rows[column], column)
        return Attribute(column, column, mean=np.nanmean(numbers), deviation=np.nanstd(numbers))
    return _checked(Attribute(column, column, read_groups(rows, [column]).names))


def _fit_bins(rows: pd.DataFrame, column: str, rule: str) -> Attribute:
    term = f"{column}:{rule}"
    labels = read_groups(*with_bins(rows, [term]))
    numbers = _numbers(rows[column], column)
    # A bin that no train clip lies in goes to the one below it.
    edges = np.array([numbers[labels.codes == code].min() for code in range(1, len(labels.names))])
    if not rule.isdecimal():
        asked = np.array(rule.strip("/").split("/"), dtype=float)
        edges = asked[asked.searchsorted(edges, "right") - 1]
    return _checked(Attribute(term, column, labels.names, edges))


def _checked(attribute: Attribute) -> Attribute:
    if len(attribute.classes) < 2:
        raise InputError(
            f"'method.by' names '{attribute.name}', but every train clip that has it is "
            f"'{attribute.classes[0]}'. Add clips of another group, or name another column."
        )
    return attribute


def _numbers(cells: pd.Series, column: str) -> np.ndarray:
    known = cells.mask(cells.str.lower() == UNKNOWN, "").astype(str).to_frame(column)
    return Table("'method.by'", known).numbers(column, allow_empty=True)
