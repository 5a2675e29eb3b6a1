"""How messages count and list things."""

from collections.abc import Sequence

_MAX_NAMED = 5


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def some_of(names: Sequence[object]) -> str:
    """Name the first few, and count the rest."""
    rest = f" and {len(names) - _MAX_NAMED:,} more" if len(names) > _MAX_NAMED else ""
    return ", ".join(map(str, names[:_MAX_NAMED])) + rest
