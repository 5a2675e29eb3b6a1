"""From the columns that a user names to the metrics that they give."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from fairtone.corpus.groups import read_answers, read_column, read_labels, read_scores
from fairtone.errors import InputError
from fairtone.io.tables import column_key
from fairtone.stats.detection import detection_metrics
from fairtone.stats.functions import directions, function_metrics
from fairtone.stats.metric import Metric, mean_of
from fairtone.stats.names import sounds_like_errors, unit_in_name
from fairtone.tasks.base import StringTask
from fairtone.tasks.classes import ClassesTask
from fairtone.tasks.error_rates import COUNT_COLUMNS, error_rates
from fairtone.tasks.text import TextTask


@dataclass(frozen=True)
class ScoreColumns:
    """Scores, or a pair of texts, classes or trials, among whose metrics ``score`` picks."""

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
    metric: Any = None
    detection_score: str | None = None
    threshold: float | None = None

    def __post_init__(self) -> None:
        self._check_detection()
        answer = "prediction" if self.detection_score is None else "detection_score"
        for roles in ("reference", "hypothesis"), ("label", answer):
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
        if self.metric is not None:
            self._check_metric()
        elif self.lower_is_better and self.label is not None:
            raise InputError(
                "Higher accuracy and macro-F1 are better. Leave out 'lower is better'."
            )
        if self.raw_text and self.reference is None:
            raise InputError("Raw text is for a reference and a hypothesis. Name those columns.")
        if self.normaliser is not None and self.reference is None:
            raise InputError(
                "A normaliser is for a reference and a hypothesis. Name those columns."
            )
        if self.class_case is not None and self.label is None:
            raise InputError("The case of classes is for a label and a prediction. Name those.")
        if self.unit is not None and not self.numeric_columns:
            raise InputError("A unit is for a column of scores. Leave it out.")

    def _check_detection(self) -> None:
        if self.detection_score is not None:
            for name in "prediction", "metric", "lower_is_better", "unit", "class_case":
                if getattr(self, name) is not None:
                    raise InputError(f"A detection score takes only a label. Leave out '{name}'.")
        elif self.threshold is not None:
            raise InputError("A threshold is for a detection score. Name that column.")
        threshold = 0 if self.threshold is None else self.threshold
        if not isinstance(threshold, Real) or not math.isfinite(threshold):
            raise InputError(f"The threshold must be a number, not {threshold!r}.")

    def _check_metric(self) -> None:
        if self.numeric_columns:
            raise InputError("A metric is a function of labels and predictions. Name those.")
        if self.class_case is not None:
            raise InputError("Your own metric gets the labels as they are. Leave out their case.")

    @property
    def columns(self) -> list[str]:
        pairs = self.reference, self.hypothesis, self.label, self.prediction, self.detection_score
        return [name for name in pairs if name is not None] or list(self.score)

    @property
    def numeric_columns(self) -> tuple[str, ...]:
        if self.detection_score is not None:
            return (self.detection_score,)
        return self.score if self.reference is None and self.label is None else ()

    @property
    def task(self) -> StringTask | None:
        """What scores the pair of columns, as it does in an audit."""
        if self.reference is not None:
            is_lower = None if self.metric is None else self.lower_is_better
            return TextTask(
                self.raw_text, self.normaliser, metric=self.metric, lower_is_better=is_lower
            )
        is_plain = self.prediction is not None and self.metric is None
        return ClassesTask(self.class_case) if is_plain else None

    def read(self, table: pd.DataFrame, run_columns: Sequence[str] = ()) -> dict[str, Metric]:
        """``run_columns`` name the systems and seeds, each of which has its own threshold."""
        if self.label is None and self.reference is None:
            return {name: self._read_column(table, name) for name in self.score}
        metrics = self._read_pair(table, run_columns)
        name_of = {column_key(name): name for name in metrics}
        for name in self.score:
            if column_key(name) not in name_of:
                raise InputError(
                    f"These columns give {' and '.join(metrics)}, not '{name}'. "
                    "Name one of them as the score, or name none."
                )
        return {n: metrics[n] for n in [name_of[column_key(n)] for n in self.score] or metrics}

    def _read_pair(self, table: pd.DataFrame, run_columns: Sequence[str]) -> dict[str, Metric]:
        first, second = self.columns
        if self.detection_score is not None:
            runs = np.zeros(len(table), dtype=int)
            for name in run_columns:
                runs = runs * (len(table) + 1) + read_labels(table, name).codes
            labels, scores = read_column(table, first), read_scores(table, second)
            return detection_metrics(labels, scores, runs, self.threshold)
        references, estimates = read_answers(table, first), read_answers(table, second)
        if task := self.task:
            return task.metrics(task.score(references, estimates, table))
        return function_metrics(self.metric, references, estimates, self.lower_is_better)

    def _read_column(self, table: pd.DataFrame, name: str) -> Metric:
        scores = read_scores(table, name)
        metric = _pooled_rate(table, name, scores) or mean_of(
            scores,
            lower_is_better=sounds_like_errors(name),
            unit=unit_in_name(name) if self.unit is None else self.unit,
        )
        is_lower = directions(self.lower_is_better, self.score).get(name)
        return metric if is_lower is None else replace(metric, lower_is_better=bool(is_lower))


def _pooled_rate(table: pd.DataFrame, name: str, scores: np.ndarray) -> Metric | None:
    """Pool a column of an audit's error rates as the audit did, from the counts beside it."""
    if not set(COUNT_COLUMNS[:6]) <= set(table):
        return None
    counts = pd.DataFrame({key: read_scores(table, key) for key in COUNT_COLUMNS if key in table})
    rates = {column_key(key): rate for key, rate in error_rates(counts, {}).items()}
    if (rate := rates.get(column_key(name))) is None:
        return None
    # A clip whose score was emptied has none, whatever its counts.
    return replace(rate, is_scored=rate.is_scored & ~(np.isnan(scores) & (rate.weights > 0)))
