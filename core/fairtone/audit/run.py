"""Scoring a system on each clip of a corpus."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from fairtone.audio import load_audio
from fairtone.audit.record import Audit, binned, lead_metric
from fairtone.audit.systems import Estimate, System
from fairtone.corpus.manifest import Clip, Corpus, Progress
from fairtone.corpus.statistics import clip_duration_s
from fairtone.corpus.transposed import SHIFT_COLUMNS
from fairtone.corpus.writing import some_of
from fairtone.errors import InputError, noting, refuse_if_any
from fairtone.notes import Notes
from fairtone.notes.files import read_notes, read_pitch_track
from fairtone.pitch import PitchTrack
from fairtone.transcription import errors
from fairtone.transcription.scoring import METRICS, PITCH_METRIC, note_scores, pitch_accuracy

OUT_OF_RANGE = "out of range"


@dataclass(frozen=True, eq=False)
class Reference:
    notes: Notes | None
    track: PitchTrack | None

    @classmethod
    def of(cls, clip: Clip) -> "Reference":
        notes = read_notes(clip.notes) if clip.notes else None
        if notes is not None:
            notes.check_fits(clip_duration_s(clip), str(clip.notes))
        return cls(notes, read_pitch_track(clip.f0) if clip.f0 else None)

    def transposed(self, semitones: float) -> "Reference":
        return Reference(
            None if self.notes is None else self.notes.transposed(semitones),
            None if self.track is None else self.track.transposed(semitones),
        )

    def score(self, estimate: Estimate) -> dict[str, float | None]:
        scores = {} if self.notes is None else note_scores(self.notes, estimate.notes)
        if self.track is not None and estimate.track is not None:
            scores[PITCH_METRIC] = pitch_accuracy(self.track, estimate.track)
        return scores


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


def read_references(
    corpus: Corpus, systems: Sequence[System], progress: Progress = iter
) -> dict[str, Reference]:
    """Read every file that scoring will need, so that one error names all the bad ones first."""
    labelled = [clip for clip in corpus.clips if clip.notes or clip.f0]
    if not labelled:
        raise InputError(
            f"{corpus.manifest}: none of these clips has notes or f0 to score against. "
            "Name the reference files in a 'notes' column."
        )
    of_files = [system for system in systems if system.listen is None]
    if of_files and not any(clip.notes for clip in labelled):
        raise InputError(
            f"{corpus.manifest}: these clips have pitch tracks and no notes, so notes files "
            "cannot be scored against them. Use a corpus with a 'notes' column."
        )
    references, problems = {}, list[str]()
    for clip in progress(labelled):
        if len(of_files) < len(systems):
            with noting(problems):
                load_audio(clip.audio)
        with noting(problems):
            references[clip.name] = Reference.of(clip)
        for system in of_files:
            with noting(problems):
                system.estimate(clip)
    refuse_if_any(problems)
    return references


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
