"""From a user's columns to groups, speakers, languages and scores."""

import ast
import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from fairtone.errors import InputError, suggest
from fairtone.io.tables import column_key, commonest_spellings, tidy

if TYPE_CHECKING:
    from langcodes import Language

UNKNOWN = "unknown"
ALL_CLIPS = "all clips"
FEMALE = frozenset({"f", "female", "females", "woman", "women", "female_feminine"})
MALE = frozenset({"m", "male", "males", "man", "men", "male_masculine"})
COMMON_VOICE_GENDERS = {
    "male_masculine": "male",
    "female_feminine": "female",
    "do_not_wish_to_say": "",
}
"""What its newer releases write, each with what the earlier ones did."""
_LOOKS_MISSING = frozenset(
    {"na", "n/a", "n.a.", "#n/a", "<na>", "nan", "null", "none", "nil", "missing", "-", "--", "?"}
    | {"not given", "not specified", "unspecified", "undefined", "unk"}
)
# Every pair of groups is compared, so time and memory grow with the square of their number.
MAX_GROUPS = 2000
CLIP_COLUMNS = (
    "clip",
    "clip_id",
    "audio",
    "file",
    "filename",
    "path",
    "utterance",
    "utt_id",
    "id",
    "utterance_id",
    "utt",
    "file_name",
    "audio_filepath",
    "audio_path",
    "wav",
)
SYSTEM_COLUMNS = (
    "system",
    "model",
    "system_name",
    "model_name",
    "method",
    "frontend",
    "front_end",
)
TEXT_COLUMNS = ("text", "sentence", "transcription", "transcript")
"""What Common Voice, FLEURS and others call the transcript."""
LANGUAGE_COLUMNS = ("language", "lang", "locale")
# With an ending from the second list or none, in any case and spacing. The first that fits counts.
_SPEAKER_NAMES = ("speaker", "singer", "spk", "spkr", "talker", "client", "subject", "participant")
_SPEAKER_ENDINGS = ("", "id", "ids", "s", "idx", "no", "nr", "number", "code", "label", "name")
_NUMBER = r"-?\d+(?:\.\d+)?"
_WHOLE_NUMBER = re.compile(r"^(-?\d+)[.,]0{1,2}$")
_WRITTEN_LIST = re.compile(r"""\[\s*(["'].*["']\s*)?\]""", re.DOTALL)
# A label that ends in a number or, as the labels of bins do, in a range.
_NUMBERED = re.compile(rf"(|.*? )(under )?({_NUMBER})(?: to (?:under )?{_NUMBER}| and over)?")


@dataclass(frozen=True, eq=False)
class Labels:
    """A column of names. ``codes`` holds an index into ``names`` for each clip, or -1."""

    codes: np.ndarray
    names: list[str]


def column_names(columns: str | Sequence[str], argument: str) -> list[str]:
    names = list(dict.fromkeys(columns)) if pd.api.types.is_list_like(columns) else [columns]
    if not names or not all(isinstance(name, str) for name in names):
        raise InputError(f"'{argument}' must be a column's name, or a list of one or more names.")
    return list(map(str, names))


def default_speaker_column(table: pd.DataFrame) -> str | None:
    """Return the column that has a usual name for speakers, and names some."""
    columns = {re.sub(r"[\W_]", "", column_key(str(name))): name for name in table.columns}
    usual = [noun + ending for noun in _SPEAKER_NAMES for ending in _SPEAKER_ENDINGS]
    usual += [f"id{noun}" for noun in _SPEAKER_NAMES]
    for name in filter(None, map(columns.get, usual)):
        if (read_column(table, name).dropna() != "").any():
            return name
    return None


def find_column(table: pd.DataFrame, *names: str) -> str | None:
    """Return the first of these columns that a table has, in any case and spacing."""
    name_of = {column_key(str(name)): name for name in table.columns}
    for name in names:
        if name in table.columns:
            return name
        if column_key(name) in name_of:
            return name_of[column_key(name)]
    return None


def default_clip_column(table: pd.DataFrame) -> str | None:
    return find_column(table, *CLIP_COLUMNS)


def read_texts(table: pd.DataFrame, name: str) -> list[str]:
    """Read a column as it is written, with an empty text for a missing cell."""
    codes, values = _factorised(table, name)
    return np.array([*map(_as_text, values.tolist()), ""], dtype=object)[codes].tolist()


