"""What the name of a score says of its unit and its direction."""

import re

_UNITS = {"s": "s", "sec": "s", "secs": "s", "seconds": "s", "ms": "ms", "hz": "Hz", "db": "dB"}
_UNITS |= {"cents": "cents", "semitones": "semitones"}
_NOT_A_FRACTION = re.compile(
    r"\b(latency|delay|duration|time|mae|r?mse|loss|distance|(onset|offset|timing) err(or)?)\b"
)
_PREFIX = "(test|val|valid|dev|eval|avg|mean|cp|min)?"
_MEASURES_ERRORS = re.compile(
    rf"\b({_PREFIX}(wer|cer|eer|der|dcf|loss)s?|mer|wil|per$"
    r"|fpr|fnr|frr|far$|false (accept|reject|alarm|positive|negative)\w*|(edit )?distance|wrong"
    r"|mae|mape|r?mse|nll|ppl|perplexity|mcd|rtf|latency|delay"
    r"|err|(word|char)?errors?|\w*errorrate)\b"
)
SHARE_NAME = re.compile(r"(?<![a-z])(acc|accuracy|recall|precision|f1|auc)(?![a-z])", re.I)
ERROR_RATE_NAME = re.compile(
    rf"(?<![a-z]){_PREFIX}[wce]ers?(?![a-z])|(?-i:(?<![A-Z])[WCE]ER)|error.?rate", re.I
)
_GAIN = r"(improve\w*|reduc\w*|gain|drop|decrease)"
_NEGATED_BEFORE = re.compile(
    rf"\b(no|non|not|without|zero|neg|negative|inv|inverse|minus|{_GAIN}( in| of)?)"
    r"( word| char| character| log| mean| root| squared| absolute)* $"
)
_NEGATED_AFTER = re.compile(rf"( rate| rel| relative| abs| absolute)* (free|{_GAIN})\b")
_MEASURES_QUALITY = re.compile(
    r"\b(acc|accuracy|correct|f 1|precision|recall|auc|mos|pesq|stoi|sdr|bleu)\b(?! loss| err)"
)


def unit_in_name(column: str) -> str | None:
    """Return ``s`` for ``latency_s``, '' for a plain number, and None for a possible fraction."""
    words = _words(column)
    if (last := words.rpartition(" ")[2]) in _UNITS and (" " in words or len(last) > 1):
        return _UNITS[last]
    return "" if _NOT_A_FRACTION.search(words) else None


def sounds_like_errors(column: str) -> bool:
    """Whether a name makes it plain that lower is better, as valWER does and error_free not."""
    spaced = re.sub("(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", " ", column)
    words = _words(re.sub(r"^\s*(1|100)\s*[-−]", "minus ", spaced))
    errors = _MEASURES_ERRORS.search(words)
    if not errors or _MEASURES_QUALITY.search(words):
        return False
    before, after = words[: errors.start()], words[errors.end() :]
    return not (_NEGATED_BEFORE.search(before) or _NEGATED_AFTER.match(after))


def _words(column: str) -> str:
    return " ".join(re.findall("[a-z]+|[0-9]+", column.lower()))
