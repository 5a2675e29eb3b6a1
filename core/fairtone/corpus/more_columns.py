"""Adding columns to a table of clips: from further tables, and from the parts of an id."""

import os
import posixpath
import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from fairtone.corpus.groups import (
    CLIP_COLUMNS,
    UNKNOWN,
    default_clip_column,
    default_speaker_column,
    find_column,
    plain_id,
    read_texts,
    without_values,
)
from fairtone.corpus.manifest import Corpus, split_names
from fairtone.errors import InputError, suggest
from fairtone.io.audio import AUDIO_SUFFIXES
from fairtone.io.tables import Table, column_key, merge_spellings, read_table, tidy
from fairtone.wording import NAMELY, counted, some_of

# Any other ending may be part of a name, as in j.lee, unless a whole column has it.
_SUFFIXES = {*AUDIO_SUFFIXES, ".csv", ".tsv", ".txt", ".json", ".lab", ".mid", ".midi", ".npy"}
_SUFFIXES |= {".npz", ".pt", ".pkl", ".raw", ".pcm", ".avi", ".stm", ".rttm"}
_ENDING = r"(\.[a-z][a-z0-9]{1,3})$"
_FIELD = re.compile(r"\{([^\W\d]\w*|)\}")
_NUMBER = r"[\d.]*"
_MOST_FOLDERS = 3


@dataclass(eq=False)
class Extended:
    """A table, and what there is to say of the columns that it has gained."""

    table: pd.DataFrame
    remarks: list[str] = field(default_factory=list)
    unmatched: dict[str, np.ndarray] = field(default_factory=dict)
    """For each column that was joined, the rows for which its table has no entry."""
    unused: dict[str, int] = field(default_factory=dict)
    """For each column that was joined, how many of its values no row has taken."""
    sources: dict[str, Table] = field(default_factory=dict)
    """For each column that was joined, its own table's row for each of these rows."""

    def extract(self, rule: str) -> None:
        """With names in the pattern, ``COL`` is read. With one unnamed group, ``COL`` is made."""
        pattern, typed, table = _pattern(rule), rule.partition("=")[0].strip(), self.table
        if pattern.groupindex:
            source, made = find_column(table, typed), list(pattern.groupindex)
        else:
            source, made = default_clip_column(table) or table.columns[0], [typed]
        if source is None:
            hint = suggest(typed, map(str, table.columns))
            raise InputError(f"There is no column '{typed}' to extract from. {hint}")
        if taken := find_column(table, *made):
            raise InputError(f"The table already has a column '{taken}'. Use another name.")
        # Ids repeat, so each is searched once.
        codes, values = pd.factorize(pd.Series(read_texts(table, source), dtype=object))
        ids = pd.Series(values, dtype=object)
        # A pattern with no slash is for the file's own name.
        folders = None if "/" in pattern.pattern else 0
        stems = ids.map(partial(_without_extension, folders=folders))
        parts = stems.astype(object).str.extract(pattern)
        is_miss = parts.isna().all(axis=1)
        parts[is_miss] = ids[is_miss].str.extract(pattern)
        misses = list(values[codes][parts.isna().all(axis=1).to_numpy()[codes]])
        if len(misses) == len(table):
            example = some_of(values[:1])
            raise InputError(f"'{rule}' fits no value of '{source}', such as '{example}'.")
        if misses:
            count = counted(len(misses), "row")
            self.remarks.append(f"'{rule}' does not fit {count}. {NAMELY}{some_of(misses)}.")
        parts = parts.rename(columns={0: typed}).fillna("")
        self.table = table.assign(**{name: parts[name].to_numpy()[codes] for name in made})

    def join(self, more: Table) -> None:
        more = replace(more, cells=more.cells.drop_duplicates())
        cells, pairs = more.cells, _shared_columns(self.table, more)
        rows, column = _matching_rows(self.table, more, pairs)
        is_matched, count = rows >= 0, counted(len(rows), "row")
        self.remarks += more.remarks
        self.remarks.append(f"{is_matched.sum():,} of {count} matched {more.name} by '{column}'.")
        if others := some_of([name for name in pairs if name != column]):
            self.remarks.append(f"Both tables have {others}. Those of {more.name} are not used.")

        is_taken = np.isin(np.arange(len(cells)), rows)
        left_over = cells[~is_taken]
        if "split" in cells:
            # A manifest also lists the splits that were not scored.
            left_over = left_over[left_over["split"].isin(cells["split"][is_taken])]
        added = cells[[key for key in cells if find_column(self.table, key) is None]].iloc[rows]
        added = added.where(np.broadcast_to(is_matched[:, None], added.shape), "")
        for name in added:
            self.table = self.table.assign(**{name: added[name].to_numpy()})
            self.sources[name] = replace(more, cells=added)
            self.unmatched[name] = ~is_matched
            self.unused[name] = int((left_over[name] != "").sum())

    def with_numbers(self, terms: Iterable[str], missing: Collection[str] = ()) -> pd.DataFrame:
        """Read the joined ones among scores and terms for bins, so that errors name their file."""
        table = self.table
        for term in terms:
            key = column_key(term)
            if source := self.sources.get(key):
                numbers = source.numbers(key, allow_empty=True)
                table = table.assign(**{key: np.where(np.isnan(numbers), "", numbers.astype(str))})
            elif source := self.sources.get(key := key.rpartition(":")[0]):
                cells = without_values(source.cells, [key], [UNKNOWN, *missing]).fillna("")
                replace(source, cells=cells).numbers(key, allow_empty=True)
        return table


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
        joined = {key for more in self.metadata for key in more.cells}
        joined -= {column_key(str(name)) for name in table.columns}
        extended, later = Extended(table), []
        for rule in self.extract:
            if column_key(rule.partition("=")[0]) in joined and _pattern(rule).groupindex:
                later.append(rule)
            else:
                extended.extract(rule)
        for more in self.metadata:
            extended.join(more)
        for rule in later:
            extended.extract(rule)
        return extended

    def added_to_corpus(self, corpus: Corpus) -> Corpus:
        if not self:
            return corpus
        extended = self.added_to(corpus.rows)
        rows = extended.table.rename(columns=column_key)
        speaker = default_speaker_column(rows)
        for name in rows.columns.difference([*corpus.rows, "text"]):
            rows[name] = merge_spellings(rows[name], keep_case=name in (speaker, "label"))
        if "split" in rows:
            rows["split"] = split_names(rows["split"])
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


