"""One spelling for text that reads the same but was typed in different ways."""

import re
import unicodedata
from functools import cache
from typing import Any

from fairtone.io.tables import tidy

_APOSTROPHES = "'’‘ʼ`"
_HAN = re.compile("[\u3400-\u9fff\U00020000-\U000323af]")
_KANA = re.compile("[\u3040-\u30ff]")

_GREEK_ACCENTS = re.compile("(?<=[α-ω])[\u0300-\u036f]+")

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
    # Lower case gives the Turkish İ, and the Lithuanian Ì, an i with a second dot.
    text = _words(unicodedata.normalize("NFKC", tidy(text)).lower().replace("i\u0307", "i"))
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


def comparable_pair(reference: str, hypothesis: str) -> tuple[str, str]:
    """Make both texts `comparable`, and spell alike the words that capitals leave open.

    IRMAK may be ırmak or irmak, MASSE Maße or Masse, and Greek capitals drop their accents. Such
    words stay apart where both texts have them in small letters.
    """
    said, heard = comparable(reference), comparable(hypothesis)
    if said == heard or (said + heard).isascii():
        return said, heard
    typed = _words(unicodedata.normalize("NFKC", tidy(f"{reference} {hypothesis}"))).split()
    open_words = {
        _caseless(comparable(word))
        for word in typed
        if word[0] == "I" or word.isupper() or word[1:] != word[1:].lower()
    }
    spellings: dict[str, str] = {}

    def respelt(word: str) -> str:
        key = _caseless(word)
        return spellings.setdefault(key, word) if key in open_words else word

    return " ".join(map(respelt, said.split())), " ".join(map(respelt, heard.split()))


def _words(text: str) -> str:
    return " ".join(text.translate(_PUNCTUATION).split())


def _caseless(word: str) -> str:
    folded = unicodedata.normalize("NFD", word.casefold().replace("ı", "i"))
    return _GREEK_ACCENTS.sub("", folded)


@cache
def _simplifier() -> Any:
    import opencc

    return opencc.OpenCC("t2s")
