"""Reading each clip's length and pitch once, for every grouping and split to be computed from."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from fairtone.corpus.manifest import EXACT_HEADERS, Clip, Corpus, Progress
from fairtone.errors import noting
from fairtone.io.audio import Audio, load_audio
from fairtone.io.notes import Notes
from fairtone.io.notes.files import read_notes, read_pitch_track
from fairtone.pitch import PitchTrack

SEMITONES = 128
# A longer step between a pitch file's rows, in typical steps, is a stretch that it leaves out.
_MAX_STEP = 3
_MAX_QUICK_CLIPS = 5000
_MAX_QUICK_DECODED_BYTES = 200 * 10**6


@dataclass(frozen=True, eq=False)
class ClipPitch:
    """A clip's seconds and notes at each MIDI pitch, shape (128,), or None if it cannot say."""

    seconds: np.ndarray | None = None
    notes: np.ndarray | None = None
    is_model_labelled: bool = False


@dataclass(frozen=True, eq=False)
class Survey:
    """What was read from a corpus's files, by clip name. A file that failed is in `problems`."""

    durations_s: dict[str, float]
    pitches: dict[str, ClipPitch]
    problems: tuple[str, ...] = ()


def is_slow_to_survey(corpus: Corpus) -> bool:
    """Tell whether a page should ask first, as for a whole language of Common Voice."""
    if len(corpus.clips) > _MAX_QUICK_CLIPS:
        return True
    decoded = (c.audio for c in corpus.clips if c.audio.suffix.lower() not in EXACT_HEADERS)
    return sum(p.stat().st_size for p in decoded if p.is_file()) > _MAX_QUICK_DECODED_BYTES


def survey_corpus(corpus: Corpus, progress: Progress = iter) -> Survey:
    """Read each clip's length and labels. A bad file is noted, and the others are still read."""
    durations_s, pitches, problems = {}, {}, list[str]()
    for clip in progress(corpus.clips):
        with noting(problems):
            durations_s[clip.name] = clip.duration_s()
        with noting(problems):
            pitches[clip.name] = read_pitch(clip)
    return Survey(durations_s, pitches, tuple(dict.fromkeys(problems)))


def with_estimates(
    corpus: Corpus, survey: Survey, estimate: Callable[[Audio], Notes], progress: Progress = iter
) -> Survey:
    """Add a model's notes for the clips that have no pitch labels of their own."""
    pitches, problems = dict(survey.pitches), list(survey.problems)
    for clip in progress(corpus.unlabelled_clips):
        with noting(problems):
            notes = estimate(load_audio(clip.audio))
            pitches[clip.name] = replace(clip_pitch(notes), is_model_labelled=True)
    return Survey(survey.durations_s, pitches, tuple(dict.fromkeys(problems)))


def clip_pitch(notes: Notes | None, track: PitchTrack | None = None) -> ClipPitch:
    """Count at the nearest semitone. Seconds come from notes with offsets, else from the track."""
    seconds = None
    if notes is not None and notes.has_offsets:
        seconds = _per_semitone(notes.pitch_midi, notes.offset_s - notes.onset_s)
    elif track is not None:
        is_voiced = ~np.isnan(track.pitch_midi)
        seconds = _per_semitone(track.voiced_midi, _frame_lengths_s(track.time_s)[is_voiced])
    return ClipPitch(seconds, None if notes is None else _per_semitone(notes.pitch_midi))


def labelled_pitch(clip: Clip, notes: Notes | None, track: PitchTrack | None) -> ClipPitch:
    """Count a clip's own files. A model's notes count only where there is no pitch track."""
    if clip.is_model_labelled and track is not None:
        return clip_pitch(None, track)
    return replace(clip_pitch(notes, track), is_model_labelled=clip.is_model_labelled)


def read_pitch(clip: Clip) -> ClipPitch:
    notes = read_notes(clip.notes) if clip.notes else None
    if clip.f0 is None or (notes is not None and notes.has_offsets and not clip.is_model_labelled):
        return labelled_pitch(clip, notes, None)
    return labelled_pitch(clip, notes, read_pitch_track(clip.f0))


def _per_semitone(pitch_midi: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    semitones = np.clip(np.floor(pitch_midi + 0.5), 0, SEMITONES - 1).astype(int)
    return np.bincount(semitones, weights, minlength=SEMITONES).astype(float)


def _frame_lengths_s(time_s: np.ndarray) -> np.ndarray:
    steps_s = np.diff(time_s)
    typical_s = np.median(steps_s[steps_s > 0]) if steps_s.any() else 0.0
    return np.append(np.where(steps_s <= _MAX_STEP * typical_s, steps_s, typical_s), typical_s)
