"""Cheap corrections to a model's notes or pitch track."""

from dataclasses import dataclass, replace

import numpy as np

from fairtone.io.notes import Notes
from fairtone.tasks.melody import Melody

# The second to the sixth harmonic, in semitones above the fundamental.
_OVERTONES_SEMITONES = 12 * np.log2(np.arange(2, 7))
_SAME_PITCH_SEMITONES = 0.5
_LONGEST_SPLIT_S = 0.03
_SHORTEST_NOTE_S = 0.001


@dataclass(frozen=True)
class Corrections:
    delay_s: float = 0.0
    semitones: float = 0.0
    drops_overtones: bool = False
    joins_split_notes: bool = False

    def __call__(self, melody: Melody) -> Melody:
        melody = melody.transposed(self.semitones)
        notes, track = melody.notes, melody.track
        if notes is not None and self.drops_overtones:
            notes = _without_overtones(notes)
        if notes is not None and self.joins_split_notes:
            notes = joined(notes, np.ones(len(notes), dtype=bool))
        if notes is not None and self.delay_s:
            onset_s = np.maximum(notes.onset_s + self.delay_s, 0)
            offset_s = np.maximum(notes.offset_s + self.delay_s, onset_s + _SHORTEST_NOTE_S)
            notes = replace(notes, onset_s=onset_s, offset_s=offset_s)
        return Melody(notes, track and replace(track, time_s=track.time_s + self.delay_s))


def joined(notes: Notes, may_join: np.ndarray) -> Notes:
    """Join each marked note to the one before it, if it goes on at once at the same pitch."""
    goes_on = may_join.copy()
    goes_on[:1] = False
    goes_on[1:] &= np.abs(np.diff(notes.pitch_midi)) < _SAME_PITCH_SEMITONES
    goes_on[1:] &= notes.onset_s[1:] - notes.offset_s[:-1] <= _LONGEST_SPLIT_S
    if not goes_on.any():
        return notes
    firsts = np.flatnonzero(~goes_on)
    return replace(notes[firsts], offset_s=np.maximum.reduceat(notes.offset_s, firsts))


def _without_overtones(notes: Notes) -> Notes:
    """Drop each note that lies, for most of its length, at a harmonic of a sounding note."""
    end_s, is_kept = notes.end_s, np.ones(len(notes), dtype=bool)
    for row, (onset_s, pitch_midi) in enumerate(zip(notes.onset_s, notes.pitch_midi, strict=True)):
        shared_s = np.minimum(end_s, end_s[row]) - np.maximum(notes.onset_s, onset_s)
        above = pitch_midi - notes.pitch_midi[shared_s > (end_s[row] - onset_s) / 2]
        misses = np.abs(above[:, None] - _OVERTONES_SEMITONES)
        is_kept[row] = not (misses < _SAME_PITCH_SEMITONES).any()
    return notes[is_kept]
