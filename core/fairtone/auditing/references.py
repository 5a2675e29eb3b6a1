"""The labels that a system is scored against."""

from collections.abc import Sequence
from dataclasses import dataclass

from fairtone.auditing.systems import Estimate, System
from fairtone.corpus.manifest import Clip, Corpus, Progress
from fairtone.corpus.survey import clip_duration_s
from fairtone.errors import InputError, noting, refuse_if_any
from fairtone.io.audio import load_audio
from fairtone.io.notes import Notes
from fairtone.io.notes.files import read_notes, read_pitch_track
from fairtone.pitch import PitchTrack
from fairtone.tasks.note_scores import PITCH_METRIC, note_scores, pitch_accuracy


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
