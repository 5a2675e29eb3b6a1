"""Accuracy and macro-F1, from a label and a prediction for each clip."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from fairtone.io.tables import merge_spellings
from fairtone.stats.scoring import Scale, Scoring, Tally, mean_of, share
from fairtone.wording import counted, listed

ACCURACY, MACRO_F1 = "accuracy", "macro-F1"


@dataclass(frozen=True, eq=False, kw_only=True)
class MacroF1(Scoring):
    """The mean of F1 over the classes that the rows' labels hold."""

    labels: np.ndarray
    predictions: np.ndarray
    """Codes below ``classes``, as the labels are."""
    classes: int

    def tally(self, rows: np.ndarray, speakers: np.ndarray) -> Tally:
        codes, seat, clips = np.unique(speakers, return_inverse=True, return_counts=True)
        labels, predictions = self.labels[rows], self.predictions[rows]
        # A cell is one speaker's share of one class. Only cells that occur are counted.
        cells, cell_of = np.unique(
            np.stack([labels, predictions]) + seat * self.classes, return_inverse=True
        )
        labelled, predicted = cell_of.reshape(2, -1)
        cell_seat, cell_class = np.divmod(cells, self.classes)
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
        without_each = share(
            f1.sum() + np.bincount(cell_seat, others_f1 - f1[cell_class]),
            has_class.sum() + np.bincount(cell_seat, others_have - has_class[cell_class]),
        )
        own_score = share(*(np.bincount(cell_seat, values) for values in _f1(own)))
        # A speaker's own macro-F1 depends on how many clips they have, so it cannot be tested.
        # Tukey's pseudo-values stand in, and take out the bias of a small group as well.
        votes = score + (len(codes) - 1) * (score - without_each)
        return Tally(score, len(rows), codes, clips.astype(float), own_score, without_each, votes)

    def group_notes(self, rows_of: dict[str, np.ndarray]) -> list[str]:
        held = {name: set(pd.unique(self.labels[rows])) for name, rows in rows_of.items()}
        total = len(set().union(*held.values()))
        short = [
            f"{name} has {len(has)} of {total}" for name, has in held.items() if len(has) < total
        ]
        if not short:
            return []
        return [
            "Groups hold different classes, and each group's macro-F1 is over its own: "
            f"{listed(short)}. A gap may come from the classes rather than the speakers."
        ]


def class_scores(labels: list[str], predictions: list[str]) -> dict[str, Scoring]:
    """Return the metrics. A clip with no label has no score; one with no prediction is wrong."""
    names = merge_spellings(pd.Series(labels + predictions, dtype=object))
    codes, classes = pd.factorize(names)
    label, prediction = codes.reshape(2, -1)
    has_label, has_prediction = (names != "").to_numpy().reshape(2, -1)

    notes = []
    if missing := int(np.sum(has_label & ~has_prediction)):
        notes.append(
            f"The prediction is empty for {counted(missing, 'clip')}. Such clips count as wrong."
        )
    is_stray = has_label & has_prediction & ~np.isin(prediction, label)
    if is_stray.any():
        strays, unheard = counted(int(is_stray.sum()), "clip"), pd.unique(prediction[is_stray])
        notes.append(
            f"The prediction for {strays} is no class of the "
            f"labels, and counts as wrong: {listed(list(classes[unheard]))}."
        )
    spelling_of = dict(zip(labels, names.tolist(), strict=False))
    if merged := [f"{old} as {new}" for old, new in spelling_of.items() if old.strip() != new]:
        notes.append(f"Labels that differ in case or spacing are one class: {listed(merged)}.")

    accuracy = mean_of(np.where(has_label, label == prediction, np.nan))
    return {
        ACCURACY: replace(accuracy, notes=tuple(notes)),
        MACRO_F1: MacroF1(
            labels=label,
            predictions=prediction,
            classes=len(classes),
            is_scored=has_label,
            scale=Scale.RIGHT_OR_WRONG,
            notes=tuple(notes),
        ),
    }


def _f1(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """From (hits, labelled, predicted), return F1, and 1 where the labels hold the class."""
    hits, labelled, predicted = counts
    return share(2 * hits, labelled + predicted), (labelled > 0).astype(float)
