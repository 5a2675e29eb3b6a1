"""Classification: accuracy and macro-F1, from a label and a prediction for each clip."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import bdtrc

from fairtone.io.tables import merge_spellings
from fairtone.stats.estimates import ALPHA
from fairtone.stats.metric import Jackknife, Metric, Scale, mean_of, share
from fairtone.tasks.base import CLASSES, StringTask, column_or_blank

ACCURACY, MACRO_F1 = "accuracy", "macro-F1"


@dataclass(frozen=True, eq=False, kw_only=True)
class MacroF1(Metric):
    """The mean of F1 over the classes that the rows' labels hold."""

    labels: np.ndarray
    predictions: np.ndarray
    """Codes below ``classes``, as the labels are."""
    classes: int

    def _jackknife(self, rows: np.ndarray, speakers: np.ndarray) -> Jackknife:
        codes, speaker, clips = np.unique(speakers, return_inverse=True, return_counts=True)
        labels, predictions = self.labels[rows], self.predictions[rows]
        # A cell is one speaker's share of one class. Only cells that occur are counted.
        cells, cell_of = np.unique(
            np.stack([labels, predictions]) + speaker * self.classes, return_inverse=True
        )
        labelled, predicted = cell_of.reshape(2, -1)
        cell_speaker, cell_class = np.divmod(cells, self.classes)
        own = np.array(
            [
                np.bincount(found, minlength=len(cells))
                for found in (labelled[labels == predictions], labelled, predicted)
            ]
        )
        whole = np.array([np.bincount(cell_class, counts) for counts in own])
        f1, has_class = _f1(whole)
        score = float(f1.sum() / has_class.sum())

        others_f1, others_have = _f1(whole[:, cell_class] - own)
        scores_without = share(
            f1.sum() + np.bincount(cell_speaker, others_f1 - f1[cell_class]),
            has_class.sum() + np.bincount(cell_speaker, others_have - has_class[cell_class]),
        )
        own_score = share(*(np.bincount(cell_speaker, values) for values in _f1(own)))
        return Jackknife(score, len(rows), codes, clips.astype(float), own_score, scores_without)

    def group_caveats(self, rows_of: dict[str, np.ndarray]) -> dict[str, Any]:
        held = {name: set(pd.unique(self.labels[rows])) for name, rows in rows_of.items()}
        total = len(set().union(*held.values()))
        short = {name: (len(has), total) for name, has in held.items() if len(has) < total}
        return {"classes_held": short}


@dataclass(frozen=True)
class ClassesTask(StringTask):
    name = CLASSES
    label_columns = ("label",)
    estimate_column = "predicted"
    expected_output = "a string: the clip's class, spelled as in the corpus"

    class_case: str | None = None
    """Whether to ``keep`` or ``ignore`` the case of classes such as Cm7 and CM7."""

    def score(
        self, references: list[str], estimates: list[str], rows: pd.DataFrame
    ) -> pd.DataFrame:
        return pd.DataFrame({"label": references, self.estimate_column: estimates}, rows.index)

    def metrics(self, clips: pd.DataFrame) -> dict[str, Metric]:
        return class_metrics(clips["label"].tolist(), clips[self.estimate_column].tolist())


def class_metrics(labels: list[str], predictions: list[str]) -> dict[str, Metric]:
    """Return the metrics. A clip with no label has no score; one with no prediction is wrong."""
    names = pd.Series(np.concatenate(merged_classes(labels, predictions)), dtype=object)
    codes, classes = pd.factorize(names)
    label, prediction = codes.reshape(2, -1)
    has_label, has_prediction = (names != "").to_numpy().reshape(2, -1)
    is_unknown = has_label & has_prediction & ~np.isin(prediction, label)
    spelling_of = dict(zip(labels, names.tolist(), strict=False))
    caveats = {
        "empty_predictions": int(np.sum(has_label & ~has_prediction)),
        "unknown_predictions": Counter(classes[prediction[is_unknown]]),
        "merged_labels": {old: new for old, new in spelling_of.items() if old.strip() != new},
    }
    accuracy = mean_of(np.where(has_label, label == prediction, np.nan))
    return {
        ACCURACY: replace(accuracy, caveats=caveats),
        MACRO_F1: MacroF1(
            labels=label,
            predictions=prediction,
            classes=len(classes),
            is_scored=has_label,
            scale=Scale.RIGHT_OR_WRONG,
            caveats=caveats,
        ),
    }


def merged_classes(labels: list[str], predictions: list[str]) -> np.ndarray:
    """Return both as rows, with one spelling for classes that differ in case or spacing."""
    names = merge_spellings(pd.Series(labels + predictions, dtype=object))
    return names.to_numpy(object).reshape(2, -1)


def majority_share(clips: pd.DataFrame, within: str | None = None) -> float:
    """Return the accuracy of always answering the commonest class, ``within`` each value."""
    sizes = pd.crosstab(column_or_blank(clips, within), clips["label"])
    return sizes.max(axis=1).sum() / len(clips)


def beats_chance(clips: pd.DataFrame, within: str | None = None) -> bool:
    """Test a classifier's accuracy against `majority_share`. ``clips`` may repeat over seeds."""
    count = clips["audio"].nunique()
    right = round(count * (clips["label"] == clips["predicted"]).mean())
    return bdtrc(right - 1, count, majority_share(clips, within)) <= ALPHA


def _f1(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """From (hits, labelled, predicted), return F1, and 1 where the labels hold the class."""
    hits, labelled, predicted = counts
    return share(2 * hits, labelled + predicted), (labelled > 0).astype(float)