def read_answers(table: pd.DataFrame, name: str) -> list[str]:
    """Read transcripts or classes. A list of one, even written as text, stands for its item."""
    answers = []
    for row, cell in read_column(table, name).items():
        items = cell
        if isinstance(cell, str) and _WRITTEN_LIST.fullmatch(cell):
            with suppress(SyntaxError, ValueError):
                items = ast.literal_eval(cell)
        if isinstance(items, list | tuple | np.ndarray):
            if len(items) > 1:
                raise InputError(
                    f"Row {row}: {name} holds a list of {len(items)}. Give one text in each row: "
                    "the best of several candidates, or its words with spaces between them."
                )
            items = next(iter(items), "")
        answers.append(items)
    return read_texts(pd.DataFrame({name: pd.Series(answers, dtype=object)}), name)


def read_labels(table: pd.DataFrame, name: str, *, keep_case: bool = False) -> Labels:
    """Read a column as text, with the spellings of one label merged. Ids must ``keep_case``."""
    codes, values = _factorised(table, name)
    texts = list(map(_as_text, values.tolist()))
    uses: Counter[str] = Counter()
    for text, count in zip(texts, np.bincount(codes + 1)[1:].tolist(), strict=True):
        uses[text] += count
    spelling_of = commonest_spellings(uses, keep_case=keep_case)
    names = list(dict.fromkeys(filter(None, map(spelling_of.get, texts))))
    code_of = {name: code for code, name in enumerate(names)}
    merged = np.array([code_of.get(spelling_of[text], -1) for text in texts] + [-1])
    return Labels(merged[codes], names)


def read_groups(table: pd.DataFrame, by: list[str], cased_column: str = "") -> Labels:
    """Return each clip's group. An intersection is unknown if any of its parts is."""
    parts = [
        read_labels(table, name, keep_case=True)
        if cased_column and column_key(str(name)) == column_key(cased_column)
        else _with_synonyms_merged(read_labels(table, name), name)
        for name in by
    ]
    is_known = np.ones(len(table), dtype=bool)
    for part in parts:
        is_named = np.array([is_given(name) for name in part.names] + [False])
        is_known &= is_named[part.codes]
    if not is_known.any():
        raise InputError(
            f"No row has a value for {' and '.join(map(repr, by))}. "
            "Fill it in, or group by another column."
        )

    combined = np.zeros(np.sum(is_known), dtype=int)
    for part in parts:
        combined, _ = pd.factorize(combined * len(part.names) + part.codes[is_known])
    # Any one clip of a group holds the values that name it.
    examples = np.zeros(combined.max() + 1, dtype=int)
    examples[combined] = np.flatnonzero(is_known)
    if len(examples) > MAX_GROUPS:
        raise InputError(
            f"Grouping by {', '.join(by)} gives {len(examples):,} groups, and at most "
            f"{MAX_GROUPS:,} can be compared. Put the values into broader groups first; "
            f"numbers go into bins with {by[-1]}:3."
        )
    values = [[part.names[part.codes[row]] for part in parts] for row in examples]
    order = sorted(range(len(values)), key=lambda group: list(map(_sort_key, values[group])))
    codes = np.full(len(table), -1)
    codes[is_known] = np.argsort(order)[combined]
    return Labels(codes, [_group_name(values[group]) for group in order])


def group_cells(table: pd.DataFrame, name: str) -> np.ndarray:
    """Return a column with one name for each of its groups, and '' where none is given."""
    labels = _with_synonyms_merged(read_labels(table, name), name)
    return np.array([*labels.names, ""], dtype=object)[labels.codes]


def _with_synonyms_merged(labels: Labels, column: str) -> Labels:
    """Give the names of one gender or language, such as M and male, their commonest form."""
    uses = np.bincount(labels.codes + 1, minlength=len(labels.names) + 1)[1:]
    commonest: dict[object, int] = {}
    codes = np.full(len(labels.names) + 1, -1)
    for code in np.argsort(-uses, stable=True):
        codes[code] = commonest.setdefault(meaning(labels.names[code], column), code)
    names = [COMMON_VOICE_GENDERS.get(name.casefold(), name) for name in labels.names]
    return Labels(codes[labels.codes], names)


def meaning(name: str, column: str) -> object:
    """Return what the names of one gender or language share, and any other name as it is."""
    # More than a word, as in en-GB or 'English (India)', may name a variety.
    if name.isalpha() and column_key(str(column)) in LANGUAGE_COLUMNS:
        return _language(name) or name
    return next((words for words in (FEMALE, MALE) if name.casefold() in words), name)


def is_given(value: str) -> bool:
    return COMMON_VOICE_GENDERS.get(value.casefold(), value.casefold()) not in ("", UNKNOWN)


def without_values(
    table: pd.DataFrame, terms: Iterable[str], missing: Collection[str]
) -> pd.DataFrame:
    """Empty the cells that say ``missing``, in any case, in the columns that ``terms`` name."""
    keys = {column_key(name) for term in terms for name in (term, term.rpartition(":")[0])}
    words = set(map(value_key, missing))
    emptied = {}
    for name in table.columns if words else ():
        if column_key(str(name)) in keys:
            cells = pd.Series(read_texts(table, name), table.index)
            emptied[name] = table[name].mask(cells.map(value_key).isin(words).to_numpy())
    return table.assign(**emptied)


