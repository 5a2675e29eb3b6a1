"""The harmonic network's frame targets, from whichever labels a clip has."""

from typing import NamedTuple

import numpy as np

from fairtone.io.notes import Notes
from fairtone.pitch import PitchTrack

_ONSET_SIGMA_FRAMES = 1.0
# This close to a note's onset or offset, the pitch is still moving and is not used as a target.
_NOTE_EDGE_S = 0.05


class HarmonicTargets(NamedTuple):
    """The frame targets. Each is (frames,), with NaN where there is no label."""

    onset: np.ndarray
    active: np.ndarray
    voiced: np.ndarray
    pitch_midi: np.ndarray
    note_pitch_midi: np.ndarray


def frame_targets(
    time_s: np.ndarray, notes: Notes | None, track: PitchTrack | None
) -> HarmonicTargets:
    """Return targets for frames at the evenly spaced ``time_s``."""
    onset, active, voiced, pitch_midi, note_pitch_midi = np.full((5, len(time_s)), np.nan)
    hop_s = time_s[1] - time_s[0]
    if notes is not None:
        since_s = time_s - notes.onset_s[:, None]
        bumps = np.exp(-0.5 * (since_s / hop_s / _ONSET_SIGMA_FRAMES) ** 2)
        onset = bumps.max(axis=0, initial=0)
    if notes is not None and notes.has_offsets:
        until_s = notes.offset_s[:, None] - time_s
        # The share of each frame that lies in a note, so that offsets fall between frames.
        shares = np.clip(np.minimum(since_s, until_s) / hop_s + 0.5, 0, 1)
        active = np.minimum(shares.sum(axis=0), 1)
        note, frame = np.nonzero(np.minimum(since_s, until_s) > _NOTE_EDGE_S)
        note_pitch_midi[frame] = notes.pitch_midi[note]
        voiced[frame] = 1
    if track is not None:
        pitch_midi = track.at(time_s)
        voiced = np.interp(time_s, track.time_s, ~np.isnan(track.pitch_midi), np.nan, np.nan)
    return HarmonicTargets(onset, active, voiced, pitch_midi, note_pitch_midi)
