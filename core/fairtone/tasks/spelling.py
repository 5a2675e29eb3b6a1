"""One spelling for text that reads the same but was typed in different ways."""

import re
import unicodedata
from functools import cache
from typing import Any

from fairtone.io.tables import tidy

HAN = "\u3005\u3007\u3400-\u9fff\uf900-\ufaff\U00020000-\U000323af"
KANA = "\u3040-\u30ff"
_HAN, _KANA = re.compile(f"[{HAN}]"), re.compile(f"[{KANA}]")

# Round brackets also hold words that were spoken, so only these are events there.
_EVENTS = "laugh|applause|music|noise|cough|sigh|breath|silence|inaudible|unintelligible"
_EVENT_TAG = re.compile(
    r"\[[^][]{1,40}\]|\{[^{}]{1,40}\}|<(?! )[^<>]{1,40}(?<! )>|\+\+\w+\+\+"
    rf"|[(*] ?(\w+ ){{0,2}}({_EVENTS})(s|es|e|ter|ing)?( \w+)? ?[)*]|!sil\b|[♩♪♫♬🎵🎶]"
)
_APOSTROPHE = re.compile("[’‘ʼʻ`´＇׳]")
# The spaces in it 's, don 't and do n't.
_SPACED_ENDING = re.compile(
    r"(?<=\w)(?: ' ?|' )(?=(?:s|d|m|re|ve|ll)\b(?!'))|(?<=n)(?: ' ?|' )(?=t\b)|(?<=\w) (?=n't\b)"
)
# And in l' eau, dell' acqua and o 'clock.
_SPACED_ELISION = re.compile(
    r"(?<![\w'])([cdjlmnst]|\w*qu|(?:d[ae]|ne|su|que|a)ll|un|quest|o(?=[ ']+clock))"
    r"(?: ' ?|' )(?=[aeiouyhàâéèêîôœ]|clock)"
)
_OPENING_QUOTE = re.compile(r"(?:^|\w\w\W* )'\w")

# Letters that keyboards and fonts encode in two ways, which Unicode does not equate.
_SAME_LETTERS = str.maketrans(
    {
        "\u064a": "\u06cc",  # Arabic and Persian yeh
        "\u0643": "\u06a9",  # Arabic and Persian kaf
        "\u06c0": "\u0647\u0654",  # Persian heh with yeh
        "\u0640": "",  # The stroke that stretches an Arabic word
        "ş": "ș",
        "ţ": "ț",
        "ð": "đ",
        "ǝ": "ə",
    }
)
# Malayalam's chillus and Bengali's khanda ta were typed as a consonant, a virama and a joiner.
_JOINED_LETTERS = dict(zip("ണനരലളകত", "ൺൻർൽൾൿৎ", strict=True))
_JOINED_LETTER = re.compile(f"([{''.join(_JOINED_LETTERS)}])[\u0d4d\u09cd]\u200d")
# The marks within 3.5 and 1,000 pass through `normalise` as characters of private use.
_NUMBER_MARKS = {".": "\ue000", "．": "\ue000", "٫": "\ue000", ",": "\ue001", "٬": "\ue001"}
_NUMBER_MARK = re.compile(rf"[{''.join(_NUMBER_MARKS)}](?<=\d.)(?=\d)")
_BARE_POINT = re.compile(r"\.(?<!\S\.)(?=\d)")
_OTHER_DIGIT = re.compile(r"[^\D0-9]")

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
        if character == "'" or category == "Cf":
            character = ""
        elif category.startswith("P"):
            character = " "
        self[code] = character
        return character


_PUNCTUATION = _Punctuation()


def normalise(text: str) -> str:
    """Apply NFKC and lower case, drop event tags and apostrophes, and make punctuation spaces.

    Combining marks stay, since they are the vowels and tones of Thai, Gurmukhi and Vietnamese.
    """
    # Lower case gives the Turkish İ, and the Lithuanian Ì, an i with a second dot.
    text = _EVENT_TAG.sub(" ", _composed(text).lower().replace("i\u0307", "i"))
    if " '" in text or "' " in text or " n't" in text:
        text = _SPACED_ENDING.sub("", text)
        if not _OPENING_QUOTE.search(text):
            text = _SPACED_ELISION.sub(r"\1", text)
    text = _words(text)
    if text.isascii():
        return text
    for pattern, replacement in _RESPELLINGS:
        text = pattern.sub(replacement, text)
    return text


def comparable(text: str, beside: str = "") -> str:
    """Normalise, and also merge spellings that are both correct, which suits scoring alone.

    Kana in it, or in the text ``beside`` it, show that Han characters are not Chinese.
    """
    if not text.isascii():
        text = _JOINED_LETTER.sub(lambda typed: _JOINED_LETTERS[typed[1]], text)
    text = _BARE_POINT.sub("0.", text)
    text = normalise(_NUMBER_MARK.sub(lambda mark: _NUMBER_MARKS[mark[0]], text))
    text = text.replace("\ue000", ".").replace("\ue001", ",")
    if text.isascii():
        return text
    text = _OTHER_DIGIT.sub(lambda digit: str(int(digit[0])), text.translate(_SAME_LETTERS))
    if _HAN.search(text) and not _KANA.search(text + unicodedata.normalize("NFKC", beside)):
        text = _simplifier().convert(text)
    apart = _VIETNAMESE_TONE.sub(r"\1\3\2", unicodedata.normalize("NFD", text))
    return unicodedata.normalize("NFC", apart)


def comparable_pair(reference: str, hypothesis: str) -> tuple[str, str]:
    """Make both texts `comparable`, and spell alike the words that capitals leave open.

    IRMAK may be ırmak or irmak, MASSE Maße or Masse, and Greek capitals drop their accents. Such
    words stay apart where both texts have them in small letters.
    """
    if re.search("[\u06cc\u06a9]", reference + hypothesis):
        # Alef maksura is a letter of its own in Arabic, and a way to type the Persian yeh.
        reference, hypothesis = (t.replace("\u0649", "\u06cc") for t in (reference, hypothesis))
    expected, given = comparable(reference, hypothesis), comparable(hypothesis, reference)
    if expected == given or (expected + given).isascii():
        return expected, given
    typed = _words(_composed(f"{reference} {hypothesis}")).split()
    open_words = {
        _caseless(comparable(word))
        for word in typed
        if word[0] == "I" or word.isupper() or word[1:] != word[1:].lower()
    }
    spellings: dict[str, str] = {}

    def respelt(word: str) -> str:
        key = _caseless(word)
        return spellings.setdefault(key, word) if key in open_words else word

    return " ".join(map(respelt, expected.split())), " ".join(map(respelt, given.split()))


def _composed(text: str) -> str:
    return unicodedata.normalize("NFKC", _APOSTROPHE.sub("'", tidy(text)))


def _words(text: str) -> str:
    return " ".join(text.translate(_PUNCTUATION).split())


def _caseless(word: str) -> str:
    folded = unicodedata.normalize("NFD", word.casefold().replace("ı", "i"))
    return _GREEK_ACCENTS.sub("", folded)


@cache
def _simplifier() -> Any:
    import opencc

    return opencc.OpenCC("t2s")
