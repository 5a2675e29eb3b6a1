"""The one error, the one warning and the caveats that people are meant to read."""

import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from difflib import get_close_matches

_MAX_LISTED_PROBLEMS = 20
# `warnings.catch_warnings` would also take the warnings of other threads, such as other browsers'.
_collected: ContextVar[list[str] | None] = ContextVar("collected", default=None)


class InputError(ValueError):
    """A file or option cannot be used. The message names it, the cause and the fix."""


class InputWarning(UserWarning):
    """A file was read, but not all of it. The message names it and says what was left out."""


@dataclass(frozen=True)
class Caveat:
    """``code`` names its kind. A serious one comes before the findings."""

    code: str
    text: str
    is_serious: bool = False


SYNTHETIC = Caveat("synthetic", "The audio is synthetic, and says nothing about real voices.")


def caveats_json(caveats: Iterable[Caveat]) -> list[dict[str, str]]:
    return [{"code": caveat.code, "text": caveat.text} for caveat in caveats]


def warn(message: str) -> None:
    """Give an `InputWarning`, or add it to the list of `collecting_warnings`."""
    if (collected := _collected.get()) is None:
        warnings.warn(message, InputWarning, stacklevel=3)
    elif message not in collected:
        collected.append(message)


@contextmanager
def collecting_warnings(messages: list[str]) -> Iterator[None]:
    """Add what a block passes to `warn`, in this thread, to ``messages``."""
    token = _collected.set(messages)
    try:
        yield
    finally:
        _collected.reset(token)


@contextmanager
def noting(problems: list[str]) -> Iterator[None]:
    """Add a block's `InputError` to ``problems``, so that the other files are still read."""
    try:
        yield
    except InputError as error:
        problems.append(str(error))


def refuse_if_any(problems: Iterable[str]) -> None:
    """Raise one error with a line for each problem in a corpus's files."""
    found = list(dict.fromkeys(problems))
    if len(found) == 1:
        raise InputError(found[0])
    if found:
        lines = [f"There are {len(found):,} problems."]
        lines += [f"- {problem}" for problem in found[:_MAX_LISTED_PROBLEMS]]
        if len(found) > _MAX_LISTED_PROBLEMS:
            lines.append("Those are the first. 'fairtone corpus check' lists all of a corpus's.")
        raise InputError("\n".join(lines))


def suggest(name: str, known: Iterable[str]) -> str:
    """Return a sentence that offers the nearest known name, or else lists them all."""
    choices = list(known)
    if nearest := get_close_matches(name, choices, n=1):
        return f"Did you mean '{nearest[0]}'?"
    return f"Choose from: {', '.join(choices)}."
