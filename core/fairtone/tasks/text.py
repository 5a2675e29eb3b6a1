"""Speech recognition: word and character error rates."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import pandas as pd

from fairtone.stats.metric import Metric
from fairtone.tasks.base import TEXT, StringTask, column_or_blank
from fairtone.tasks.error_rates import CER, WER, edit_tables, error_counts, error_rates
from fairtone.tasks.spelling import normalise

ITEM = "item"
# For a manifest with no 'tonality' column. These are the benchmark's five.
_TONAL_LANGUAGES = ("mandarin", "cantonese", "vietnamese", "thai", "punjabi")


@dataclass(frozen=True)
class TextTask(StringTask):
    name = TEXT
    label_columns = ("text",)
    estimate_column = "hypothesis"
    expected_output = "a string: the clip's transcript"

    raw_text: bool = False
    """Whether to score the texts as they are, with their case and punctuation."""
    normaliser: str | Callable[[str], str] | None = None
    """``whisper`` or a function, which then takes the place of Fairtone's own rules."""

    def score(
        self, references: list[str], estimates: list[str], rows: pd.DataFrame
    ) -> pd.DataFrame:
        table = error_counts(
            references, estimates, is_tonal(rows).tolist(), raw_text=self.raw_text
        )
        # Clips of one sentence, or of one syllable in several tones, tend to fail together.
        toneless = [normalise(re.sub(r"(?<=[^\W\d])\d", "", text)) for text in references]
        table[ITEM] = pd.factorize(pd.Series(toneless))[0]
        for metric, unit in (WER, "word"), (CER, "character"):
            table[metric] = table[f"{unit}_errors"] / table[f"{unit}s"].where(lambda n: n > 0)
        table[self.estimate_column] = estimates
        return table.set_axis(rows.index)

    def metrics(self, clips: pd.DataFrame) -> dict[str, Metric]:
        return error_rates(clips, raw_text=self.raw_text)

    def details(
        self, references: Mapping[str, str], estimates: Mapping[str, str], range_midi: object
    ) -> dict[str, pd.DataFrame]:
        return edit_tables(references, estimates, raw_text=self.raw_text)


def is_tonal(rows: pd.DataFrame) -> pd.Series:
    tonality, language = (column_or_blank(rows, n).str.lower() for n in ("tonality", "language"))
    return (tonality == "tonal") | ((tonality == "") & language.isin(_TONAL_LANGUAGES))
