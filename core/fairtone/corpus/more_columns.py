"""Adding columns to a table of clips: from further tables, and from the parts of an id."""

import os
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from fairtone.corpus.groups import (
    default_clip_column,
    default_speaker_column,
    plain_id,
    read_texts,
)
from fairtone.corpus.manifest import Corpus
from fairtone.errors import InputError, suggest
from fairtone.io.tables import Table, column_key, merge_spellings, read_table, tidy
from fairtone.wording import counted, some_of

_EXTENSION = re.compile(r"\.[A-Za-z][A-Za-z0-9]{1,3}$")
_FIELD = re.compile(r"\{([^\W\d]\w*|)\}")
_MOST_FOLDERS = 3


@dataclass(frozen=True)
class Extended:
    table: pd.DataFrame
    remarks: tuple[str, ...]
    unmatched: dict[str, np.ndarray]
    """For each column that was joined, the rows for which its table has no entry."""
    unused: dict[str, int]
    """For each column that was joined, how many of its values no row has taken."""


@dataclass(frozen=True, eq=False)
class MoreColumns:
    """The arguments ``metadata`` and ``extract``."""

    metadata: tuple[Table, ...] = ()
    extract: tuple[str, ...] = ()

    @classmethod
    def given(cls, metadata: Any = None, extract: Any = None) -> "MoreColumns":
        """Take a path or a DataFrame, ``COL=PATTERN`` or ``{COL: PATTERN}``, or lists of them."""
        if isinstance(extract, Mapping):
            extract = [f"{column}={pattern}" for column, pattern in extract.items()]
        return cls(tuple(map(_as_table, _several(metadata))), tuple(map(str, _several(extract))))

    def __bool__(self) -> bool:
        return bool(self.metadata or self.extract)

    def added_to(self, table: pd.DataFrame) -> Extended:
        """A pattern may make the column to join on, or read a column that was joined."""
        remarks, unmatched, unused = [], dict[str, np.ndarray](), dict[str, int]()
        joined = {key for more in self.metadata for key in more.cells} - set(_keys(table))
        later = [rule for rule in self.extract if column_key(rule.partition("=")[0]) in joined]
        later = [rule for rule in later if _pattern(rule).groupindex]
        for rule in (rule for rule in self.extract if rule not in later):
            table, new_remarks = _extracted(table, rule)
            remarks += new_remarks
        for more in self.metadata:
            added, is_matched, left_over, new_remarks = _joined(table, more)
            unused |= {name: int((left_over[name] != "").sum()) for name in added}
            table = table.assign(**added)
            unmatched |= dict.fromkeys(added, ~is_matched)
            remarks += new_remarks
        for rule in later:
            table, new_remarks = _extracted(table, rule)
            remarks += new_remarks
        return Extended(table, tuple(remarks), unmatched, unused)

    def added_to_corpus(self, corpus: Corpus) -> Corpus:
        if not self:
            return corpus
        extended = self.added_to(corpus.rows)
        rows = extended.table.rename(columns=column_key)
        speaker = default_speaker_column(rows)
        for name in rows.columns.difference([*corpus.rows, "text"]):
            rows[name] = merge_spellings(rows[name], keep_case=name in (speaker, "label"))
        remarks = (*corpus.remarks, *extended.remarks)
        return replace(corpus, rows=rows, remarks=remarks).with_speakers()


def _several(given: Any) -> Sequence[Any]:
    if given is None:
        return ()
    return given if isinstance(given, list | tuple) else [given]


def _as_table(given: object) -> Table:
    if isinstance(given, pd.DataFrame):
        cells = {column_key(str(name)): read_texts(given, name) for name in given}
        return Table("The metadata", pd.DataFrame(cells, dtype=str))
    if not isinstance(given, str | os.PathLike):
        raise InputError(f"Metadata is a path or a DataFrame, not a {type(given).__name__}.")
    return read_table(os.fspath(given), [])


def _keys(table: pd.DataFrame) -> dict[str, str]:
    return {column_key(str(name)): name for name in table.columns}


