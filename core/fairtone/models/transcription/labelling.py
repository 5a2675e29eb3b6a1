"""Model-labelled notes for a corpus that has none, corrected by its pitch tracks."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from fairtone.corpus.manifest import (
    MANIFEST_FILE,
    MODEL_LABELLED,
    NOTES_BY,
    Corpus,
    Progress,
)
from fairtone.corpus.writing import rows_with_paths, write_manifest
from fairtone.errors import InputError
from fairtone.io.audio import load_audio
from fairtone.io.files import new_folder, write_file
from fairtone.io.notes import Notes, notes_csv
from fairtone.models.folders import find_model, read_training_record
from fairtone.models.transcription.transcriber import load_transcriber
from fairtone.pitch import PitchTrack
from fairtone.wording import counted

# Pitch tracks come at any frame rate, so they are resampled to this step.
_STEP_S = 0.01
_MIN_VOICED_STEPS = 4
# A held pitch lasts about one cycle of vibrato, and mostly stays this near its median.
_MIN_HELD_STEPS = 16
_HELD_SEMITONES = 0.3
_MIN_INTERVAL_SEMITONES = 0.8


@dataclass(frozen=True)
class Labelled:
    """What `label_corpus` wrote."""

    manifest: Path
    model: str
    labelled_clips: int
    silent_clips: list[str]
    """The clips in which no note was found. They are left unlabelled."""
    leaked_clips: int | None
    """How many valid and test clips the model was trained on, or None if it kept no record."""


def label_corpus(
    corpus: Corpus,
    folder: Path,
    model: str | Path,
    splits: Sequence[str] = ("all",),
    progress: Progress = iter,
) -> Labelled:
    """Write notes for the clips of ``splits`` that have none, and a manifest of every clip."""
    chosen = {clip for split in splits for clip in corpus.split(split).clips}
    unlabelled = [clip for clip in corpus.clips if clip in chosen and not clip.notes]
    if not unlabelled:
        raise InputError(
            f"{corpus.manifest}: all {counted(len(chosen), 'clip')} to label already have notes. "
            "Empty the notes cells of those that should be labelled again."
        )
    model_folder, transcriber = find_model(model), load_transcriber(model)
    leaked = _count_leaked(corpus, model_folder)
    author = f"{MODEL_LABELLED} by {model_folder.name}"
    corrected_author = f"{author} with the pitch track"
    rows = rows_with_paths(corpus)
    for column in ("notes", NOTES_BY):
        rows[column] = rows.get(column, "")
    row_of = {clip: row for row, clip in enumerate(corpus.clips)}
    silent = []
    with new_folder(folder) as staging:
        for clip in progress(unlabelled):
            audio = load_audio(clip.audio)
            notes = transcriber(audio)
            if track := clip.load_fitting_track():
                notes = follow_track(notes, track, audio.duration_s)
            # An empty notes file would claim that nothing is sung.
            if not len(notes):
                silent.append(clip.name)
                continue
            # The number keeps apart recordings that share a name.
            path = f"notes/{row_of[clip] + 1}_{clip.audio.stem}.csv"
            write_file(staging / path, notes_csv(notes))
            rows.at[row_of[clip], "notes"] = path
            rows.at[row_of[clip], NOTES_BY] = corrected_author if clip.f0 else author
        write_manifest(rows, staging)
    labelled_clips = len(unlabelled) - len(silent)
    return Labelled(folder / MANIFEST_FILE, model_folder.name, labelled_clips, silent, leaked)


def follow_track(notes: Notes, track: PitchTrack, duration_s: float) -> Notes:
    """Keep a model's onsets, and take pitch and voicing from a track that is trusted more.

    A note is dropped where the track is unvoiced, ends where its voicing does, and is divided
    where the track holds two pitches. A held pitch that the model missed becomes a note.
    """
    time_s = np.arange(_STEP_S / 2, duration_s, _STEP_S)
    pitch_midi = track.at(time_s)
    is_missed = ~np.isnan(pitch_midi)
    spans = []
    for onset_s, offset_s in zip(notes.onset_s, notes.offset_s, strict=True):
        start, end = np.searchsorted(time_s, [onset_s, offset_s])
        steps = start + np.flatnonzero(is_missed[start:end])
        if len(steps) >= _MIN_VOICED_STEPS:
            spans.append((onset_s, offset_s, steps))
            is_missed[start:end] = False
    for start, end in np.flatnonzero(np.diff(np.pad(is_missed, 1))).reshape(-1, 2):
        spans += [
            (time_s[part[0]], duration_s, part)
            for part in _split_by_pitch(np.arange(start, end), pitch_midi)
            if _is_held(pitch_midi[part])
        ]

    rows = []
    for onset_s, offset_s, steps in spans:
        parts = _split_by_pitch(steps, pitch_midi)
        onsets_s = [onset_s, *(time_s[part[0]] for part in parts[1:])]
        for start_s, part in zip(onsets_s, parts, strict=True):
            end_s = min(offset_s, time_s[part[-1]] + _STEP_S)
            rows.append((start_s, end_s, _note_pitch(pitch_midi[part])))
    starts_s, ends_s, pitches_midi = np.array(sorted(rows), dtype=float).reshape(-1, 3).T
    ends_s[:-1] = np.minimum(ends_s[:-1], starts_s[1:])
    return Notes(starts_s, ends_s, pitches_midi)


def _split_by_pitch(steps: np.ndarray, pitch_midi: np.ndarray) -> list[np.ndarray]:
    """Split a note where that leaves the least variance, if each part holds a different pitch."""
    note_midi = pitch_midi[steps]
    cuts = np.arange(_MIN_HELD_STEPS, len(steps) - _MIN_HELD_STEPS + 1)
    if not len(cuts):
        return [steps]
    sums = np.cumsum(note_midi - note_midi.mean())[cuts - 1]
    cut = cuts[np.argmax(sums**2 / (cuts * (len(steps) - cuts)))]
    before = _split_by_pitch(steps[:cut], pitch_midi)
    after = _split_by_pitch(steps[cut:], pitch_midi)
    left, right = pitch_midi[before[-1]], pitch_midi[after[0]]
    is_interval = abs(np.median(left) - np.median(right)) >= _MIN_INTERVAL_SEMITONES
    return before + after if is_interval and _is_held(left) and _is_held(right) else [steps]


def _is_held(pitch_midi: np.ndarray) -> bool:
    spread = np.median(np.abs(pitch_midi - np.median(pitch_midi)))
    return len(pitch_midi) >= _MIN_HELD_STEPS and bool(spread <= _HELD_SEMITONES)


def _note_pitch(pitch_midi: np.ndarray) -> float:
    """Return the median pitch of a note's middle, leaving out its scoop and its fall."""
    edge = len(pitch_midi) // 5
    return float(np.median(pitch_midi[edge : len(pitch_midi) - edge]))


def _count_leaked(corpus: Corpus, model_folder: Path) -> int | None:
    """Count the valid and test clips that the model was trained on, or None if that is unknown.

    A model that is trained on these labels learns, through them, from the labeller's train data.
    """
    held_out = [corpus.split(split) for split in corpus.splits if split != "train"]
    if not held_out:
        return 0
    if (record := read_training_record(model_folder)) is None:
        return None
    return sum(record.count(clip.audio for clip in part.clips) for part in held_out)
