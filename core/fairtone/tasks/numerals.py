"""A hypothesis with its numbers written as the reference writes them.

The usual ways to read a numeral aloud come from the rules of Unicode's CLDR.

Only the hypothesis is rewritten, so every system's errors are counted over the same length.

A numeral in the reference is one word, so a wrong reading of it in several words is several
errors.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Levenshtein
from unicode_rbnf import FormatPurpose, RbnfEngine
from unicode_rbnf.engine import RbnfError

from fairtone.tasks.spelling import comparable, normalise

CARDINAL, ORDINAL, YEAR = FormatPurpose.CARDINAL, FormatPurpose.ORDINAL, FormatPurpose.YEAR
NUMERAL = re.compile(r"([0-9]+(?:[.,][0-9]+)*)(st|nd|rd|th|s|er|re|e|[eè]me|ste|de|o|a)?")
"""The digits, and the ending of an ordinal or a decade."""
_ENGLISH_ENDINGS = ("st", "nd", "rd", "th", "s")
# These never write a decimal comma. In other languages either mark may be either.
DECIMAL_POINT_LANGUAGES = ("en", "zh", "yue", "ja", "ko", "th")
_MOST_DIGITS = 15

# Everyday forms that CLDR lacks. Each rule also applies to what the earlier ones gave.
_OTHER_FORMS = {
    "en": (
        ("^one (?=hundred|thousand|[mb]illion)", "a "),
        ("^a ", ""),
        ("^zero (?=point)", ""),
        ("^zero (?=point)", "nought "),
        ("zero", "oh"),
        (r"\boh\b", "o"),
    ),
    "ru": (("^одн(а|у|ой) (?=тысяч)", ""),),
    "de": (("^ein(?=hundert|tausend)", ""),),
    "vi": (("lẻ", "linh"), ("nghìn", "ngàn"), ("mươi bốn", "mươi tư")),
    "zh": (("二(?=[百千万亿])", "两"), ("一(?= )|(?<= )一", "幺")),
    "yue": (("二(?=[百千万亿])", "两"),),
}

Split = Callable[[str], list[str]]
_MARKED_DIGITS = re.compile("[0-9]+(?:[.,][0-9]+)+")
# 100 200 is more likely two numbers.
_SPACED_THOUSANDS = re.compile(r"(?<![\w.,])([1-9]\d?|[1-9]\d\d(?= 0))( \d{3})+\b")


class _Rewrite(NamedTuple):
    """``tokens`` may stand for the hypothesis's tokens from ``start`` up to ``end``."""

    start: int
    end: int
    tokens: list[str]


def with_numerals_as_words(text: str, language: str) -> str:
    """Split the lists 2,1,6,1 and 1.5.1, keep 1,000 and 3.5 whole, and join the French 1 000."""

    def parts(digits: re.Match[str]) -> str:
        return digits[0] if values(digits[0], language) else re.sub("[.,]", " ", digits[0])

    if language not in DECIMAL_POINT_LANGUAGES:
        text = _SPACED_THOUSANDS.sub(lambda digits: digits[0].replace(" ", ""), text)
    return _MARKED_DIGITS.sub(parts, text)


def with_matched_numerals(
    reference: list[str], hypothesis: list[str], languages: tuple[str, ...], split: Split
) -> list[str]:
    """Give each numeral, on either side, the reading that leaves the fewest errors."""
    numerals = {
        token: _readings(token, languages, split) for token in filter(NUMERAL.fullmatch, reference)
    }
    rewrites = list(_to_numerals(hypothesis, numerals))
    known, hypothesis = set(reference), list(hypothesis)
    for place, token in enumerate(hypothesis):
        if not NUMERAL.fullmatch(token):
            continue
        spoken = _readings(token, languages, split)
        choices = [[n] for n, others in numerals.items() if [token] in others or [n] in spoken]
        choices += [reading for reading in spoken if not known.isdisjoint(reading)]
        # Among words, even a wrong numeral is spelt out, so that its characters count alike.
        fallback = [[token]] if numerals else spoken[:1]
        choices += [reading for reading in fallback if reading not in choices]
        if not numerals and len(choices) == 1 and len(choices[0]) == 1:
            # A word for a word can add no error, and needs no search.
            hypothesis[place] = choices[0][0]
        else:
            rewrites += [_Rewrite(place, place + 1, tokens) for tokens in choices]
    return _nearest(reference, hypothesis, rewrites) if rewrites else hypothesis


