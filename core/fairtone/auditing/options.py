"""How the rows of a table are grouped and compared."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from fairtone.corpus import groups as columns
from fairtone.corpus.bins import with_bins, with_fixed_edges
from fairtone.errors import InputError, suggest
from fairtone.io.tables import column_key
from fairtone.stats.gaps import POWER
from fairtone.stats.grouping import EACH_CLIP, Grouping, read_grouping, read_held
from fairtone.tasks.classes import KEEP, keeps_case
from fairtone.tasks.error_rates import with_lengths_in_words

MAX_GAP, MIN_RATIO = "--max-gap", "--min-ratio"
WORST_SCORE, MAX_DROP = "--worst-score", "--max-drop"
_TEXT_COLUMNS = (*columns.TEXT_COLUMNS, "prompt", "text_id", "sentence_id")


@dataclass(frozen=True)
class Options:
    """The arguments that the public functions share. No ``by`` makes one group."""

    by: tuple[str, ...] = ()
    speaker: str | None = None
    second_unit: str | None = None
    """The second column of ``speaker``, if two were given."""
    system: str | None = None
    seed: str | None = None
    min_speakers: int = 1
    only: tuple[str, ...] = ()
    reference_group: str | None = None
    missing: tuple[str, ...] = ()
    max_gap: float | None = None
    min_ratio: float | None = None
    worst_score: float | None = None
    max_drop: float | None = None
    adjust: tuple[str, ...] = ()
    speakers_needed: float | None = None
    power: float = POWER
    language: str | None = None
    text_column: str = ""
    """The column of reference texts, if it has no usual name."""
    cased_column: str = ""
    """The column of classes, if those that differ in case are distinct."""

    @classmethod
    def given(cls, arguments: Mapping[str, Any]) -> "Options":
        """Take them from the arguments of a public function, which have the same names."""
        options = {key.name: arguments[key.name] for key in fields(cls) if key.name in arguments}
        # Where there are no systems, the argument ``seed`` is that of a sample.
        if "system" not in options:
            options.pop("seed", None)
        options["by"] = tuple(columns.column_names(options["by"], "by"))
        for name in "only", "missing", "adjust":
            options[name] = tuple(dict.fromkeys(_texts(options.get(name))))
        if pd.api.types.is_list_like(options.get("speaker")):
            first, *others = columns.column_names(options["speaker"], "speaker")
            if len(others) > 1:
                raise InputError("A row can belong to one or two units. Name at most two columns.")
            options |= {"speaker": first, "second_unit": others[0] if others else None}
        if options.get("reference_group") is not None:
            options["reference_group"] = str(options["reference_group"])
        options["text_column"] = arguments.get("reference") or ""
        if arguments.get("class_case") == KEEP:
            options["cased_column"] = str(arguments.get("label") or "label")
        return cls(**options)

    def __post_init__(self) -> None:
        roles = self.speaker, self.second_unit, self.system, self.seed
        named = [*self.by, *self.adjust, *(name for name in roles if name is not None)]
        if not all(str(name).strip() for name in named):
            raise InputError("A column's name is empty. Write, for example, --by gender,age.")
        if not isinstance(self.min_speakers, int | np.integer) or self.min_speakers < 1:
            raise InputError(f"--min-speakers must be 1 or more, not {self.min_speakers!r}.")
        if both := [name for name in self.adjust if column_key(name) in map(column_key, self.by)]:
            raise InputError(f"'{both[0]}' makes the groups, so it cannot also be held equal.")
        check_study_size(self.speakers_needed, self.power)
        for flag, limit in self.limits.items():
            if not isinstance(limit, Real) or not math.isfinite(limit):
                raise InputError(f"{flag} must be a number, not {limit!r}.")
            if flag in (MAX_GAP, MAX_DROP) and limit < 0:
                raise InputError(
                    f"{flag} must be 0 or more, not {limit:g}. Write 0.05 for 5 points."
                )
        if self.min_ratio is not None and not 0 <= self.min_ratio <= 1:
            raise InputError(
                f"--min-ratio must be from 0 to 1, not {self.min_ratio:g}. "
                "Write 0.8 for four fifths, or 80%."
            )

    @property
    def limits(self) -> dict[str, float]:
        """The gates that are set, by their flags."""
        limits = {
            MAX_GAP: self.max_gap,
            MIN_RATIO: self.min_ratio,
            WORST_SCORE: self.worst_score,
            MAX_DROP: self.max_drop,
        }
        return {flag: limit for flag, limit in limits.items() if limit is not None}

    @property
    def runs(self) -> list[str]:
        """The columns that name each row's system and seed."""
        return [name for name in (self.system, self.seed) if name]

    def column_that_keeps_case(self, table: pd.DataFrame) -> str:
        """Return ``cased_column``. A stored audit has no arguments, so there its clips tell."""
        return self.cased_column or ("label" if keeps_case(table) else "")

    def grouping(self, table: pd.DataFrame) -> Grouping:
        table = with_lengths_in_words(table)
        if not self.by:
            table = table.assign(clips=columns.ALL_CLIPS)
        by, cased = self.by or "clips", self.column_that_keeps_case(table)
        grouping = read_grouping(table, by, self.speaker, self.seed, self.missing, cased)
        grouping = replace(
            grouping,
            min_speakers=self.min_speakers,
            reference_group=self.reference_group and _group_named(self.reference_group, grouping),
            are_clips_independent=self.speaker == EACH_CLIP,
        )
        terms = [*self.adjust, *filter(None, [self.second_unit])]
        table = columns.without_values(table, terms, self.missing)
        table, held = with_bins(table, list(self.adjust))
        grouping = replace(grouping, held={name: read_held(table, name) for name in held})
        if self.second_unit:
            labels = columns.read_labels(table, self.second_unit, keep_case=True)
            return grouping.with_second(self.second_unit, labels)
        name_of = {column_key(str(name)): name for name in table if name not in grouping.by}
        for key in column_key(self.text_column), *_TEXT_COLUMNS:
            if key and key in name_of and grouping.can_be_tested:
                texts = pd.Series(columns.read_answers(table, name_of[key]), name=name_of[key])
                return grouping.with_own_texts(texts)
        return grouping

    def with_fixed_bins(self, table: pd.DataFrame) -> "Options":
        """Return options that give any part of this table the groups that it has in the whole.

        Bins of equal size would otherwise be cut anew.
        """
        known = columns.without_values(with_lengths_in_words(table), self.by, self.missing)
        return replace(self, by=tuple(with_fixed_edges(known, self.by)))

    def select(self, table: pd.DataFrame) -> tuple[np.ndarray, "Options"]:
        """Return which rows ``only`` keeps, and options that give those rows the same groups."""
        if not self.only:
            return np.ones(len(table), dtype=bool), self
        grouping = self.grouping(table)
        names = [_group_named(name, grouping) for name in self.only]
        if grouping.reference_group:
            names.append(grouping.reference_group)
        is_kept = np.isin(grouping.groups.codes, list(map(grouping.groups.names.index, names)))
        return is_kept, replace(self.with_fixed_bins(table), only=())


def check_study_size(gap: float | None, power: float) -> None:
    if gap is not None and not (isinstance(gap, Real) and 0 < gap < math.inf):
        raise InputError(f"The gap to find must be above 0, not {gap!r}. Write 0.05 for 5 points.")
    if not (isinstance(power, Real) and 0 < power < 1):
        raise InputError(f"The power must be between 0 and 1, not {power!r}. Write 0.8 for 80%.")


def _texts(values: Any) -> tuple[str, ...]:
    """Take one value or several, as an argument such as ``only`` may be given."""
    if values is None:
        return ()
    return tuple(map(str, values if pd.api.types.is_list_like(values) else [values]))


def _group_named(typed: str, grouping: Grouping) -> str:
    def key(name: str) -> list[object]:
        text = columns.value_key(name)
        values = re.split(", ?", text) if len(grouping.by) > 1 else [text]
        return [len(values), *map(columns.meaning, values, grouping.by)]

    if typed in grouping.groups.names:
        return typed
    for name in grouping.groups.names:
        if key(name) == key(typed):
            return name
    hint = suggest(str(typed), grouping.groups.names)
    raise InputError(f"No clip has '{typed}' as its {', '.join(grouping.by)}. {hint}")
