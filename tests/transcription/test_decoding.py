import numpy as np
import pytest
from scipy.signal import find_peaks

from fairtone.io.notes import Notes
from fairtone.models.transcription.configs import GRID
from fairtone.models.transcription.decoding import (
    Frames,
    Thresholds,
    decode,
    held_while_voiced,
    onset_peaks,
)
from fairtone.models.transcription.networks.harmonic import frame_targets
from fairtone.pitch import PitchTrack


def perfect_frames(notes, frame_count):
    time_s = GRID.times_s(frame_count)
    targets = frame_targets(time_s, notes, None)
    pitch_midi = notes.pitch_midi[np.searchsorted(notes.onset_s[1:], time_s)]
    return Frames(targets.onset, targets.active, targets.active, pitch_midi, np.ones(frame_count))


@pytest.mark.parametrize("seed", range(5))
def test_notes_survive_the_trip_to_frames_and_back(seed):
    rng = np.random.default_rng(seed)
    length_s, rest_s = rng.uniform(0.12, 0.9, 60), rng.choice([0, 0.07, 0.5], 60)
    offset_s = 0.1 + np.cumsum(length_s + rest_s)
    notes = Notes(offset_s - length_s, offset_s, rng.uniform(33, 91, 60))
    decoded = decode(perfect_frames(notes, round(offset_s[-1] * 50) + 9), Thresholds())
    np.testing.assert_allclose(decoded.onset_s, notes.onset_s, atol=1e-6)
    np.testing.assert_allclose(decoded.offset_s, notes.offset_s, atol=0.004)
    np.testing.assert_allclose(decoded.pitch_midi, notes.pitch_midi, atol=0.01)


@pytest.fixture
def two_notes():
    return perfect_frames(Notes(np.array([0.2, 1]), np.array([1, 1.8]), np.array([60, 60.0])), 100)


def test_the_onset_threshold_decides_whether_a_weak_onset_splits(two_notes):
    two_notes.onset[40:] *= 0.4
    assert decode(two_notes, Thresholds(onset=0.3)).onset_s == pytest.approx([0.2, 1])
    assert decode(two_notes, Thresholds(onset=0.5)).onset_s == pytest.approx([0.2])


def test_a_brief_dip_does_not_end_a_note(two_notes):
    two_notes.active[70:73] = 0
    assert decode(two_notes, Thresholds()).offset_s == pytest.approx([1, 1.8], abs=0.005)


def test_singing_with_no_onset_is_a_note_and_an_onset_with_no_singing_is_not(two_notes):
    two_notes.onset[:] = 0
    two_notes.onset[96] = 1
    assert decode(two_notes, Thresholds()).onset_s == pytest.approx([0.2], abs=0.021)


def test_missing_labels_give_no_targets():
    time_s = GRID.times_s(50)
    onsets_only = frame_targets(time_s, Notes(*np.array([[0.4], [np.nan], [60]])), None)
    assert onsets_only.onset.argmax() == 20
    assert np.isnan(onsets_only[1:]).all()
    pitch_only = frame_targets(
        time_s, None, PitchTrack(time_s, np.where(time_s < 0.5, 60, np.nan))
    )
    assert np.isnan([pitch_only.onset, pitch_only.active]).all()
    assert pitch_only.voiced.tolist() == [1] * 25 + [0] * 25


@pytest.mark.parametrize(
    ("gap_frames", "strength", "crowding", "count"),
    [(6, 0.6, 0, 2), (6, 0.6, 0.4, 1), (6, 0.8, 0.4, 2), (12, 0.6, 0.4, 2), (-6, 0.6, 0.4, 1)],
)
def test_a_weak_onset_yields_to_a_stronger_one_nearby(gap_frames, strength, crowding, count):
    onset, active = np.zeros((2, 80))
    onset[[20, 20 + gap_frames]] = 0.9, strength
    active[min(20, 20 + gap_frames) : 70] = 1
    frames = Frames(onset, active, active, np.full(80, 60.0), np.ones(80))
    notes = decode(frames, Thresholds(crowding=crowding))
    assert len(notes) == count
    assert notes.onset_s[0] == pytest.approx(0.4)


def test_a_note_is_held_to_the_next_only_through_a_short_unbroken_voice():
    notes = Notes(*np.array([(0, 0.45, 60), (0.5, 0.9, 62), (1, 1.4, 64), (2, 2.5, 60)]).T)
    time_s = np.arange(0, 3, 0.01)
    track = PitchTrack(time_s, np.where(abs(time_s - 0.95) < 0.02, np.nan, 60))
    assert held_while_voiced(notes, track).offset_s.tolist() == [0.5, 0.9, 1.4, 2.5]


@pytest.mark.parametrize("seed", range(5))
def test_onset_peaks_are_those_that_scipy_finds(seed):
    rng = np.random.default_rng(seed)
    onset = np.repeat(rng.random(400), rng.choice([1, 1, 1, 2, 3, 6], 400))
    expected = find_peaks(np.pad(onset, 1), height=0.4, distance=4)[0] - 1
    assert len(expected) > 50
    assert onset_peaks(onset, 0.4) == set(expected)