def _shared_columns(table: pd.DataFrame, more: Table) -> dict[str, str]:
    """Return the table's columns that could be joined on, each with its name in ``more``."""
    cells = more.cells
    if pairs := {name: key for key in cells if (name := find_column(table, key))}:
        return pairs
    # Two files may call their clips by different usual names, such as "path" and "file".
    clip, key = default_clip_column(table), default_clip_column(cells)
    if (
        clip
        and key
        and ((rows := _places(table, clip, cells[key])) is None or rows.max(initial=-1) >= 0)
    ):
        return {clip: key}
    # Numbers could match by chance, as an age does a speaker's number.
    ids = cells.iloc[:, 0]
    ids = ids[~ids.str.fullmatch(_NUMBER)]
    for name in table:
        if table[name].isin(set(ids)).mean() > 0.5:
            return {name: cells.columns[0]}
    if clip and key:
        return {clip: key}
    raise InputError(
        f"{more.name} shares no column with the table, so they cannot be joined. It has "
        f"{some_of(list(cells))}. Give the column of clips or speakers one name in both."
    )


def _matching_rows(
    table: pd.DataFrame, more: Table, pairs: dict[str, str]
) -> tuple[np.ndarray, str]:
    """Return each row's place in ``more`` or -1, and the column that it was matched by."""
    fits = {name: _places(table, name, more.cells[key]) for name, key in pairs.items()}
    places = {
        name: rows
        for name, rows in fits.items()
        if rows is not None and not _are_row_numbers(table, more, pairs, name, rows)
    }
    if not places:
        key = next(pairs[name] for name, rows in fits.items() if rows is None)
        repeated = more.cells[key][more.cells[key].map(tidy).duplicated(keep="last")]
        example = next(filter(None, repeated))
        raise InputError(
            f"{more.name} has rows that differ for {key} '{example}'. Keep one of them."
        )
    counts = {name: int(np.sum(rows >= 0)) for name, rows in places.items()}
    speaker = default_speaker_column(table)

    def rank(name: str) -> tuple[int, ...]:
        """Row numbers match every row, and mean nothing."""
        is_id = name == speaker or column_key(str(name)) in CLIP_COLUMNS
        is_named = not more.cells[pairs[name]].str.fullmatch(_NUMBER).all()
        return 2 * counts[name] > max(counts.values()), is_id, is_named, counts[name]

    name = max(places, key=rank)
    if not counts[name]:
        raise InputError(
            f"No row of {more.name} matches the table's '{name}', such as "
            f"'{table[name].iloc[0]}'. Check that the two files belong together."
        )
    return places[name], name


