"""Word and character error rates, from a reference and a hypothesis for each clip."""

import re
import unicodedata
from collections.abc import Callable

import jiwer
import numpy as np

from fairtone.fairness.scoring import Scale, Scoring, Summed
from fairtone.fairness.wording import counted
from fairtone.tables import tidy

WER, CER, BY_SCRIPT = "WER", "CER", "WER/CER"

# Thai, Lao, Tibetan, Myanmar, Khmer, Japanese kana and Han put no spaces between words.
_UNSPACED = re.compile(
    "[\u0e00-\u0fff\u1000-\u109f\u1780-\u17ff\u3005\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff"
    "\U00020000-\U000323af]"
)
_APOSTROPHES = "'’‘ʼ`"
# jiwer keeps every alignment until a call returns.
_BATCH_CLIPS = 2000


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
    """Apply NFKC and lower case, drop apostrophes, and turn other punctuation into spaces."""
    text = unicodedata.normalize("NFKC", tidy(text))
    return " ".join(text.lower().translate(_PUNCTUATION).split())


def error_rates(
    references: list[str], hypotheses: list[str], *, words_only: bool = False
) -> dict[str, Scoring]:
    """Return the metrics, led by the one that suits the references' scripts."""
    references, hypotheses = list(map(normalise, references)), list(map(normalise, hypotheses))
    has_text = np.array([bool(text) for text in references])
    is_unspaced = np.array([_is_unspaced(text) for text in references])
    for row in np.flatnonzero(is_unspaced).tolist():
        references[row] = references[row].replace(" ", "")
        hypotheses[row] = hypotheses[row].replace(" ", "")
    has_words = has_text & ~is_unspaced

    words = _count_errors(references, hypotheses, has_words, str.split)
    notes = []
    if silent := sum(
        bool(said and not heard) for said, heard in zip(references, hypotheses, strict=True)
    ):
        notes.append(
            f"The hypothesis is empty for {counted(silent, 'clip')}. "
            "Everything in such a clip counts as missed."
        )
    if words_only and not is_unspaced.any():
        return {WER: _rate(words, notes)}
    characters = _count_errors(references, hypotheses, has_text, list)
    if not is_unspaced.any():
        return {WER: _rate(words, notes), CER: _rate(characters, notes)}

    unspaced = f"{counted(int(is_unspaced.sum()), 'clip')} in scripts without spaces"
    rates: dict[str, Scoring] = {
        CER: _rate(characters, notes),
        WER: _rate(words, [f"WER leaves out {unspaced}.", *notes]),
    }
    if not has_words.any():
        return rates
    mixed = (
        f"{BY_SCRIPT} counts characters for {unspaced}, and words for the rest. The two are not "
        "equally hard, so a gap between languages is partly one of units."
    )
    return {BY_SCRIPT: _rate(np.where(is_unspaced, characters, words), [mixed, *notes]), **rates}


def _is_unspaced(text: str) -> bool:
    """Whether characters of a script without spaces outnumber the words of any other."""
    if text.isascii():
        return False
    rest, characters = _UNSPACED.subn(" ", text)
    return characters > 0 and characters >= len(rest.split())


def _count_errors(
    references: list[str],
    hypotheses: list[str],
    is_counted: np.ndarray,
    split: Callable[[str], list[str]],
) -> np.ndarray:
    """Return (2, clips): each clip's errors and its reference's length, or 0 and 0."""

    def tokens(texts: list[str]) -> list[list[str]]:
        return list(map(split, texts))

    counts = np.zeros((2, len(references)))
    rows = np.flatnonzero(is_counted).tolist()
    counts[1, rows] = [len(split(references[row])) for row in rows]
    wrong = [row for row in rows if references[row] != hypotheses[row]]
    for start in range(0, len(wrong), _BATCH_CLIPS):
        batch = wrong[start : start + _BATCH_CLIPS]
        said, heard = ([texts[row] for row in batch] for texts in (references, hypotheses))
        aligned = jiwer.process_words(said, heard, tokens, tokens)  # type: ignore[arg-type]
        counts[0, batch] = list(map(_errors, aligned.alignments))
    return counts


def _errors(alignment: list[jiwer.AlignmentChunk]) -> int:
    return sum(
        max(chunk.ref_end_idx - chunk.ref_start_idx, chunk.hyp_end_idx - chunk.hyp_start_idx)
        for chunk in alignment
        if chunk.type != "equal"
    )


def _rate(counts: np.ndarray, notes: list[str]) -> Summed:
    errors, lengths = counts
    return Summed(
        totals=errors,
        sizes=lengths,
        is_scored=lengths > 0,
        scale=Scale.ERROR_RATE,
        lower_is_better=True,
        notes=tuple(notes),
    )
