"""Where a corpus's voices lie, by group, for corpora with or without pitch labels."""

from collections.abc import Sequence
from dataclasses import replace

from fairtone.corpus.manifest import Clip, Corpus
from fairtone.corpus.statistics import (
    ClipPitch,
    PitchHistogram,
    Survey,
    clip_pitch,
    labelled_pitch,
    pitch_histogram,
)
from fairtone.io.audio import load_audio
from fairtone.io.notes.files import read_notes, read_pitch_track
from fairtone.io.progress import reporter
from fairtone.models.transcription.transcriber import load_transcriber


def survey_pitch(corpus: Corpus) -> Survey:
    """Count each clip's seconds at each pitch, by its labels or else by the bundled model."""
    clips = reporter().track(corpus.clips, "Reading clip")
    return Survey({}, {clip.name: _seconds(clip) for clip in clips})


def voiced_seconds(corpus: Corpus, by: Sequence[str], survey: Survey) -> PitchHistogram:
    return pitch_histogram(corpus, by, survey=survey, unit="seconds")


def _seconds(clip: Clip) -> ClipPitch:
    notes = read_notes(clip.notes) if clip.notes else None
    labelled = labelled_pitch(clip, notes, read_pitch_track(clip.f0) if clip.f0 else None)
    if labelled.seconds is not None:
        return labelled
    # Speech has no notes, so the model's pitch track is counted, and not its transcription.
    track = load_transcriber().frames(load_audio(clip.audio)).pitch_track
    return replace(clip_pitch(None, track), is_model_labelled=True)
