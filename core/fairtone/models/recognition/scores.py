"""From a model's answers to a table of one row a clip, and from that to metrics."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from fairtone.models.recognition.config import CLASSES, TEXT
from fairtone.stats.scoring import Scoring
from fairtone.tasks.classes import class_scores
from fairtone.tasks.spelling import normalise
from fairtone.tasks.text import error_counts, rates_of

LABEL_COLUMN = {TEXT: "text", CLASSES: "label"}
ANSWER_COLUMN = {TEXT: "hypothesis", CLASSES: "predicted"}
ITEM = "item"
# For a manifest with no 'tonality' column. These are the benchmark's five.
_TONAL_LANGUAGES = ("mandarin", "cantonese", "vietnamese", "thai", "punjabi")


def labels_of(rows: pd.DataFrame, task: str) -> pd.Series:
    """Return each clip's text or class, which is empty if it has none."""
    return column_or_blank(rows, LABEL_COLUMN[task])


def column_or_blank(rows: pd.DataFrame, name: str | None) -> pd.Series:
    return rows.get(name, pd.Series("", rows.index, dtype=str))


def is_tonal(rows: pd.DataFrame) -> pd.Series:
    tonality, language = (column_or_blank(rows, n).str.lower() for n in ("tonality", "language"))
    return (tonality == "tonal") | ((tonality == "") & language.isin(_TONAL_LANGUAGES))


def clip_results(task: str, rows: pd.DataFrame, answers: Sequence[str]) -> pd.DataFrame:
    """Score an answer for each row of a manifest."""
    labels = labels_of(rows, task).tolist()
    if task == TEXT:
        table = error_counts(labels, answers, is_tonal(rows).tolist())
        # Clips of one sentence, or of one syllable in several tones, tend to fail together.
        toneless = [normalise(re.sub(r"(?<=[^\W\d])\d", "", text)) for text in labels]
        table[ITEM] = pd.factorize(pd.Series(toneless))[0]
    else:
        table = pd.DataFrame({"label": labels})
    return table.assign(**{ANSWER_COLUMN[task]: list(answers)}, audio=rows["audio"].to_numpy())


def metrics_of(results: pd.DataFrame) -> dict[str, Scoring]:
    """Return the metrics of `clip_results`, the lead one first."""
    if "word_errors" in results:
        return rates_of(results)
    return class_scores(results["label"].tolist(), results[ANSWER_COLUMN[CLASSES]].tolist())


def overall_scores(results: pd.DataFrame) -> dict[str, float]:
    return {
        name: metric.score(np.flatnonzero(metric.is_scored))
        for name, metric in metrics_of(results).items()
        if metric.is_scored.any()
    }
