"""Speech recognition: word and character error rates."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from fairtone.corpus.groups import LANGUAGE_COLUMNS, clip_languages, column_texts, language_code
from fairtone.corpus.manifest import Clip
from fairtone.errors import InputError
from fairtone.stats.metric import Metric
from fairtone.tasks.base import TEXT, StringTask
from fairtone.tasks.error_rates import CER, WER, error_counts, error_rates
from fairtone.tasks.normalisers import (
    WHISPER,
    Normaliser,
    Pair,
    comparable_pairs,
    normalised_pair,
    typed_pair,
)
from fairtone.tasks.spelling import normalise
from fairtone.tasks.text_errors import edit_tables
from fairtone.wording import counted

ITEM = "item"
_AS_SCORED = ("scored_reference", "scored_hypothesis")
# For a table with no 'tonality' column. These are the benchmark's five.
_TONAL_LANGUAGES = ("zh", "yue", "vi", "th", "pa")
_NORMALISED = (
    "Texts were normalised before scoring: letter case, punctuation, event tags and the spelling "
    "of numbers do not count. To score them as they are, ask for raw text."
)
_DIGIT = re.compile(r"\d")
_TONE_NUMBER = re.compile(r"\d(?<=[^\W\d]\d)")


class Transcript(str):
    """A reference that knows the code of its language, in which its numerals are read."""

    language = ""


class CutOff(str):
    """An estimate whose model was stopped, as it repeated itself or reached its longest output."""


@dataclass(frozen=True)
class TextTask(StringTask):
    name = TEXT
    label_columns = ("text",)
    estimate_column = "hypothesis"
    expected_output = "a string: the clip's transcript"

    raw_text: bool = False
    """Whether to score the texts as they are, with their case and punctuation."""
    normaliser: Normaliser | None = None
    """``whisper`` or a function, which then takes the place of Fairtone's own rules."""

    def read_reference(self, clip: Clip, cells: Mapping[str, str]) -> Transcript | None:
        reference = Transcript(cells.get("text", ""))
        reference.language = language_code(
            next((cells[key] for key in LANGUAGE_COLUMNS if key in cells), "")
        )
        return reference or None

    def read_estimate(self, output: object) -> str:
        return output if isinstance(output, CutOff) else super().read_estimate(output)

    def to_json(self, label: str) -> str | list[str]:
        return [label] if isinstance(label, CutOff) else label

    def from_json(self, record: str | list[str]) -> str:
        return CutOff(*record) if isinstance(record, list) else record

    def remarks(self, estimates: Iterable[str]) -> list[str]:
        if not (stopped := sum(isinstance(text, CutOff) for text in estimates)):
            return []
        return [
            f"The model was stopped in {counted(stopped, 'clip')}, where it repeated itself or "
            "reached its longest output."
        ]

    def check_references(self, references: Iterable[str]) -> None:
        self._check_normaliser()

    def score(
        self, references: list[str], estimates: list[str], rows: pd.DataFrame
    ) -> pd.DataFrame:
        pairs = self._pairs(references, estimates, clip_languages(rows))
        table = error_counts(pairs, is_tonal(rows).tolist())
        rates = error_rates(table, {})
        table[ITEM] = items(references)
        for name in dict.fromkeys([WER, CER, *rates]):
            lengths = pd.Series(rates[name].weights)
            table[name] = rates[name].totals / lengths.where(lengths > 0)
        table[self.estimate_column] = list(map(str, estimates))
        if self.metric is not None:
            table[_AS_SCORED[0]] = [pair.written(pair.reference) for pair in pairs]
            table[_AS_SCORED[1]] = [pair.written(pair.hypothesis) for pair in pairs]
        return table.set_axis(rows.index)

    def metrics(self, clips: pd.DataFrame) -> dict[str, Metric]:
        code, text = "normalised_text", _NORMALISED
        if self.normaliser is not None:
            name = self.options()["normaliser"]
            code, text = "normaliser", f"Texts were normalised by '{name}', and not by Fairtone."
        elif self.raw_text:
            code, text = "raw_text", "Texts were scored as they are: case and punctuation count."
        if self.metric is None:
            return dict(error_rates(clips, {code: text}))
        metrics = self.custom_metrics(*(clips[name].tolist() for name in _AS_SCORED))
        return {name: replace(metric, caveats={code: text}) for name, metric in metrics.items()}

    def method(self, metric: str) -> str:
        how = "without letter case or punctuation, and with numerals read out"
        if self.normaliser is not None:
            how = f"after the normaliser {self.options()['normaliser']}"
        elif self.raw_text:
            how = "as written"
        if self.metric is not None:
            return f"The metric was given each group's texts, {how}."
        return f"Errors were counted as in jiwer, {how}, and pooled by group."

    def details(
        self, references: Mapping[str, str], estimates: Mapping[str, str], range_midi: object
    ) -> dict[str, pd.DataFrame]:
        texts = [references[name] for name in estimates]
        languages = [text.language if isinstance(text, Transcript) else "" for text in texts]
        return self.edits(list(estimates), texts, list(estimates.values()), languages)

    def edits(
        self,
        names: Sequence[str],
        references: Sequence[str],
        hypotheses: Sequence[str],
        languages: Sequence[str],
    ) -> dict[str, pd.DataFrame]:
        texts = zip(references, hypotheses, strict=True)
        have_digits = [bool(_DIGIT.search(first + second)) for first, second in texts]
        pairs = self._pairs(references, hypotheses, languages)
        return edit_tables(names, pairs, languages, have_digits)

    def _pairs(
        self, references: Sequence[str], hypotheses: Sequence[str], languages: Sequence[str]
    ) -> list[Pair]:
        self._check_normaliser()
        if self.raw_text:
            return list(map(typed_pair, references, hypotheses))
        if self.normaliser is None:
            return list(comparable_pairs(references, hypotheses, languages))
        clips = zip(references, hypotheses, languages, strict=True)
        return [normalised_pair(*clip, self.normaliser) for clip in clips]

    def _check_normaliser(self) -> None:
        """A stored audit has only its function's name, which gives metrics but cannot score."""
        if self.normaliser is None:
            return
        if self.raw_text:
            raise InputError("Raw text is not normalised. Leave out it or the normaliser.")
        if not callable(self.normaliser) and self.normaliser != WHISPER:
            raise InputError(
                f"There is no normaliser {self.normaliser!r}. Give '{WHISPER}', or a function "
                "from text to text (in the shell, FILE.py:FUNCTION)."
            )


def items(references: Sequence[str]) -> np.ndarray:
    """Give one code to the clips of one sentence, or of one syllable in several tones.

    Such clips tend to fail together.
    """
    toneless = {text: normalise(_TONE_NUMBER.sub("", text)) for text in set(references)}
    return pd.factorize(pd.Series([toneless[text] for text in references]))[0]


def is_tonal(rows: pd.DataFrame) -> pd.Series:
    clips = zip(column_texts(rows, "tonality"), clip_languages(rows), strict=True)
    return pd.Series(
        [
            tonality.strip().lower() == "tonal" if tonality else language in _TONAL_LANGUAGES
            for tonality, language in clips
        ],
        rows.index,
        dtype=bool,
    )
