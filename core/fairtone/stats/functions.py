"""Any metric: a user's function of labels and predictions, as in scikit-learn and Fairlearn."""

import re
import warnings
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from fairtone.corpus.groups import case_variants
from fairtone.errors import InputError
from fairtone.io.tables import merge_spellings
from fairtone.stats.grouping import as_numbers, split_rows
from fairtone.stats.metric import Jackknife, Metric, Scale
from fairtone.stats.names import SHARE_NAME, sounds_like_errors

_RATE_NAME = re.compile(r"(?<![a-z])rate(?![a-z])", re.I)
# A score that beats this many shuffles of its predictions has p = 0.05.
_SHUFFLES = 19


@dataclass(frozen=True, eq=False, kw_only=True)
class FunctionMetric(Metric):
    """Its score is NaN for rows that the function fails on, such as an AUC of one class."""

    is_slow = True

    function: Callable[[Any, Any], Any]
    labels: np.ndarray
    predictions: np.ndarray

    def score(self, rows: np.ndarray) -> float:
        return self._score(rows, rows)

    def has_score(self, rows: np.ndarray) -> bool:
        return len(rows) > 0 and bool(np.isfinite(self.score(rows)))

    def shuffled_scores(self, rows: np.ndarray) -> np.ndarray:
        """Return what the same predictions score when they are dealt to the clips at random."""
        rng = np.random.default_rng(0)
        with warnings.catch_warnings(action="ignore"):
            return np.array([self._score(rows, rng.permutation(rows)) for _ in range(_SHUFFLES)])

    def ignores_labels(self, rows: np.ndarray) -> bool:
        """Whether even right answers score the same when shuffled, as in a rate of selection."""
        perfect = replace(self, predictions=self.labels)
        return np.allclose(perfect.shuffled_scores(rows), perfect.score(rows))

    def _score(self, labelled: np.ndarray, predicted: np.ndarray) -> float:
        with suppress(ValueError, ZeroDivisionError):
            return float(self.function(self.labels[labelled], self.predictions[predicted]))
        return np.nan

    def _jackknife(self, rows: np.ndarray, speakers: np.ndarray) -> Jackknife:
        codes, index, clips = np.unique(speakers, return_inverse=True, return_counts=True)
        labels, predictions = (pd.factorize(c[rows])[0] for c in (self.labels, self.predictions))
        answers = labels * len(rows) + predictions
        # Speakers with the same answers leave the same rest, which spares most calls for classes.
        score_without: dict[bytes, float] = {np.sort(answers).tobytes(): np.nan}
        scores_without = []
        with warnings.catch_warnings(action="ignore"):
            for own in split_rows(np.arange(len(rows)), index, len(codes)):
                if (key := np.sort(answers[own]).tobytes()) not in score_without:
                    score_without[key] = self.score(np.delete(rows, own))
                scores_without.append(score_without[key])
        no_scores = np.full(len(codes), np.nan)
        return Jackknife(
            self.score(rows), len(rows), codes, 1.0 * clips, no_scores, np.array(scores_without)
        )


def function_metrics(
    metric: Any,
    labels: Sequence[str],
    predictions: Sequence[str],
    lower_is_better: bool | Mapping[str, bool] | None = None,
    *,
    as_text: bool = False,
) -> dict[str, Metric]:
    """Return a metric for a function, or for each of several, from the cells of two columns.

    A function gets arrays of numbers if the labels are numbers, and otherwise of names. With
    ``as_text`` it gets lists of the cells as they are.
    """
    functions = named_functions(metric)
    is_lower_of = directions(lower_is_better, functions)
    cells = pd.DataFrame({"label": labels, "prediction": predictions}, dtype=str)
    cells.index += 1
    references, estimates, is_scored = _values(cells, as_text=as_text)
    metrics: dict[str, Metric] = {}
    for name, function in functions.items():
        is_lower = is_lower_of.get(name)
        scorer = FunctionMetric(
            function=_on_lists(function) if as_text else function,
            labels=references,
            predictions=estimates,
            is_scored=is_scored,
            scale=Scale.OTHER,
            lower_is_better=sounds_like_errors(name) if is_lower is None else bool(is_lower),
        )
        is_named = SHARE_NAME.search(name) or _RATE_NAME.search(name)
        is_share = 0 <= _overall(name, scorer) <= 1 and is_named and not as_text
        metrics[name] = replace(scorer, scale=Scale.FRACTION) if is_share else scorer
    return metrics


