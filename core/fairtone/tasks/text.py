"""Word and character error rates, from a reference and a hypothesis for each clip."""

import re
from collections.abc import Callable, Sequence

import jiwer
import numpy as np
import pandas as pd

from fairtone.stats.scoring import Scale, Scoring, Summed
from fairtone.tasks.spelling import comparable
from fairtone.wording import counted

WER, CER, MIXED = "WER", "CER", "WER/CER"
TONE_ERROR, SEGMENT_ERROR = "tone error", "segment error"

# Thai, Lao, Tibetan, Myanmar, Khmer, Japanese kana and Han put no spaces between words.
_UNSPACED = re.compile(
    "[\u0e00-\u0fff\u1000-\u109f\u1780-\u17ff\u3005\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff"
    "\U00020000-\U000323af]"
)
# As in pinyin and Jyutping: ni3 hao3.
_NUMBERED_SYLLABLES = re.compile(r"([^\W\d]+[0-9] ?)+")
_TONE_NUMBER = re.compile("[0-9]")
_LETTER = re.compile("[^0-9 ]")
# jiwer keeps every alignment until a call returns.
_BATCH_CLIPS = 2000


def error_rates(
    references: list[str], hypotheses: list[str], *, words_only: bool = False
) -> dict[str, Scoring]:
    """Return the metrics, led by the one that suits the references' scripts."""
    return rates_of(error_counts(references, hypotheses, words_only=words_only))


def error_counts(
    references: Sequence[str],
    hypotheses: Sequence[str],
    is_tonal: Sequence[bool] | None = None,
    *,
    words_only: bool = False,
) -> pd.DataFrame:
    """Return each clip's errors and lengths, which give every rate and hold no text.

    A clip's lead rate counts characters if its script has no spaces, or if it ``is_tonal``.
    """
    said, heard = list(map(comparable, references)), list(map(comparable, hypotheses))
    has_text = np.array([bool(text) for text in said])
    is_unspaced = np.array([_is_unspaced(text) for text in said])
    for row in np.flatnonzero(is_unspaced).tolist():
        said[row], heard[row] = said[row].replace(" ", ""), heard[row].replace(" ", "")
    by_character = is_unspaced if is_tonal is None else is_unspaced | np.array(is_tonal)
    is_silent = has_text & np.array([not text for text in heard])
    counts = {"by_character": by_character & has_text, "is_silent": is_silent}

    has_words = has_text & ~is_unspaced
    counts["word_errors"], counts["words"] = _count_errors(said, heard, has_words, str.split)
    if not words_only or by_character.any():
        counts["character_errors"], counts["characters"] = _count_errors(
            said, heard, has_text, list
        )
        if has_text.any() and all(_NUMBERED_SYLLABLES.fullmatch(text) for text in said if text):
            for unit, pattern in ("tone", _TONE_NUMBER), ("letter", _LETTER):
                found = _count_errors(said, heard, has_text, pattern.findall)
                counts[f"{unit}_errors"], counts[f"{unit}s"] = found
    return pd.DataFrame(counts).astype(int)


def rates_of(counts: pd.DataFrame) -> dict[str, Scoring]:
    """Return the metrics of `error_counts`, the lead one first."""
    notes = []
    if silent := int(counts["is_silent"].sum()):
        notes.append(
            f"The hypothesis is empty for {counted(silent, 'clip')}. "
            "Everything in such a clip counts as missed."
        )

    def pair(errors: str, lengths: str) -> np.ndarray:
        return counts[[errors, lengths]].fillna(0).to_numpy(float).T

    words = pair("word_errors", "words")
    if "characters" not in counts:
        return {WER: _rate(words, notes)}
    characters = pair("character_errors", "characters")
    by_character, has_text = counts["by_character"].to_numpy(bool), characters[1] > 0
    unspaced = int(np.sum(has_text & (words[1] == 0)))
    left_out = f"WER leaves out {counted(unspaced, 'clip')} in scripts without spaces."
    rates: dict[str, Scoring] = {
        WER: _rate(words, [left_out] * bool(unspaced) + notes),
        CER: _rate(characters, notes),
    }
    if "tones" in counts and counts["tones"].any():
        rates[TONE_ERROR] = _rate(pair("tone_errors", "tones"), notes)
        rates[SEGMENT_ERROR] = _rate(pair("letter_errors", "letters"), notes)
    if not by_character.any():
        return rates
    rates = {CER: rates[CER], **rates}
    if by_character[has_text].all():
        return rates
    total = int(by_character.sum())
    where = "in tonal languages or " * (total > unspaced) + "in scripts without spaces"
    mixed = (
        f"{MIXED} counts characters for {counted(total, 'clip')} {where}, and words for the "
        "rest. The two are not equally hard, so a gap between languages is partly one of units."
    )
    return {MIXED: _rate(np.where(by_character, characters, words), [mixed, *notes]), **rates}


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