def value_key(value: str) -> str:
    """Return what the spellings of a value share, such as NA and na, or -1 and -1.0."""
    return _WHOLE_NUMBER.sub(r"\1", tidy(value).casefold())


def male_and_female(names: Collection[str]) -> tuple[str, str] | None:
    """Return the two groups of the signed gap, if exactly one group is named as each."""
    male, female = ([n for n in names if n.casefold() in words] for words in (MALE, FEMALE))
    return (male[0], female[0]) if len(male) == len(female) == 1 else None


def case_variants(ids: Iterable[str]) -> list[str]:
    """Return the ids that differ from another one in letter case alone."""
    distinct = list(dict.fromkeys(ids))
    uses = Counter(map(str.casefold, distinct))
    return sorted((name for name in distinct if uses[name.casefold()] > 1), key=str.casefold)


def plain_id(text: str) -> str:
    """Make 002 and 2.0 one id, as a spreadsheet does."""
    return re.sub(r"^0*(\d+)(\.0)?$", r"\1", tidy(text))


def missing_look_alikes(values: Iterable[str]) -> list[str]:
    """Return the values that other programs write for one that is not known."""
    return [value for value in dict.fromkeys(values) if value.casefold() in _LOOKS_MISSING]


def read_scores(table: pd.DataFrame, name: str) -> np.ndarray:
    """Return finite numbers, with NaN where a clip has no score."""
    column = read_column(table, name)
    if not pd.api.types.is_numeric_dtype(column):
        column = column.astype(object)
        column = column.mask(column.astype(str).str.strip() == "")
    scores = pd.to_numeric(column, errors="coerce").to_numpy(dtype=float, na_value=np.nan)
    is_bad = ~np.isfinite(scores) & column.notna().to_numpy()
    if is_bad.any():
        row = int(np.argmax(is_bad))
        raise InputError(
            f"Row {column.index[row]}: {name} '{column.iloc[row]}' is not a finite number. "
            "Correct it, or leave it empty if the clip has no score."
        )
    return scores


def read_column(table: pd.DataFrame, name: str) -> pd.Series:
    if table.columns.nlevels > 1:
        raise InputError("The table's columns have several levels. Give each column one name.")
    if name not in table.columns:
        hint = suggest(str(name), map(str, table.columns))
        raise InputError(f"The table has no column '{name}'. {hint}")
    if list(table.columns).count(name) > 1:
        raise InputError(f"The table has two columns called '{name}'. Rename one.")
    return table[name]


def _factorised(table: pd.DataFrame, name: str) -> tuple[np.ndarray, pd.Index]:
    try:
        return pd.factorize(read_column(table, name))
    except TypeError as error:
        raise InputError(
            f"The column '{name}' holds lists or other collections. Give one value in each row."
        ) from error


def _as_text(value: object) -> str:
    # One missing cell turns a pandas column of whole numbers into floats.
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def _sort_key(value: str) -> tuple[str, float, bool]:
    if numbered := _NUMBERED.fullmatch(value):
        return numbered[1].casefold(), float(numbered[3]), not numbered[2]
    return value.casefold(), -np.inf, False


def _group_name(values: list[str]) -> str:
    """Join an intersection's values, so that two intersections never share a name."""
    if len(values) == 1:
        return values[0]
    return ", ".join(f'"{value}"' if ", " in value else value for value in values)


@lru_cache(maxsize=4096)
def language_code(name: str) -> str:
    """Return ``vi`` for Vietnamese, vi, vie or vi-VN, and '' for what names no language."""
    if not (language := _language(name)):
        return ""
    # Common Voice files Cantonese under zh-HK.
    if (language.language, language.territory) == ("zh", "HK"):
        return "yue"
    return language.language or ""


def _language(name: str) -> "Language | None":
    name = tidy(name)
    if not name or missing_look_alikes([name]):
        return None
    import langcodes

    try:
        language = langcodes.get(name) if langcodes.tag_is_valid(name) else langcodes.find(name)
    except LookupError:
        return None
    return langcodes.get(langcodes.standardize_tag(language, macro=True))


def clip_languages(rows: pd.DataFrame) -> list[str]:
    return list(map(language_code, column_texts(rows, *LANGUAGE_COLUMNS)))


def column_texts(rows: pd.DataFrame, *keys: str) -> list[str]:
    """Read the first of these columns that a table has, in any case, or else blanks."""
    column = find_column(rows, *keys)
    return read_texts(rows, column) if column else [""] * len(rows)