def directions(
    lower_is_better: bool | Mapping[str, bool] | None, metrics: Collection[str]
) -> Mapping[str, bool | None]:
    """Return what the argument says of each of these metrics."""
    if not isinstance(lower_is_better, Mapping):
        return dict.fromkeys(metrics, lower_is_better)
    if unknown := sorted(set(lower_is_better) - set(metrics)):
        raise InputError(f"'lower_is_better' names '{unknown[0]}', which is none of the metrics.")
    return lower_is_better


def named_functions(metric: Any) -> dict[str, Callable[..., Any]]:
    """Key a function, or each of a list, by its name. A dictionary has its own keys."""
    if isinstance(metric, Mapping):
        named = [(str(name), function) for name, function in metric.items()]
    else:
        functions = metric if isinstance(metric, list | tuple) else [metric]
        named = [(getattr(getattr(f, "func", f), "__name__", "metric"), f) for f in functions]
    if not named or not all(callable(function) for _, function in named):
        raise InputError(
            "A metric is a function of labels and predictions, such as "
            "sklearn.metrics.recall_score, or a dictionary of them."
        )
    if len(dict(named)) < len(named):
        raise InputError("Two metrics have the same name. Give a dictionary that names each.")
    return dict(named)


def _values(cells: pd.DataFrame, *, as_text: bool) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the labels and predictions as a function takes them, and which rows have a score."""
    has_label = (cells["label"].str.strip() != "").to_numpy()
    if as_text:
        return cells["label"].to_numpy(object), cells["prediction"].to_numpy(object), has_label
    labels = None
    with suppress(InputError):
        labels = as_numbers(cells["label"], "The labels")
    predictions = None if labels is None else as_numbers(cells["prediction"], "The predictions")
    if labels is None or predictions is None:
        keep_case = bool(case_variants(cells["label"].str.strip()))
        names = merge_spellings(pd.concat([cells["label"], cells["prediction"]]), keep_case=True)
        labels, predictions = names.to_numpy(object).reshape(2, -1)
        if not keep_case:
            spelling_of = {label.casefold(): label for label in set(labels)}
            predictions = np.array([spelling_of.get(p.casefold(), p) for p in predictions], object)
        return labels, predictions, has_label
    is_scored = ~np.isnan(labels) & ~np.isnan(predictions)
    labels, predictions = (np.where(is_scored, values, 0) for values in (labels, predictions))
    if not np.any(labels % 1) and not np.any(predictions % 1):
        return labels.astype(int), predictions.astype(int), is_scored
    return labels, predictions, is_scored


def _on_lists(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda references, hypotheses: function(list(references), list(hypotheses))


def _overall(name: str, metric: FunctionMetric) -> float:
    """Try a function on all rows, so that a fault of its own is not taken for a lack of clips."""
    labels, predictions = metric.labels[metric.is_scored], metric.predictions[metric.is_scored]
    if not len(labels):
        return np.nan
    try:
        score = metric.function(labels, predictions)
    except Exception as error:
        raise InputError(
            f"The metric {name} raised {type(error).__name__}: {error} It is called with all the "
            f"labels and all the predictions, which begin with {labels[:1].tolist()} and "
            f"{predictions[:1].tolist()}."
        ) from error
    try:
        return float(score)
    except (TypeError, ValueError):
        raise InputError(
            f"The metric {name} must return one number, not {type(score).__name__}."
        ) from None