def _joined(
    table: pd.DataFrame, more: Table
) -> tuple[dict[str, Any], np.ndarray, pd.DataFrame, list[str]]:
    """Join on the shared column, and the way of writing it, that matches most rows.

    Return the new columns, which rows matched, what is left over of ``more``, and remarks.
    """
    names, cells = _keys(table), more.cells.drop_duplicates()
    pairs = [(names[key], key) for key in cells if key in names]
    # Two files may call their clips by different usual names, such as "path" and "file".
    ours, theirs = default_clip_column(table), default_clip_column(cells)
    if not pairs and ours and theirs:
        pairs = [(ours, theirs)]
    if not pairs:
        raise InputError(
            f"{more.name} shares no column with the table, so they cannot be joined. It has "
            f"{some_of(list(cells))}. Give the column of clips or speakers one name in both."
        )
    fits, repeated = [], ""
    for ours, theirs in pairs:
        codes, values = pd.factorize(pd.Series(read_texts(table, ours)))
        for spell in _SPELLINGS:
            ids = cells[theirs].map(spell)
            places = pd.Series(np.arange(len(ids)), ids)[(ids != "").to_numpy()]
            if places.index.has_duplicates:
                repeated = repeated or f"{theirs} '{cells[theirs][ids.duplicated()].iloc[0]}'"
            else:
                fits.append((places.reindex(values.map(spell)).to_numpy()[codes], ours))
    if not fits:
        raise InputError(f"{more.name} has rows that differ for {repeated}. Keep one of them.")
    rows, column = max(fits, key=lambda fit: np.isfinite(fit[0]).sum())
    if not (is_matched := np.isfinite(rows)).any():
        raise InputError(
            f"No row of {more.name} matches the table's '{column}', such as "
            f"'{table[column].iloc[0]}'. Check that the two files belong together."
        )
    rows = np.where(is_matched, rows, -1).astype(int)
    added = {k: np.append(cells[k].to_numpy(object), "")[rows] for k in cells if k not in names}
    remarks = [
        *more.remarks,
        f"{is_matched.sum():,} of {counted(len(table), 'row')} matched {more.name} by '{column}'.",
    ]
    if shared := [ours for ours, _ in pairs if ours != column]:
        remarks.append(f"Both tables have {some_of(shared)}. Those of {more.name} are not used.")
    is_taken = np.isin(np.arange(len(cells)), rows)
    left_over = cells[~is_taken]
    if "split" in cells:
        # A manifest also lists the splits that were not scored.
        left_over = left_over[left_over["split"].isin(cells["split"][is_taken])]
    return added, is_matched, left_over, remarks


def _without_extension(text: str, folders: int = 0) -> str:
    parts = tidy(text).replace("\\", "/").split("/")
    return _EXTENSION.sub("", "/".join(parts[-1 - folders :]))


_SPELLINGS: list[Callable[[str], str]] = [
    tidy,
    *(partial(_without_extension, folders=count) for count in range(_MOST_FOLDERS)),
    lambda text: plain_id(_without_extension(text)),
]


def _pattern(rule: str) -> re.Pattern[str]:
    column, _, text = rule.partition("=")
    if _FIELD.search(text) and "(" not in text:
        parts = _FIELD.split(text)
        parts[::2] = map(re.escape, parts[::2])
        parts[1::2] = [f"(?P<{name}>.+?)" if name.strip("_") else ".+?" for name in parts[1::2]]
        text = f"^{''.join(parts)}$"
    try:
        pattern = re.compile(text)
    except re.error as error:
        raise InputError(f"Cannot read the pattern in '{rule}': {error}.") from error
    if not column.strip() or not (pattern.groupindex or pattern.groups == 1):
        raise InputError(
            f"'{rule}' names no column to make. Write, for example, id={{scene}}-{{city}}-{{}}, "
            "or a regular expression with named groups."
        )
    return pattern


def _extracted(table: pd.DataFrame, rule: str) -> tuple[pd.DataFrame, list[str]]:
    """With names in the pattern, ``COL`` is read. With one unnamed group, ``COL`` is made."""
    pattern, typed, names = _pattern(rule), rule.partition("=")[0].strip(), _keys(table)
    made = dict(pattern.groupindex) or {typed: 1}
    source = names.get(column_key(typed))
    if not pattern.groupindex:
        source = default_clip_column(table) or table.columns[0]
    if source is None:
        raise InputError(f"There is no column '{typed}' to extract from. {suggest(typed, names)}")
    if taken := [name for name in made if column_key(name) in names]:
        raise InputError(f"The table already has a column '{taken[0]}'. Use another name.")
    values = read_texts(table, source)
    matches = [pattern.search(_without_extension(v)) or pattern.search(v) for v in values]
    misses = [value for value, match in zip(values, matches, strict=True) if not match]
    if len(misses) == len(values):
        raise InputError(f"'{rule}' fits no value of '{source}', such as '{values[0]}'.")
    columns = {
        name: [(match[group] or "") if match else "" for match in matches]
        for name, group in made.items()
    }
    remark = f"'{rule}' does not fit {counted(len(misses), 'row')}: {some_of(misses)}."
    return table.assign(**columns), [remark] if misses else []
