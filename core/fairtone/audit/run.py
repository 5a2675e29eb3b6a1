"""Scoring a system on each clip of a corpus."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

import pandas as pd

from fairtone.audit.systems import Estimate, System
from fairtone.corpus.manifest import Clip, Corpus
from fairtone.errors import InputError
from fairtone.fairness import Gaps, gaps
from fairtone.notes import Notes
from fairtone.notes.files import read_notes, read_pitch_track
from fairtone.pitch import PitchTrack
from fairtone.transcription.scoring import METRICS, PITCH_METRIC, note_scores, pitch_accuracy

_LEAD_ORDER = ("COnP", PITCH_METRIC)
_NAMES_SHOWN = 5


@dataclass(frozen=True, eq=False)
class Audit:
    """``clips`` has a row a clip: its name as ``audio``, its attributes and its scores."""

    corpus_name: str
    split: str
    system_name: str
    is_synthetic: bool
    clips: pd.DataFrame
    remarks: tuple[str, ...] = ()
    estimates: dict[str, Notes] = field(default_factory=dict, repr=False)

    @property
    def metrics(self) -> list[str]:
        return [name for name in (*METRICS, PITCH_METRIC) if name in self.clips]

    @property
    def scored_metrics(self) -> list[str]:
        return [name for name in self.metrics if self.clips[name].notna().any()]

    @property
    def lead_metric(self) -> str:
        return next((name for name in _LEAD_ORDER if name in self.scored_metrics), "COnP")

    @property
    def title(self) -> str:
        clips = "all clips" if self.split == "all" else f"{self.split} split"
        is_unmarked = self.is_synthetic and "synthetic" not in self.corpus_name
        return f"{self.system_name} on {self.corpus_name}{' (synthetic)' * is_unmarked}, {clips}"

    def gaps(self, by: Sequence[str]) -> Gaps:
        return gaps(self.clips, by=list(by), score=self.metrics)


def default_split(corpus: Corpus) -> str:
    """Prefer the clips that a model should not have seen."""
    return "test" if "test" in corpus.splits else "all"


def check_groups(corpus: Corpus, by: Sequence[str]) -> list[str]:
    """Return the keys of the columns to group by, before any time is spent on scoring."""
    keys = [corpus.column(name) for name in by]
    if corpus.rows[keys].eq("").any(axis=1).all():
        raise InputError(
            f"{corpus.manifest}: none of these clips has a value for {' and '.join(keys)}. "
            "Fill that in, or choose another column or split."
        )
    return keys


def run_audit(
    corpus: Corpus,
    split: str,
    system: System,
    *,
    corpus_name: str | None = None,
    progress: Callable[[Sequence[Clip]], Iterable[Clip]] = iter,
) -> Audit:
    corpus = corpus.split(split)
    # Labels are read first, so that a bad one is reported before the slow part.
    labels = {clip.name: _read_labels(clip) for clip in corpus.clips if clip.notes or clip.f0}
    if not labels:
        raise InputError(
            f"{corpus.manifest}: none of these clips has notes or f0 to score against. "
            "Name the reference files in a 'notes' column."
        )
    scores, estimates, unanswered = {}, {}, []
    for clip in progress([clip for clip in corpus.clips if clip.name in labels]):
        if (estimate := system.estimate(clip)) is None:
            unanswered.append(clip.name)
        else:
            scores[clip.name] = _score(*labels[clip.name], estimate)
            estimates[clip.name] = estimate.notes

    metrics = [*METRICS, *([PITCH_METRIC] if any(clip.f0 for clip in corpus.clips) else [])]
    rows = [scores.get(clip.name, {}) for clip in corpus.clips]
    table = pd.DataFrame(rows, columns=metrics, dtype=float)
    return Audit(
        corpus_name or corpus.manifest.resolve().parent.name,
        split,
        system.name,
        corpus.is_synthetic,
        corpus.rows.drop(columns=["notes", "f0"], errors="ignore").join(table),
        tuple(_remarks(corpus, unanswered)),
        estimates,
    )


def _read_labels(clip: Clip) -> tuple[Notes | None, PitchTrack | None]:
    return (
        read_notes(clip.notes) if clip.notes else None,
        read_pitch_track(clip.f0) if clip.f0 else None,
    )


def _score(
    notes: Notes | None, track: PitchTrack | None, estimate: Estimate
) -> dict[str, float | None]:
    scores = {} if notes is None else note_scores(notes, estimate.notes)
    if track is not None and estimate.track is not None:
        scores[PITCH_METRIC] = pitch_accuracy(track, estimate.track)
    return scores


def _remarks(corpus: Corpus, unanswered: list[str]) -> Iterable[str]:
    yield from corpus.remarks
    if unanswered:
        more = f" and {len(unanswered) - _NAMES_SHOWN} more" * (len(unanswered) > _NAMES_SHOWN)
        yield (
            f"No estimate was found for {len(unanswered)} of {len(corpus.clips)} clips, so they "
            f"have no score: {', '.join(unanswered[:_NAMES_SHOWN])}{more}."
        )
    if trained := list(corpus.rows.get("split", ())).count("train"):
        yield (
            f"{trained} of {len(corpus.clips)} clips are from the train split. If the model "
            "learned from them, its scores are flattered."
        )
