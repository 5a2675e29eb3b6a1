"""Word and character error rates, from a reference and a hypothesis for each clip."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from fairtone.stats.metric import Metric, RatioOfSums, Scale
from fairtone.tasks.spelling import comparable_pair

WER, CER, MIXED = "WER", "CER", "WER/CER"
TONE_ERROR, SEGMENT_ERROR = "tone error", "segment error"
EDIT_KINDS = ("substitutions", "deletions", "insertions")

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


def error_counts(
    references: Sequence[str],
    hypotheses: Sequence[str],
    is_tonal: Sequence[bool] | None = None,
    *,
    raw_text: bool = False,
    words_only: bool = False,
) -> pd.DataFrame:
    """Return each clip's errors and lengths, which give every rate and hold no text.

    A clip's lead rate counts characters if its script has no spaces, or if it ``is_tonal``.
    Whatever was recognised against an empty reference counts as insertions.
    """
    said, heard = [], []
    for reference, hypothesis in map(
        _as_typed if raw_text else comparable_pair, references, hypotheses
    ):
        said.append(reference)
        heard.append(hypothesis)
    has_text = np.array([bool(text) for text in said])
    is_unspaced = np.array([_is_unspaced(a or b) for a, b in zip(said, heard, strict=True)])
    for row in () if raw_text else np.flatnonzero(is_unspaced).tolist():
        said[row], heard[row] = said[row].replace(" ", ""), heard[row].replace(" ", "")
    by_character = is_unspaced if is_tonal is None else is_unspaced | np.array(is_tonal)
    is_silent = has_text & np.array([not text for text in heard])
    counts = {"by_character": by_character, "is_silent": is_silent}
    counts["word_errors"], counts["words"] = _count_errors(said, heard, ~is_unspaced, str.split)
    if not words_only or by_character.any():
        every = np.ones(len(said), dtype=bool)
        counts["character_errors"], counts["characters"] = _count_errors(said, heard, every, list)
        if has_text.any() and all(_NUMBERED_SYLLABLES.fullmatch(text) for text in said if text):
            for unit, pattern in ("tone", _TONE_NUMBER), ("letter", _LETTER):
                found = _count_errors(said, heard, every, pattern.findall)
                counts[f"{unit}_errors"], counts[f"{unit}s"] = found
    return pd.DataFrame(counts).astype(int)


def error_rates(counts: pd.DataFrame, *, raw_text: bool = False) -> dict[str, Metric]:
    """Return the metrics of `error_counts`, led by the one that suits the references' scripts."""
    is_empty = counts.get("characters", counts["words"]).eq(0).to_numpy()
    caveats = {
        "raw_text" if raw_text else "normalised_text": True,
        "empty_hypotheses": int(counts["is_silent"].sum()),
        "empty_references": int(is_empty.sum()),
    }

    def pair(errors: str, lengths: str) -> np.ndarray:
        return counts[[errors, lengths]].fillna(0).to_numpy(float).T

    def rate(pair: np.ndarray, **more_caveats: int) -> Metric:
        errors, lengths = pair
        return RatioOfSums(
            totals=errors,
            weights=lengths,
            is_scored=(lengths > 0) | (is_empty & lengths.any()),
            scale=Scale.ERROR_RATE,
            lower_is_better=True,
            caveats=more_caveats | caveats,
        )

    words = pair("word_errors", "words")
    if "characters" not in counts:
        return {WER: rate(words)}
    characters = pair("character_errors", "characters")
    by_character, has_text = counts["by_character"].eq(1).to_numpy(), characters[1] > 0
    unspaced = int(np.sum(has_text & (words[1] == 0)))
    rates = {WER: rate(words, unspaced_clips=unspaced), CER: rate(characters)}
    if "tones" in counts and counts["tones"].any():
        rates[TONE_ERROR] = rate(pair("tone_errors", "tones"))
        rates[SEGMENT_ERROR] = rate(pair("letter_errors", "letters"))
    if not by_character[has_text].any():
        return rates
    rates = {CER: rates[CER], **rates}
    if by_character[has_text].all():
        return rates
    mixed = np.where(by_character, characters, words)
    return {MIXED: rate(mixed, clips_by_character=int(by_character.sum())), **rates}


def edit_tables(
    references: Mapping[str, str], hypotheses: Mapping[str, str], *, raw_text: bool = False
) -> dict[str, pd.DataFrame]:
    """Return each clip's ``edits`` by kind, and its ``substitutions`` one by one.

    The tokens are words, or characters in a script without spaces.
    """
    import jiwer

    prepare = _as_typed if raw_text else comparable_pair
    edits, substitutions = [], []
    for name, hypothesis in hypotheses.items():
        said, heard = prepare(references[name], hypothesis)
        if _is_unspaced(said or heard):
            said, heard = " ".join(said), " ".join(heard)
        found = jiwer.process_words(" ".join(said.split()), " ".join(heard.split()))
        (tokens,), (given,) = found.references, found.hypotheses
        edits.append((name, len(tokens), *(getattr(found, kind) for kind in EDIT_KINDS)))
        for chunk in found.alignments[0]:
            if chunk.type == "substitute":
                wanted = tokens[chunk.ref_start_idx : chunk.ref_end_idx]
                pairs = zip(wanted, given[chunk.hyp_start_idx : chunk.hyp_end_idx], strict=True)
                substitutions += [(name, *pair) for pair in pairs]
    return {
        "edits": pd.DataFrame(edits, columns=["audio", "tokens", *EDIT_KINDS]),
        "substitutions": pd.DataFrame(substitutions, columns=["audio", "reference", "estimate"]),
    }


def _as_typed(reference: str, hypothesis: str) -> tuple[str, str]:
    return reference.strip(), hypothesis.strip()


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

    import jiwer

    def tokens(texts: list[str]) -> list[list[str]]:
        return list(map(split, texts))

    counts = np.zeros((2, len(references)))
    rows = np.flatnonzero(is_counted).tolist()
    counts[1, rows] = [len(split(references[row])) for row in rows]
    empty = [row for row in rows if not counts[1, row]]
    counts[0, empty] = [len(split(hypotheses[row])) for row in empty]
    wrong = [row for row in rows if counts[1, row] and references[row] != hypotheses[row]]
    for start in range(0, len(wrong), _BATCH_CLIPS):
        batch = wrong[start : start + _BATCH_CLIPS]
        said, heard = ([texts[row] for row in batch] for texts in (references, hypotheses))
        aligned = jiwer.process_words(said, heard, tokens, tokens)  # type: ignore[arg-type]
        counts[0, batch] = list(map(_errors, aligned.alignments))
    return counts


def _errors(alignment: list[Any]) -> int:
    return sum(
        max(chunk.ref_end_idx - chunk.ref_start_idx, chunk.hyp_end_idx - chunk.hyp_start_idx)
        for chunk in alignment
        if chunk.type != "equal"
    )
