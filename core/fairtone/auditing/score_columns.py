"""From the columns that a user names to the metrics that they give."""

import re
from collections.abc import Callable
from dataclasses import dataclass

import pandas as pd

from fairtone.corpus.groups import read_scores, read_texts
from fairtone.errors import InputError
from fairtone.io.tables import column_key
from fairtone.stats.metric import Metric, mean_of
from fairtone.tasks.classes import class_metrics
from fairtone.tasks.error_rates import WER, error_counts, error_rates

_UNITS = {"s": "s", "sec": "s", "secs": "s", "seconds": "s", "ms": "ms", "hz": "Hz", "db": "dB"}
_UNITS |= {"cents": "cents", "semitones": "semitones"}
_NOT_A_FRACTION = re.compile(
    r"\b(latency|delay|duration|time|mae|r?mse|loss|distance|(onset|offset|timing) err(or)?)\b"
)
_MEASURES_ERRORS = re.compile(r"\b(wer|cer|eer|mae|r?mse|err|errors?|loss|latency|delay)\b")


@dataclass(frozen=True)
class ScoreColumns:
    """Scores, a pair of texts, or a pair of classes. With a pair, ``score`` picks its metrics."""

    score: tuple[str, ...] = ()
    lower_is_better: bool | None = None
    unit: str | None = None
    reference: str | None = None
    hypothesis: str | None = None
    raw_text: bool = False
    normaliser: str | Callable[[str], str] | None = None
    label: str | None = None
    prediction: str | None = None
    class_case: str | None = None

    def __post_init__(self) -> None:
        for roles in ("reference", "hypothesis"), ("label", "prediction"):
            pair = [getattr(self, role) for role in roles]
            if pair.count(None) == 1:
                missing = roles[pair.index(None)]
                raise InputError(
                    f"A {' and a '.join(roles)} go together. Name the {missing} column."
                )
            if pair[0] is not None and pair[0] == pair[1]:
                raise InputError(
                    f"'{pair[0]}' cannot be both {' and '.join(roles)}. Name two columns."
                )
        if self.reference is not None and self.label is not None:
            raise InputError(
                "Name a reference and a hypothesis, or a label and a prediction; not both."
            )
        if not self.columns:
            raise InputError(
                "Nothing to measure. Name a score column, or a reference and a hypothesis, "
                "or a label and a prediction."
            )
        if not all(str(name).strip() for name in self.columns):
            raise InputError("A column's name is empty. Write, for example, --score f1.")
        if self.lower_is_better and self.label is not None:
            raise InputError(
                "Higher accuracy and macro-F1 are better. Leave out 'lower is better'."
            )
        if self.raw_text and self.reference is None:
            raise InputError("Raw text is for a reference and a hypothesis. Name those columns.")
        if self.unit is not None and not self.numeric_columns:
            raise InputError("A unit is for a column of scores. Leave it out.")

    @property
    def columns(self) -> list[str]:
        pairs = self.reference, self.hypothesis, self.label, self.prediction
        return [name for name in pairs if name is not None] or list(self.score)

    @property
    def numeric_columns(self) -> tuple[str, ...]:
        return self.score if self.reference is None and self.label is None else ()

    def read(self, table: pd.DataFrame) -> dict[str, Metric]:
        if self.numeric_columns:
            return {
                name: mean_of(
                    read_scores(table, name),
                    lower_is_better=bool(self.lower_is_better),
                    unit=unit_in_name(name) if self.unit is None else self.unit,
                )
                for name in self.score
            }
        truths, outputs = (read_texts(table, name) for name in self.columns)
        if self.label is not None:
            metrics = class_metrics(truths, outputs)
        else:
            # Aligning characters takes most of the time.
            words_only = [name.upper() for name in self.score] == [WER]
            counts = error_counts(truths, outputs, raw_text=self.raw_text, words_only=words_only)
            metrics = error_rates(counts, raw_text=self.raw_text)
        name_of = {column_key(name): name for name in metrics}
        for name in self.score:
            if column_key(name) not in name_of:
                raise InputError(
                    f"These columns give {' and '.join(metrics)}, not '{name}'. "
                    "Name one of them as the score, or name none."
                )
        return {n: metrics[n] for n in [name_of[column_key(n)] for n in self.score] or metrics}


def unit_in_name(column: str) -> str | None:
    """Return ``s`` for ``latency_s``, '' for a plain number, and None for a possible fraction."""
    words = _words(column)
    if (last := words.rpartition(" ")[2]) in _UNITS and (" " in words or len(last) > 1):
        return _UNITS[last]
    return "" if _NOT_A_FRACTION.search(words) else None


def sounds_like_errors(column: str) -> bool:
    return bool(_MEASURES_ERRORS.search(_words(column)))


def _words(column: str) -> str:
    return " ".join(re.findall("[a-z]+|[0-9]+", column.lower()))
