"""One spelling for text that reads the same but was typed in different ways."""

import re
import unicodedata
from functools import cache
from typing import Any

from fairtone.io.tables import tidy

_APOSTROPHES = "'’‘ʼ`"
_HAN = re.compile("[\u3400-\u9fff\U00020000-\U000323af]")
_KANA = re.compile("[\u3040-\u30ff]")

_THAI_TONE = "[\u0e48-\u0e4b]"
_THAI_VOWEL_SIGN = "[\u0e31\u0e34-\u0e39]"
_THAI = (
    # NFKC splits the vowel AM in two, and typists put the tone mark on either side of its ring.
    (f"\u0e4d({_THAI_TONE}?)\u0e32", "\\1\u0e33"),
    (f"\u0e33({_THAI_TONE})", "\\1\u0e33"),
    (f"({_THAI_TONE})({_THAI_VOWEL_SIGN})", r"\2\1"),
    (f"({_THAI_TONE}|{_THAI_VOWEL_SIGN})\\1+", r"\1"),
    ("\u0e40\u0e40", "\u0e41"),
)
# Unicode does not equate a Gurmukhi vowel letter with its bearer and sign, which look the same.
_GURMUKHI_VOWELS = {
    "\u0a05\u0a3e": "\u0a06",
    "\u0a72\u0a3f": "\u0a07",
    "\u0a72\u0a40": "\u0a08",
    "\u0a73\u0a41": "\u0a09",
    "\u0a73\u0a42": "\u0a0a",
    "\u0a72\u0a47": "\u0a0f",
    "\u0a05\u0a48": "\u0a10",
    "\u0a73\u0a4b": "\u0a13",
    "\u0a05\u0a4c": "\u0a14",
}
_GURMUKHI = (("([\u0a02\u0a70\u0a71])([\u0a3e-\u0a4c])", r"\2\1"), *_GURMUKHI_VOWELS.items())
_RESPELLINGS = [(re.compile(old), new) for old, new in (*_THAI, *_GURMUKHI)]
# Vietnamese marks the tone of a final oa, oe or uy on either letter: hòa and hoà are one word.
_VIETNAMESE_TONE = re.compile(
    "(o|u)([\u0300\u0301\u0303\u0309\u0323])((?<=o.)[ae]|(?<=u.)y)(?= |$)"
)


class _Punctuation(dict[int, str]):
    """A table for `str.translate` that learns each character when it first meets it."""

    def __missing__(self, code: int) -> str:
        character = chr(code)
        category = unicodedata.category(character)
        if character in _APOSTROPHES or category == "Cf":
            character = ""
        elif category.startswith("P"):
            character = " "
        self[code] = character
        return character


_PUNCTUATION = _Punctuation()


def normalise(text: str) -> str:
    """Apply NFKC and lower case, drop apostrophes, and turn other punctuation into spaces.

    Combining marks stay, since they are the vowels and tones of Thai, Gurmukhi and Vietnamese.
    """
    text = unicodedata.normalize("NFKC", tidy(text))
    text = " ".join(text.lower().translate(_PUNCTUATION).split())
    if text.isascii():
        return text
    for pattern, replacement in _RESPELLINGS:
        text = pattern.sub(replacement, text)
    return text


def comparable(text: str) -> str:
    """Normalise, and also merge spellings that are both correct, which suits scoring alone."""
    text = normalise(text)
    if text.isascii():
        return text
    if _HAN.search(text) and not _KANA.search(text):
        text = _simplifier().convert(text)
    apart = _VIETNAMESE_TONE.sub(r"\1\3\2", unicodedata.normalize("NFD", text))
    return unicodedata.normalize("NFC", apart)


@cache
def _simplifier() -> Any:
    import opencc

    return opencc.OpenCC("t2s")
