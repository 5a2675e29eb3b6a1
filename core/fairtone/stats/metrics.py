"""From the columns that a user names to the metrics that they give."""

from collections.abc import Sequence

import pandas as pd

from fairtone.corpus import groups as columns
from fairtone.errors import InputError
from fairtone.io.tables import column_key
from fairtone.stats.scoring import Scoring, mean_of
from fairtone.tasks.classes import class_scores

Pair = tuple[str | None, str | None]


def check_kind(
    score: str | Sequence[str] | None, lower_is_better: bool, texts: Pair, classes: Pair
) -> None:
    """Refuse options that do not describe exactly one kind of table."""
    for pair, roles in (texts, ("reference", "hypothesis")), (classes, ("label", "prediction")):
        if pair.count(None) == 1:
            missing = roles[pair.index(None)]
            raise InputError(f"A {' and a '.join(roles)} go together. Name the {missing} column.")
        if pair[0] is not None and pair[0] == pair[1]:
            raise InputError(
                f"'{pair[0]}' cannot be both {' and '.join(roles)}. Name two columns."
            )
    if None not in texts and None not in classes:
        raise InputError(
            "Name a reference and a hypothesis, or a label and a prediction; not both."
        )
    if score is None and None in texts and None in classes:
        raise InputError(
            "Nothing to measure. Name a score column, or a reference and a hypothesis, "
            "or a label and a prediction."
        )
    if lower_is_better and None not in classes:
        raise InputError("Higher accuracy and macro-F1 are better. Leave out 'lower is better'.")


def read_metrics(
    table: pd.DataFrame,
    score: str | Sequence[str] | None,
    lower_is_better: bool,
    texts: Pair,
    classes: Pair,
) -> dict[str, Scoring]:
    """Return the metrics by name. With a pair of columns, ``score`` picks among their metrics."""
    check_kind(score, lower_is_better, texts, classes)
    names = [] if score is None else columns.column_names(score, "score")
    pair = [columns.read_texts(table, name) for name in (*texts, *classes) if name is not None]
    if not pair:
        return {
            name: mean_of(columns.read_scores(table, name), lower_is_better=lower_is_better)
            for name in names
        }
    if None in texts:
        metrics = class_scores(*pair)
    else:
        from fairtone.tasks.text import WER, error_rates

        # Aligning characters takes most of the time.
        metrics = error_rates(*pair, words_only=[name.upper() for name in names] == [WER])

    name_of = {column_key(name): name for name in metrics}
    for name in names:
        if column_key(name) not in name_of:
            raise InputError(
                f"These columns give {' and '.join(metrics)}, not '{name}'. "
                "Name one of them as the score, or name none."
            )
    return {name: metrics[name] for name in [name_of[column_key(n)] for n in names] or metrics}
