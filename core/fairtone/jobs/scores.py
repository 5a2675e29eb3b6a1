"""The overall scores of a job's finished runs. The audit breaks them down by group."""

from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd

from fairtone.corpus.manifest import MODEL_LABELLED, NOTES_BY
from fairtone.io.runs import Run
from fairtone.tasks.registry import TASKS


def final_scores(runs: Sequence[Run]) -> pd.DataFrame:
    """Return a row for each run, corpus and split that was scored."""
    return pd.DataFrame([row for run in runs for row in _rows(run)])


def _rows(run: Run) -> Iterator[dict[str, Any]]:
    record, results = run.record, run.table("results")
    if results is None:
        return
    for (corpus, split), clips in results.groupby(["corpus", "split"], sort=False):
        authors = clips.get(NOTES_BY, pd.Series(dtype=str)).str.lower()
        marks = ["synthetic"] * (
            record["data"][corpus]["is_synthetic"] and "synthetic" not in corpus
        )
        marks += ["model-labelled notes"] * bool(authors.str.startswith(MODEL_LABELLED).any())
        scores = TASKS[record["task"]].overall_scores(clips)
        yield {
            "model": run.id,
            **{key: str(value) for key, value in record["varied"].items()},
            "corpus": corpus + f" ({', '.join(marks)})" * bool(marks),
            "split": split,
            "clips": len(clips),
            **{f"{name} (%)": round(100 * score, 1) for name, score in scores.items()},
        }
