"""Word and character error rates, from a reference and a hypothesis for each clip."""

import re
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from rapidfuzz.distance import Levenshtein

from fairtone.stats.metric import RatioOfSums, Scale
from fairtone.tasks.normalisers import NUMBERED_SYLLABLES, Pair
from fairtone.wording import counted

WER, CER, MIXED = "WER", "CER", "WER/CER"
TONE_ERROR, SEGMENT_ERROR = "tone error", "segment error"
WITHOUT_NUMERALS = "without numerals"
WORDS = "words"
COUNT_COLUMNS = (
    *("by_character", "is_silent", "word_errors", WORDS, "character_errors", "characters"),
    *("tone_errors", "tones", "letter_errors", "letters"),
    *("numeral_word_errors", "numeral_character_errors"),
)
"""What `error_counts` may give. It always gives the first six."""

_TONE_NUMBER = re.compile("[0-9]")
_LETTER = re.compile("[^0-9 ]")
_CAVEATS = {
    "empty_hypotheses": "The hypothesis is empty for {}. Everything in such a clip counts as "
    "missed.",
    "empty_references": "The reference is empty for {}. Whatever was recognised in such a clip "
    "counts as inserted, as it does in jiwer. Remove those rows if they are unlabelled.",
    "unread_numerals": "In {} a numeral stands opposite words, and its readings are not known in "
    "that language. Such errors may be spelling alone, so the rate is also given without "
    "numerals. If the table has no 'language' column, add one.",
    "unspaced_clips": "WER leaves out {} in scripts without spaces.",
    "clips_by_character": "WER/CER counts characters for {} in tonal languages or in scripts "
    "without spaces, and words for the rest. The two are not equally hard, so a gap between "
    "languages is partly one of units.",
}


def error_counts(pairs: Sequence[Pair], is_tonal: Sequence[bool]) -> pd.DataFrame:
    """Return each clip's errors and lengths, which give every rate and hold no text.

    A clip's lead rate counts characters if its script has no spaces, or if it ``is_tonal`` and
    not mixed. Whatever was recognised against an empty reference counts as insertions.
    """
    counts = pd.DataFrame(
        [_counts(pair, tonal) for pair, tonal in zip(pairs, is_tonal, strict=True)],
        columns=COUNT_COLUMNS[:6],
        dtype=int,
    )
    references = [pair.reference for pair in pairs if pair.reference]
    if references and all(map(NUMBERED_SYLLABLES.fullmatch, references)):
        for unit, pattern in ("tone", _TONE_NUMBER), ("letter", _LETTER):
            counts[[f"{unit}_errors", f"{unit}s"]] = [
                _errors(pattern.findall(pair.reference), pattern.findall(pair.hypothesis))
                for pair in pairs
            ]
    excused = {row: pair for row, pair in enumerate(pairs) if pair.excused}
    if any(pair.excused != pair.hypothesis for pair in excused.values()):
        for unit, count in ("word", _word_errors), ("character", _character_errors):
            left = {row: count(p, p.excused or "")[0] for row, p in excused.items()}
            numeral_errors = (counts[f"{unit}_errors"] - pd.Series(left)).clip(lower=0)
            counts[f"numeral_{unit}_errors"] = numeral_errors.fillna(0).astype(int)
    return counts


def error_rates(counts: pd.DataFrame, scoring: Mapping[str, str]) -> dict[str, RatioOfSums]:
    """Return the metrics of `error_counts`, led by the one that suits the references' scripts.

    ``scoring`` has the caveats that say how the texts were normalised.
    """

    def column(name: str) -> np.ndarray:
        return counts[name].fillna(0).to_numpy(float) if name in counts else np.zeros(len(counts))

    is_empty = counts["characters"].eq(0).to_numpy()
    by_character, has_text = column("by_character") == 1, column("characters") > 0

    def in_lead_units(name: str) -> np.ndarray:
        return np.where(by_character, *(column(name.format(u)) for u in ("character", "word")))

    numeral_errors = in_lead_units("numeral_{}_errors")
    clips_of = {
        "empty_hypotheses": int(column("is_silent").sum()),
        "empty_references": int(is_empty.sum()),
        "unread_numerals": int(np.count_nonzero(numeral_errors)),
    }

    def rate(errors: np.ndarray, lengths: np.ndarray, **own_clips_of: int) -> RatioOfSums:
        caveats = {
            code: _CAVEATS[code].format(counted(clips, "clip"))
            for code, clips in (own_clips_of | clips_of).items()
            if clips
        }
        return RatioOfSums(
            totals=errors,
            weights=lengths,
            is_scored=(lengths > 0) | (is_empty & lengths.any()),
            scale=Scale.ERROR_RATE,
            lower_is_better=True,
            caveats={**scoring, **caveats},
        )

    unspaced = int(np.sum(has_text & (column(WORDS) == 0)))
    rates = {
        WER: rate(column("word_errors"), column(WORDS), unspaced_clips=unspaced),
        CER: rate(column("character_errors"), column("characters")),
    }
    if column("tones").any():
        rates[TONE_ERROR] = rate(column("tone_errors"), column("tones"))
        rates[SEGMENT_ERROR] = rate(column("letter_errors"), column("letters"))
    errors, lengths = in_lead_units("{}_errors"), in_lead_units("{}s")
    if by_character[has_text].any():
        rates = {CER: rates[CER], **rates}
        if not by_character[has_text].all():
            mixed = rate(errors, lengths, clips_by_character=int(by_character.sum()))
            rates = {MIXED: mixed, **rates}
    if numeral_errors.any():
        name, lead = next(iter(rates.items()))
        rates[f"{name} {WITHOUT_NUMERALS}"] = rate(lead.totals - numeral_errors, lead.weights)
    return rates


def with_lengths_in_words(table: pd.DataFrame) -> pd.DataFrame:
    """WER counts no words in a script without spaces. As a length, each character is one."""
    if not set(COUNT_COLUMNS[:6]) <= set(table):
        return table
    has_none = pd.to_numeric(table[WORDS], errors="coerce") == 0
    return table.assign(**{WORDS: table[WORDS].mask(has_none, table["characters"])})


def _counts(pair: Pair, is_tonal: bool) -> tuple[int, ...]:
    return (
        pair.is_unspaced or (is_tonal and not pair.is_mixed),
        bool(pair.reference) and not pair.hypothesis,
        *_word_errors(pair, pair.hypothesis),
        *_character_errors(pair, pair.hypothesis),
    )


def _word_errors(pair: Pair, hypothesis: str) -> tuple[int, int]:
    return (0, 0) if pair.is_unspaced else _errors(pair.reference.split(), hypothesis.split())


def _character_errors(pair: Pair, hypothesis: str) -> tuple[int, int]:
    return _errors(pair.written(pair.reference), pair.written(hypothesis))


def _errors(reference: Sequence[str], hypothesis: Sequence[str]) -> tuple[int, int]:
    """Return the edit distance, by the library that jiwer aligns with, and the length."""
    return Levenshtein.distance(reference, hypothesis), len(reference)