def with_numerals_excused(reference: list[str], hypothesis: list[str]) -> list[str]:
    """Take any words that stand opposite a numeral as its reading, where none is known."""
    excused: list[str] = []
    edits = Levenshtein.opcodes(reference, hypothesis)
    for is_equal, run in groupby(edits, lambda edit: edit.tag == "equal"):
        stretch = list(run)
        expected = reference[stretch[0].src_start : stretch[-1].src_end]
        written = hypothesis[stretch[0].dest_start : stretch[-1].dest_end]
        margins = None if is_equal else _margins(expected, written) or _margins(written, expected)
        if margins:
            before, after = margins
            written[before : len(written) - after] = expected[before : len(expected) - after]
        excused += written
    return excused


@lru_cache(maxsize=2**16)
def _readings(token: str, languages: tuple[str, ...], split: Split) -> list[list[str]]:
    texts = (text for language in languages for text in readings(token, language))
    return list(map(split, dict.fromkeys(texts)))


def _margins(with_numerals: list[str], words: list[str]) -> tuple[int, int] | None:
    """Count the tokens before and after the numerals, if the other words could be a reading."""
    places = [place for place, token in enumerate(with_numerals) if NUMERAL.fullmatch(token)]
    if not places or any(map(NUMERAL.fullmatch, words)):
        return None
    before, after = places[0], len(with_numerals) - 1 - places[-1]
    most_words = 2 * sum(len(with_numerals[place]) for place in places)
    return (before, after) if 0 < len(words) - before - after <= most_words else None


def _to_numerals(
    hypothesis: list[str], numerals: dict[str, list[list[str]]]
) -> Iterator[_Rewrite]:
    by_first_token = defaultdict(list)
    for numeral, spoken in numerals.items():
        for reading in spoken:
            by_first_token[reading[0]].append((numeral, reading))
    for start, token in enumerate(hypothesis):
        for numeral, reading in by_first_token.get(token, ()):
            if hypothesis[start : start + len(reading)] == reading:
                yield _Rewrite(start, start + len(reading), [numeral])


def _nearest(reference: list[str], hypothesis: list[str], rewrites: list[_Rewrite]) -> list[str]:
    """Choose the rewrites with the least edit distance, and of equal ones the first."""
    cuts = sorted({0, len(hypothesis)}.union(*(rewrite[:2] for rewrite in rewrites)))
    unchanged = [_Rewrite(start, end, hypothesis[start:end]) for start, end in pairwise(cuts)]
    starting_at = defaultdict(list)
    for rewrite in rewrites + unchanged:
        starting_at[rewrite.start].append(rewrite)

    forwards, backwards = np.array(reference, dtype=str), np.array(reference[::-1], dtype=str)
    # For each cut, the least distance of the rest from each of the reference's endings.
    rest = {len(hypothesis): np.arange(len(reference) + 1)}
    for cut in reversed(cuts[:-1]):
        ways = [_advanced(rest[r.end], r.tokens[::-1], backwards) for r in starting_at[cut]]
        rest[cut] = np.minimum.reduce(ways)

    tokens: list[str] = []
    cut, distances = 0, np.arange(len(reference) + 1)
    while cut < len(hypothesis):
        for rewrite in starting_at[cut]:
            advanced = _advanced(distances, rewrite.tokens, forwards)
            if (advanced + rest[rewrite.end][::-1]).min() == rest[0][-1]:
                break
        tokens += rewrite.tokens
        cut, distances = rewrite.end, advanced
    return tokens


def _advanced(distances: np.ndarray, tokens: list[str], reference: np.ndarray) -> np.ndarray:
    """From a text's distance to each start of the reference, get it with ``tokens`` added."""
    lengths = np.arange(len(distances))
    for token in tokens:
        row = distances + 1
        np.minimum(row[1:], distances[:-1] + (reference != token), out=row[1:])
        distances = np.minimum.accumulate(row - lengths) + lengths
    return distances


def has_readings(language: str) -> bool:
    return bool(_engines(language))


@lru_cache(maxsize=256)
def number_words(language: str) -> frozenset[str]:
    """Return the single words that are read for a numeral, and seldom mean anything else."""
    numbers = [*range(100), 10**2, 10**3, 10**6]
    numerals = [*map(str, numbers), *(f"{tens}0s" for tens in range(2, 10))]
    words = {text for numeral in numerals for text in readings(numeral, language)}
    # In many languages the word for 1 is also the article.
    others = {"o", "oh"} if language == "en" else set(readings("1", language))
    return frozenset(word for word in words - others if " " not in word and not word.isdigit())


@lru_cache(maxsize=2**16)
def values(digits: str, language: str) -> tuple[str, ...]:
    """Return what digits with marks may stand for, such as 1000 for 1,000. A list gives none."""
    if digits.isdigit():
        return (digits,)
    marks = [(",", ".")] if language in DECIMAL_POINT_LANGUAGES else [(",", "."), (".", ",")]
    return tuple(
        digits.replace(thousands, "").replace(decimal, ".")
        for thousands, decimal in marks
        if re.fullmatch(
            rf"(\d+|[1-9]\d{{0,2}}(\{thousands}\d{{2,3}})*\{thousands}\d{{3}})(\{decimal}\d+)?",
            digits,
        )
    )


