"""The transposition test: the singer stays the same while the pitch moves."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import pandas as pd

from fairtone.auditing.journal import Journal
from fairtone.auditing.loop import score_clips
from fairtone.auditing.references import LabelledCorpus
from fairtone.corpus.in_memory import corpus_of_dataframe
from fairtone.corpus.manifest import SHIFT_COLUMNS
from fairtone.errors import InputError
from fairtone.interventions.transposition import TRANSPOSITION_TEST, Transposition
from fairtone.io.audio import Audio
from fairtone.io.notes import Notes
from fairtone.io.progress import SILENT, Reporter
from fairtone.models.base import Model
from fairtone.tasks.melody import Melody
from fairtone.tasks.notes import NotesTask

if TYPE_CHECKING:
    from fairtone.auditing.result import Result


def shift_scores(
    model: Model,
    labelled: LabelledCorpus,
    metric: str,
    journal: Journal | None = None,
    progress: Callable = iter,
    shifts: Sequence[Transposition] = TRANSPOSITION_TEST,
) -> pd.DataFrame:
    """Return ``audio``, ``semitones``, ``round_trip`` and ``score`` for each clip and shift."""
    tables = []
    for shift in progress(shifts):
        scored = score_clips(model, labelled, shift, journal=journal)
        cells = shift.cells | {"semitones": shift.semitones, "score": scored.scores[metric].values}
        tables.append(pd.DataFrame({"audio": list(scored.estimates), **cells}))
    return pd.concat(tables, ignore_index=True)


def with_transposition(
    result: "Result",
    model: Model,
    labelled: LabelledCorpus,
    journal: Journal | None = None,
    reporter: Reporter = SILENT,
) -> "Result":
    progress = reporter.stage("Transposing")
    shifts = shift_scores(model, labelled, result.lead_metric, journal, progress)
    return replace(result, details={**result.details, "shifts": shifts})


def stored_shift_scores(result: "Result") -> dict[str, pd.DataFrame]:
    """Return that table under its name, if the corpus is one that `corpus transpose` wrote."""
    clips = result.clips
    if not {*SHIFT_COLUMNS, result.lead_metric} <= set(clips):
        return {}
    semitones = pd.to_numeric(clips["semitones"], errors="coerce")
    shifts = clips[["audio", "round_trip"]].assign(semitones=semitones)
    return {"shifts": shifts.assign(score=clips[result.lead_metric])[semitones.notna()]}


def recording_curve(
    name: str, audio: Audio, model: Model, reference: Notes | None = None
) -> pd.DataFrame:
    """Return one recording's COnP at each shift. With no reference, the unshifted notes serve."""
    task = NotesTask()
    notes = task.read_estimate(model(audio)).notes if reference is None else reference
    if not notes:
        raise InputError(f"{name} has no notes to follow through a transposition.")
    corpus = corpus_of_dataframe(pd.DataFrame({"audio": [audio]}))
    labelled = LabelledCorpus(corpus, task, {corpus.clips[0].name: Melody(notes)})
    curve = shift_scores(model, labelled, "COnP").drop(columns="audio")
    return curve.assign(group=name, low=float("nan"), high=float("nan"))
