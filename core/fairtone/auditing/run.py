"""Scoring a system on each clip of a corpus."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from fairtone.auditing.record import Audit, binned, lead_metric
from fairtone.auditing.references import Reference, read_references
from fairtone.auditing.systems import Estimate, System
from fairtone.corpus.manifest import Corpus, Progress
from fairtone.errors import InputError
from fairtone.interventions.transposed_corpus import SHIFT_COLUMNS
from fairtone.tasks import note_errors as errors
from fairtone.tasks.note_scores import METRICS, PITCH_METRIC
from fairtone.wording import some_of

OUT_OF_RANGE = "out of range"


Pairs = dict[str, tuple[Reference, Estimate]]


def default_split(corpus: Corpus) -> str:
    """Prefer the clips that a model should not have seen."""
    return "test" if "test" in corpus.splits else "all"


def check_groups(corpus: Corpus, by: Sequence[str]) -> None:
    """Refuse a grouping that cannot work, before any time is spent on scoring."""
    rows, names = binned(corpus.rows, by)
    keys = list(map(replace(corpus, rows=rows).column, names))
    if rows[keys].eq("").any(axis=1).all():
        raise InputError(
            f"{corpus.manifest}: none of these clips has a value for {' and '.join(keys)}. "
            "Fill that in, or choose another column or split."
        )


def run_audit(
    whole: Corpus,
    split: str,
    system: System,
    *,
    corpus_name: str | None = None,
    progress: Progress = iter,
    checking: Progress = iter,
) -> Audit:
    """Check the files, under the ``checking`` progress, and then score the system."""
    references = read_references(whole.split(split), [system], checking)
    return score_system(whole, split, system, references, corpus_name, progress)


def score_system(
    whole: Corpus,
    split: str,
    system: System,
    references: dict[str, Reference],
    corpus_name: str | None = None,
    progress: Progress = iter,
) -> Audit:
    corpus = whole.split(split)
    scores, estimates = {}, {}
    for clip in progress([clip for clip in corpus.clips if clip.name in references]):
        if (estimate := system.estimate(clip)) is not None:
            scores[clip.name], estimates[clip.name] = (
                references[clip.name].score(estimate),
                estimate,
            )

    clips = corpus.rows.drop(columns=["notes", "f0"], errors="ignore").join(
        score_table(corpus, scores)
    )
    pairs = {name: (references[name], estimate) for name, estimate in estimates.items()}
    unanswered = [name for name in references if name not in estimates]
    record = system.training_record
    return Audit(
        corpus_name=corpus_name or corpus.manifest.resolve().parent.name,
        split=split,
        system_name=system.name,
        is_synthetic=corpus.is_synthetic,
        is_new_corpus=not record.count(clip.audio for clip in whole.clips) if record else None,
        clips=clips,
        pitches=pitch_table(pairs, lead_metric(clips)),
        errors=error_table(pairs, system.range_midi),
        shifts=_shift_table(clips),
        remarks=tuple(_remarks(corpus, system, unanswered)),
        unanswered_clips=len(unanswered),
        estimates={name: estimate.notes for name, estimate in estimates.items()},
    )


def score_table(corpus: Corpus, scores: dict[str, dict[str, float | None]]) -> pd.DataFrame:
    """Return a row for each of the corpus's clips, from the scores of some by name."""
    metrics = [*METRICS, *([PITCH_METRIC] if any(clip.f0 for clip in corpus.clips) else [])]
    rows = [scores.get(clip.name, {}) for clip in corpus.clips]
    return pd.DataFrame(rows, columns=metrics, dtype=float)


def pitch_table(pairs: Pairs, metric: str) -> pd.DataFrame:
    parts = []
    for name, (reference, estimate) in pairs.items():
        if metric != PITCH_METRIC and reference.notes is not None:
            parts.append(errors.note_score_by_pitch(reference.notes, estimate.notes))
        elif metric == PITCH_METRIC and reference.track and estimate.track:
            parts.append(errors.frame_score_by_pitch(reference.track, estimate.track))
        else:
            continue
        parts[-1].insert(0, "audio", name)
    empty = pd.DataFrame(columns=["audio", "pitch_midi", "weight", "hit"])
    return pd.concat(parts or [empty], ignore_index=True)


def error_table(pairs: Pairs, range_midi: tuple[float, float] | None) -> pd.DataFrame:
    rows = []
    for name, (reference, estimate) in pairs.items():
        if (notes := reference.notes) is not None:
            row = {
                "audio": name,
                "notes": len(notes),
                **errors.count_errors(notes, estimate.notes),
            }
            if range_midi:
                nearest = notes.pitch_midi.clip(*range_midi)
                row[OUT_OF_RANGE] = int(np.sum(np.abs(nearest - notes.pitch_midi) > 0.5))
            rows.append(row)
    return pd.DataFrame(rows, columns=["audio", "notes", *errors.ERROR_MEANINGS, OUT_OF_RANGE])


def _shift_table(clips: pd.DataFrame) -> pd.DataFrame | None:
    """Return the transposition test, if the corpus is one that `corpus transpose` wrote."""
    if not set(SHIFT_COLUMNS) <= set(clips):
        return None
    semitones = pd.to_numeric(clips["semitones"], errors="coerce")
    shifts = clips[["audio", "round_trip"]].assign(semitones=semitones)
    return shifts.assign(score=clips[lead_metric(clips)])[semitones.notna()]


def _remarks(corpus: Corpus, system: System, unanswered: list[str]) -> Iterable[str]:
    yield from corpus.remarks
    total = len(corpus.clips)
    if unanswered:
        yield (
            f"No estimate was found for {len(unanswered)} of {total} clips, so they have no "
            f"score: {some_of(unanswered)}."
        )
    record = system.training_record
    if seen := record and record.count(clip.audio for clip in corpus.clips):
        yield f"The model was trained on {seen} of these {total} clips, which flatters its scores."
    elif trained := list(corpus.rows.get("split", ())).count("train"):
        yield (
            f"{trained} of {total} clips are from the train split. If the model learned from "
            "them, its scores are flattered."
        )
    if set(SHIFT_COLUMNS) <= set(corpus.rows):
        yield "This corpus is transposed. Its shifted copies count only in the transposition test."