@lru_cache(maxsize=2**16)
def readings(token: str, language: str) -> tuple[str, ...]:
    """Return a numeral's readings in words, from the plainest, and its other forms in digits."""
    numeral = NUMERAL.fullmatch(token)
    if not numeral or (language == "en" and numeral[2] not in (None, *_ENGLISH_ENDINGS)):
        return ()
    digits, ending = numeral.groups()
    words = []
    for value in values(digits, language):
        words += _spelt(value, language, _purposes(digits, value, ending))
    if ending == "s":
        words = [re.sub("y$", "ie", reading) + "s" for reading in words]
    elif digits.isdigit() and not ending:
        words += _digit_by_digit(digits, language)
    if language == "en" and re.fullmatch(r"[1-9],?[1-9](?!00)\d\d", token):
        hundreds, rest = (
            readings(str(n), "en")[0] for n in divmod(int(digits.replace(",", "")), 100)
        )
        words += [f"{hundreds} hundred {rest}", f"{hundreds} hundred and {rest}"]
    for pattern, replacement in _OTHER_FORMS.get(language, ()):
        words += [re.sub(pattern, replacement, reading) for reading in words]
    in_digits = [] if ending == "s" else _in_digits(digits, ending, language)
    return tuple(dict.fromkeys([*words, *in_digits]))


def _purposes(digits: str, value: str, ending: str | None) -> list[FormatPurpose]:
    if len(value) > _MOST_DIGITS or re.match(r"0\d\d", value):
        return []
    if ending:
        return [YEAR] if ending == "s" else [ORDINAL]
    if "." in value:
        return [CARDINAL]
    # 1,500 is also fifteen hundred, but 1,990 is no year.
    may_be_year = digits == value or value.endswith("00")
    return [CARDINAL, YEAR, ORDINAL] if may_be_year else [CARDINAL, ORDINAL]


def _in_digits(digits: str, ending: str | None, language: str) -> list[str]:
    if ending:
        return [digits]
    if not digits.isdigit():
        plain = values(digits, language)
        shortest = (value.rstrip("0").removesuffix(".") for value in plain if "." in value)
        return [*plain, *shortest, re.sub("[.,]", " ", digits)]
    in_thousands = re.sub(r"(?<=\d)(?=(\d{3})+$)", " ", digits[:_MOST_DIGITS])
    return [" ".join(digits), in_thousands + digits[_MOST_DIGITS:]]


def _digit_by_digit(digits: str, language: str) -> list[str]:
    return [" ".join(names[int(digit)] for digit in digits) for names in _digit_names(language)]


@lru_cache(maxsize=256)
def _digit_names(language: str) -> list[list[str]]:
    """Return the names of 0 to 9 in each of a language's ways of counting."""
    ways = (
        [_formatted(engine, ruleset, str(digit)) for digit in range(10)]
        for engine in _engines(language)
        for ruleset in _rulesets(engine, CARDINAL)
    )
    return [list(map(comparable, names)) for names in ways if all(names)]


def _spelt(value: str, language: str, purposes: list[FormatPurpose]) -> list[str]:
    texts = dict.fromkeys(
        _formatted(engine, ruleset, value)
        for purpose in purposes
        for engine in _engines(language)
        for ruleset in _rulesets(engine, purpose)
    )
    # Han characters are simplified only in a text that has no kana.
    forms = (form(text) for text in texts for form in (comparable, normalise))
    return list(dict.fromkeys(filter(None, forms)))


def _formatted(engine: RbnfEngine, ruleset: str, value: str) -> str:
    with suppress(RbnfError):
        return engine.format_number(value, ruleset_names=[ruleset]).text
    return ""


@lru_cache(maxsize=256)
def _rulesets(engine: RbnfEngine, purpose: FormatPurpose) -> list[str]:
    # Where a year is read digit by digit, as in Chinese, the library drops its zeros.
    if purpose == YEAR and "spellout-numbering-year-digits" in engine.rulesets:
        return []
    return [
        name
        for name, ruleset in engine.rulesets.items()
        if not ruleset.is_private
        and FormatPurpose.from_ruleset_name(name) == purpose
        and not name.endswith("-days")
    ]


@lru_cache(maxsize=256)
def _engines(language: str) -> list[RbnfEngine]:
    """Include each region's rules, such as Belgium's for French."""
    language = "no" if language == "nb" else language
    locales = RbnfEngine.get_supported_languages()
    return [RbnfEngine.for_language(name) for name in locales if name.split("_")[0] == language]
