"""How messages count and list things."""

import csv
import io
import math
import re
from collections.abc import Sequence

NAMELY = "Namely, "
"""In a caveat, what follows this names clips or speakers, and so stays out of reports."""
_MAX_NAMED = 5
_MAX_LISTED = 3


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun if number == 1 else plural(noun)}"


def plural(noun: str) -> str:
    if re.search("[^aeiou]y$", noun):
        return f"{noun[:-1]}ies"
    return f"{noun}es" if noun.endswith(("s", "x", "ch", "sh")) else f"{noun}s"


def duration(seconds: float) -> str:
    """Round up, as an estimate of a wait should."""
    if seconds < 90:
        return counted(5 * max(math.ceil(seconds / 5), 1), "second")
    if seconds < 5400:
        return counted(math.ceil(seconds / 60), "minute")
    return counted(math.ceil(seconds / 3600), "hour")


def some_of(names: Sequence[object]) -> str:
    """Name the first few, and count the rest."""
    rest = f" and {len(names) - _MAX_NAMED:,} more" if len(names) > _MAX_NAMED else ""
    return ", ".join(map(str, names[:_MAX_NAMED])) + rest


def listed(names: Sequence[str]) -> str:
    """Name the first few groups, whose names may hold commas, and count the rest."""
    rest = len(names) - _MAX_LISTED
    parts = [*names[:_MAX_LISTED], f"{rest} more"] if rest > 0 else names
    if any("," in part for part in parts):
        return "; ".join(parts)
    return f"{', '.join(parts[:-1])} and {parts[-1]}" if len(parts) > 1 else "".join(parts)


def joined_by_commas(names: Sequence[str]) -> str:
    """Write several names as one option. One that holds a comma gets quotes, as in CSV."""
    line = io.StringIO()
    csv.writer(line, lineterminator="").writerow(names)
    return line.getvalue()


def split_at_commas(text: str) -> list[str]:
    return next(csv.reader([text], skipinitialspace=True)) or [""]


def group_title(name: str, by: Sequence[str]) -> str:
    """A group such as 6-9 says nothing without its column."""
    if len(by) != 1 or any(map(str.isalpha, name)):
        return name
    return f"{by[0].partition(':')[0].replace('_', ' ')} {name}"
