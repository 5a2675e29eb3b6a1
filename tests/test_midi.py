import io

import mido
import numpy as np
import pretty_midi
import pytest

from fairtone import InputError
from fairtone.io.notes import Notes
from fairtone.io.notes.files import read_notes
from fairtone.io.notes.midi import notes_midi
from fairtone.io.notes.playback import play_notes


def test_an_hour_of_notes_does_not_drift_in_another_reader():
    onset_s = np.cumsum(np.random.default_rng(0).uniform(0.2, 0.7, 8000))
    notes = Notes(onset_s, onset_s + 0.15, 40.2 + np.arange(8000) % 50)
    reread = pretty_midi.PrettyMIDI(io.BytesIO(notes_midi(notes))).instruments[0].notes
    np.testing.assert_allclose([note.start for note in reread], onset_s, atol=0.001)
    assert [note.pitch for note in reread] == list(40 + np.arange(8000) % 50)


def test_pitch_bend_keeps_cents_and_touching_repeats_stay_apart():
    notes = Notes(np.array([0, 1, 2.0]), np.array([1, 2, 3.0]), np.array([60.3, 59.55, 60]))
    reread = read_notes(notes_midi(notes, pitch_bend=True), name="notes.mid")
    np.testing.assert_allclose(reread.to_dataframe(), notes.to_dataframe(), atol=0.001)


def test_saving_picks_the_format_from_the_name(tmp_path):
    notes = Notes(np.array([0.5]), np.array([1.25]), np.array([61.0]))
    for name in ("a.csv", "a.MID"):
        notes.save(tmp_path / name)
        assert read_notes(tmp_path / name).to_dataframe().values.tolist() == [[0.5, 1.25, 61]]
    with pytest.raises(InputError, match=r"\.csv or \.mid"):
        notes.save(tmp_path / "a.txt")


def test_a_cut_midi_file_is_named():
    data = notes_midi(Notes(np.array([0.5]), np.array([1.0]), np.array([61.0])))
    with pytest.raises(InputError, match=r"cut\.mid is not MIDI, or is truncated"):
        read_notes(data[:-6], name="cut.mid")


def midi_file(*tracks, ticks_per_beat=100):
    buffer = io.BytesIO()
    tracks = list(map(mido.MidiTrack, tracks))
    mido.MidiFile(ticks_per_beat=ticks_per_beat, tracks=tracks).save(file=buffer)
    return buffer.getvalue()


def test_tempo_changes_in_another_track_and_a_wider_bend_are_followed():
    tempo = [
        mido.MetaMessage("set_tempo", tempo=1_000_000),
        mido.MetaMessage("set_tempo", tempo=250_000, time=200),
    ]
    voice = [
        *(
            mido.Message("control_change", control=c, value=v)
            for c, v in [(101, 0), (100, 0), (6, 12)]
        ),
        mido.Message("note_on", note=60, time=100),
        mido.Message("note_on", note=60, velocity=0, time=200),
        mido.Message("pitchwheel", pitch=2048),
        mido.Message("note_on", note=36, channel=9),
        mido.Message("note_on", note=62, time=100),
        mido.Message("note_off", note=62, time=100),
    ]
    notes = read_notes(midi_file(tempo, voice))
    np.testing.assert_allclose(notes.to_dataframe(), [[1, 2.25, 60], [2.5, 2.75, 65]])


def test_time_in_video_frames_is_refused():
    data = midi_file([mido.Message("note_on", time=5)], ticks_per_beat=-25 * 256 + 40)
    with pytest.raises(InputError, match="SMPTE"):
        read_notes(data)


def test_played_notes_have_their_pitch_and_place():
    samples = play_notes(
        Notes(np.array([11.0]), np.array([12.0]), np.array([57.0])), 10, 13
    ).samples
    assert not samples[:16_000].any() and not samples[32_000:].any()
    assert np.abs(np.fft.rfft(samples[16_000:32_000])).argmax() == 220
