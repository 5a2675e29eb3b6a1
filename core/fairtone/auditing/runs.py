"""The audit that a training run made of its own model. Reading it needs no model and no audio."""

import pandas as pd

from fairtone.auditing.record import Audit
from fairtone.auditing.run import error_table, pitch_table
from fairtone.corpus.manifest import MODEL_LABELLED, NOTES_BY
from fairtone.errors import InputError, suggest
from fairtone.io.runs import Run
from fairtone.tasks.note_scores import METRICS, PITCH_METRIC

_PLACE = ["corpus", "split"]


def scored_splits(run: Run) -> list[tuple[str, str]]:
    """Return each corpus and split that the run has results for."""
    if (results := run.table("results")) is None:
        return []
    return list(results[_PLACE].drop_duplicates().itertuples(index=False, name=None))


def run_audit_of(run: Run, corpus: str, split: str) -> Audit:
    """Return a finished run's audit. A table that the run did not keep is empty."""

    def part(name: str) -> pd.DataFrame | None:
        if (table := run.table(name)) is None:
            return None
        rows = table[(table["corpus"] == corpus) & (table["split"] == split)]
        # One kind of error is also called split.
        rows = rows.drop(columns=_PLACE).rename(columns={"own split": "split"})
        return rows.reset_index(drop=True) if len(rows) else None

    if (clips := part("results")) is None:
        known = [" ".join(place) for place in scored_splits(run)]
        hint = suggest(f"{corpus} {split}", known) if known else "It has no results at all."
        raise InputError(f"The run '{run.id}' was not scored on {corpus} {split}. {hint}")
    # The run's tables also have the columns of its other corpora.
    is_own = (clips.notna() & clips.ne("")).any() | clips.columns.isin(METRICS)
    clips = clips.loc[:, is_own]
    remarks = [text for text in run.record.get("remarks", ()) if f" of {corpus}," in text]
    authors = clips.get(NOTES_BY, pd.Series(dtype=str)).str.lower()
    if count := authors.str.startswith(MODEL_LABELLED).sum():
        tracks = f" {PITCH_METRIC} does not use them." * (PITCH_METRIC in clips)
        remarks.append(f"The notes of {count} of {len(clips)} clips are model-labelled.{tracks}")
    pitches, errors = part("pitches"), part("errors")
    return Audit(
        corpus_name=corpus,
        split=split,
        system_name=run.id,
        is_synthetic=run.record["data"][corpus]["is_synthetic"],
        is_new_corpus=None,
        clips=clips,
        pitches=pitch_table({}, PITCH_METRIC) if pitches is None else pitches,
        errors=error_table({}, None) if errors is None else errors,
        shifts=part("shifts"),
        remarks=tuple(remarks),
    )
