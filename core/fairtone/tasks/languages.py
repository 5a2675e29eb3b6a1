"""One code for a language, however a table names it."""

from functools import cache

import pandas as pd

from fairtone.corpus.groups import missing_look_alikes, read_texts
from fairtone.io.tables import column_key, tidy

LANGUAGE_COLUMNS = ("language", "lang", "locale")


@cache
def language_code(name: str) -> str:
    """Return ``vi`` for Vietnamese, vi, vie or vi-VN, and '' for what names no language."""
    name = tidy(name)
    if not name or missing_look_alikes([name]):
        return ""
    import langcodes

    try:
        language = langcodes.get(name) if langcodes.tag_is_valid(name) else langcodes.find(name)
    except LookupError:
        return ""
    language = langcodes.get(langcodes.standardize_tag(language, macro=True))
    # Common Voice files Cantonese under zh-HK.
    if (language.language, language.territory) == ("zh", "HK"):
        return "yue"
    return language.language or ""


def clip_languages(rows: pd.DataFrame) -> list[str]:
    return list(map(language_code, column_texts(rows, *LANGUAGE_COLUMNS)))


def column_texts(rows: pd.DataFrame, *keys: str) -> list[str]:
    """Read the first of these columns that a table has, in any case, or else blanks."""
    name_of = {column_key(str(name)): name for name in rows.columns}
    for key in keys:
        if key in name_of:
            return read_texts(rows, name_of[key])
    return [""] * len(rows)
