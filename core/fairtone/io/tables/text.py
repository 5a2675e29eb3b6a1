"""Text as people type and save it: its encoding, its spellings, and writing it back safely."""

import math
import re
import unicodedata
from collections.abc import Mapping

import charset_normalizer
import pandas as pd

from fairtone.errors import InputError

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
# What a spreadsheet would run. A signed number with a unit, such as -5 dB, is harmless.
_FORMULA = re.compile(r"'*[=@\t\r]|'+[+-]|[+-](?!\d[\d.]* ?[A-Za-z%]+\Z)")
# The apostrophe that `spreadsheet_csv` puts before it, and that the reader takes off again.
ESCAPED_FORMULA = re.compile(r"^'(?='*[=@+\t\r-])")
# Terminal colours, control characters other than spacing, and marks of no width.
INVISIBLE = re.compile(r"\x1b\[[\d;]*m|[\x00-\x08\x0e-\x1f\x7f\u200b\u200e\u200f\ufeff]")


def decode_text(data: bytes, name: str) -> str:
    # With no sample to speak of, the first encoding that fits the whole file wins. Left to judge
    # how likely the text looks, the library takes a UTF-8 column of "Ж" for Windows-1252.
    text = charset_normalizer.from_bytes(
        data, steps=1, chunk_size=1, threshold=math.inf, cp_isolation=_ENCODINGS
    ).best()
    if text is None:
        raise InputError(f"{name} is not text, or has a rare encoding. Save it in UTF-8.")
    return str(text)


def column_key(header: str) -> str:
    """Return the spelling by which a column is found, whatever its case and spacing."""
    return re.sub(r"[\s_-]+", "_", tidy(header).lower())


def merge_spellings(values: pd.Series, *, keep_case: bool = False) -> pd.Series:
    """Give labels that differ only in how they were typed or exported their commonest form.

    That covers case, spacing, accent encoding, letter width, a full stop, and 31.0 for 31.
    """
    uses = values.value_counts(sort=False).to_dict()
    return values.map(commonest_spellings(uses, keep_case=keep_case))


def commonest_spellings(uses: Mapping[str, int], *, keep_case: bool = False) -> dict[str, str]:
    """Return what `merge_spellings` makes of each label, given how often each is used."""
    spelling_of: dict[str, str] = {}
    merged = {}
    for value in sorted(uses, key=lambda value: (-uses[value], len(value), value.swapcase())):
        spelling = tidy(value)
        key = re.sub(r"(?<=\w)\.$", "", unicodedata.normalize("NFKC", spelling))
        # The Turkish İ folds to an i with a second dot.
        key = key if keep_case else key.casefold().replace("i\u0307", "i")
        merged[value] = spelling_of.setdefault(re.sub(r"^(\d+)\.0$", r"\1", key), spelling)
    return merged


def spreadsheet_csv(table: pd.DataFrame) -> bytes:
    """Write a table for download, so that no user's text runs as a formula in a spreadsheet."""

    def as_text(cell: object) -> object:
        return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell

    return table.map(as_text).rename(columns=as_text).to_csv(index=False).encode("utf-8-sig")


def tidy(text: str) -> str:
    """Remove the differences that nobody can see: spacing, zero-width marks, accent encoding."""
    return " ".join(unicodedata.normalize("NFC", INVISIBLE.sub("", text)).split())
