"""Cutting a recording into stretches that each stay in one register."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from fairtone.grid import SAMPLE_RATE_HZ
from fairtone.io.audio import Audio
from fairtone.pitch_tracking import GRID, frame_power, track_pitch

# A stretch is analysed and changed at once, so its length bounds the memory that is needed.
_LONGEST_SAMPLES = 40 * SAMPLE_RATE_HZ
_SHORTEST_TO_CUT_S = 3
_REGISTERS_MIDI = np.arange(30, 96)
_REGISTER_REACH_SEMITONES = 4
# In seconds times semitones outside the register: a stray note or an octave error costs less.
_COST_OF_CHANGE = 10
_JUMP_SEMITONES = 4
_SEARCH_FRAMES = 5


def stretches(audio: Audio) -> list[slice]:
    """Return slices of samples that cover the recording, and meet at quiet moments."""
    samples = audio.samples
    if audio.duration_s < _SHORTEST_TO_CUT_S:
        return [slice(0, len(samples))]
    pitches_midi = []
    for part in _bounded(samples, 0, len(samples)):
        track = track_pitch(Audio(samples[part], SAMPLE_RATE_HZ))
        # Its last frame is the next part's first.
        pitches_midi.append(track.pitch_midi[:-1])
    cuts = [
        _quietest(samples, *(GRID.hop_samples * frame for frame in pause))
        for pause in _changes_of_register(np.concatenate(pitches_midi))
    ]
    ends = sorted({0, *cuts, len(samples)})
    return [part for start, end in pairwise(ends) for part in _bounded(samples, start, end)]


def _changes_of_register(pitch_midi: np.ndarray) -> Iterator[tuple[int, int]]:
    """Give each voiced run a register by the Viterbi algorithm, and yield the frames between."""
    is_joined = np.abs(np.diff(pitch_midi)) < _JUMP_SEMITONES
    edges = [0, *(np.flatnonzero(~is_joined) + 1), len(pitch_midi)]
    runs = [(start, end) for start, end in pairwise(edges) if end - start > 1]
    totals, came_from = np.zeros(len(_REGISTERS_MIDI)), []
    for start, end in runs:
        switched = totals.min() + _COST_OF_CHANGE
        came_from.append((totals > switched, totals.argmin()))
        distance = np.abs(_REGISTERS_MIDI - np.median(pitch_midi[start:end]))
        outside = np.maximum(distance - _REGISTER_REACH_SEMITONES, 0)
        # The small term settles ties in favour of the nearer register.
        cost_per_s = outside + distance / 20
        totals = np.minimum(totals, switched) + (end - start) * GRID.hop_s * cost_per_s
    register = totals.argmin()
    for number in range(len(runs) - 1, 0, -1):
        has_switched, earlier = came_from[number]
        if has_switched[register]:
            register = earlier
            yield max(runs[number - 1][1] - _SEARCH_FRAMES, 0), runs[number][0] + 1


def _bounded(samples: np.ndarray, start: int, end: int) -> Iterator[slice]:
    while end - start > _LONGEST_SAMPLES:
        latest = start + min(_LONGEST_SAMPLES, 2 * (end - start) // 3)
        cut = _quietest(samples, start + _LONGEST_SAMPLES // 3, latest)
        yield slice(start, cut)
        start = cut
    yield slice(start, end)


def _quietest(samples: np.ndarray, start: int, end: int) -> int:
    """Return a sample on the frame grid."""
    start -= start % GRID.hop_samples
    # The frames at both ends reach outside the excerpt, and would seem quiet for that.
    first = max(start - _SEARCH_FRAMES * GRID.hop_samples, 0)
    power = frame_power(samples[first : end + _SEARCH_FRAMES * GRID.hop_samples])
    inside = power[(start - first) // GRID.hop_samples : (end - first) // GRID.hop_samples + 1]
    return start + int(inside.argmin()) * GRID.hop_samples