def _are_row_numbers(
    table: pd.DataFrame, more: Table, pairs: dict[str, str], name: str, rows: np.ndarray
) -> bool:
    """Whether a column of numbers pairs rows that their clips' names tell apart."""
    if name == default_speaker_column(table):
        return False
    if not more.cells[pairs[name]].str.fullmatch(_NUMBER).all():
        return False
    for other, key in pairs.items():
        ids = more.cells[key]
        is_clip = key in CLIP_COLUMNS or ids.str.lower().str.endswith(AUDIO_SUFFIXES).any()
        if is_clip and not ids.str.fullmatch(_NUMBER).all():
            ids = ids.map(_without_extension)
            own = pd.Series(read_texts(table, other)).map(_without_extension)
            is_known = (rows >= 0) & own.isin(ids)
            agrees = own[is_known].to_numpy() == ids.to_numpy()[rows[is_known]]
            if 2 * agrees.sum() < len(agrees):
                return True
    return False


def _places(table: pd.DataFrame, name: str, keys: pd.Series) -> np.ndarray | None:
    """Match a column to ``keys`` in the spelling that fits most, or return None if keys repeat."""
    codes, values = pd.factorize(pd.Series(read_texts(table, name)))
    fits = []
    for spell in _spellings(_suffixes(keys) | _suffixes(pd.Series(values))):
        places = pd.Series(np.arange(len(keys)), keys.map(spell)).drop("", errors="ignore")
        if places.index.has_duplicates:
            continue
        matched = places.reindex(values.map(spell), fill_value=-1)
        fits.append(matched.to_numpy()[codes])
        # If both tables have the same folders, ann/1.wav is not bob/1.wav.
        if spell is not tidy and any("/" in key for key in matched.index[matched >= 0]):
            break
    return max(fits, key=lambda rows: np.sum(rows >= 0), default=None)


def _suffixes(ids: pd.Series) -> set[str]:
    endings = ids.astype(str).str.lower().str.extract(_ENDING)[0]
    return _SUFFIXES | set(endings.dropna()) if endings.nunique(dropna=False) == 1 else _SUFFIXES


def _without_extension(text: str, folders: int | None = 0, suffixes: set[str] = _SUFFIXES) -> str:
    """Keep this many of the last folders, or with None all of them."""
    parts = tidy(text).replace("\\", "/").split("/")
    path = "/".join(parts if folders is None else parts[-1 - folders :])
    stem, suffix = posixpath.splitext(path)
    return stem if suffix.lower() in suffixes else path


def _spellings(suffixes: set[str]) -> list[Callable[[str], str]]:
    """From the strictest."""
    stem = partial(_without_extension, suffixes=suffixes)
    in_folders = (partial(stem, folders=count) for count in reversed(range(_MOST_FOLDERS)))
    return [tidy, *in_folders, lambda text: plain_id(stem(text))]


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
