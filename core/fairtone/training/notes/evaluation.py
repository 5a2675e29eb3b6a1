"""The audit's tables for a run's final model, from cached samples."""

from dataclasses import replace

import numpy as np
import pandas as pd

from fairtone.auditing.loop import score_clips
from fairtone.auditing.references import LabelledCorpus
from fairtone.auditing.shifts import shift_scores
from fairtone.models.base import Model
from fairtone.tasks.base import column_or_blank
from fairtone.training.notes.recipe import CorpusSettings


def evenly(count: int, limit: int | None) -> np.ndarray:
    """Return at most ``limit`` of ``count`` places, spread from first to last."""
    kept = count if limit is None else min(count, limit)
    return ((np.arange(kept) + 0.5) * count / max(kept, 1)).astype(int)


def audit_tables(
    model: Model, labelled: LabelledCorpus, material: CorpusSettings
) -> dict[str, pd.DataFrame]:
    task, corpus = labelled.task, labelled.corpus
    scored = score_clips(model, labelled)
    tables = {"results": scored.scores.assign(audio=list(scored.estimates))}
    if material.details:
        tables |= task.details(scored.references, scored.estimates, model.range_midi)
    if material.shift_clips_per_speaker and corpus.splits == ["test"]:
        metric = task.lead_metric(task.metrics(scored.scores))
        rows = corpus.rows.loc[scored.scores[metric].dropna().index]
        # Clips with no speaker count as one speaker's.
        names = [
            own.iloc[place]
            for _, own in rows["audio"].groupby(column_or_blank(rows, "speaker"))
            for place in evenly(len(own), material.shift_clips_per_speaker)
        ]
        some = replace(labelled, references={name: labelled.references[name] for name in names})
        tables["shifts"] = shift_scores(model, some, metric)
    return tables
