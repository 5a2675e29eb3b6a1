import io

import mido
import numpy as np
import pretty_midi
import pytest

from fairtone import InputError
from fairtone.io.notes import Notes, play_notes
from fairtone.io.notes.files import read_notes
from fairtone.io.notes.midi import notes_midi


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


def test_time_may_be_counted_in_video_frames():
    track = [mido.MetaMessage("set_tempo", tempo=1), *note(60, start=500, length=250)]
    notes = read_notes(midi_file(track, ticks_per_beat=-25 * 256 + 40))
    np.testing.assert_allclose(notes.to_dataframe(), [[0.5, 0.75, 60]])


def note(key, start=0, length=100):
    return [
        mido.Message("note_on", note=key, time=start),
        mido.Message("note_off", note=key, time=length),
    ]


def bends(*steps_after_ticks):
    return [
        mido.Message("pitchwheel", pitch=steps, time=ticks) for steps, ticks in steps_after_ticks
    ]


def controls(*pairs):
    return [mido.Message("control_change", control=c, value=v) for c, v in pairs]


def sysex(*data):
    return [mido.Message("sysex", data=(0x7F, 0x7F, *data))]


@pytest.mark.parametrize(
    ("messages", "pitch_midi"),
    [
        (bends((-8192, 0), (0, 4)), 60),
        (bends((2048, 4)), 60.5),
        (bends((4096, 0), *[(steps, 1) for steps in range(3000, -8000, -500)], (4096, 1)), 61),
        (bends((4096, 100)), 60),
        ([*controls((101, 0), (100, 0), (6, 1), (38, 50)), *bends((-8192, 0))], 58.5),
        ([*controls((101, 0), (100, 0), (99, 1), (98, 8), (6, 64)), *bends((4096, 0))], 61),
        ([*bends((4096, 0)), *controls((121, 0))], 60),
        (controls((101, 0), (100, 1), (6, 80), (38, 0), (100, 2), (6, 52)), 48.25),
        ([*sysex(4, 3, 0, 32), *sysex(4, 4, 0, 66)], 61.5),
        (sysex(8, 2, 0, 2, 60, 61, 32, 0, 60, 127, 127, 127), 61.25),
        (sysex(8, 1, 0, *b"sixteen letters.", *[59, 64, 0] * 128, 0), 59.5),
        (sysex(8, 8, 0, 0, 1, 50, *[64] * 11), 59.86),
    ],
    ids=[
        "scoop",
        "late bend",
        "brief dip",
        "next note's bend",
        "range with cents",
        "maker's parameter",
        "reset",
        "channel tuning",
        "master tuning",
        "key tuning",
        "bulk tuning",
        "scale tuning",
    ],
)
def test_a_note_has_the_pitch_that_it_holds(messages, pitch_midi):
    assert read_notes(midi_file(messages, note(60))).pitch_midi == pytest.approx([pitch_midi])


@pytest.mark.parametrize(("program", "pitches_midi"), [(4, [60, 62.33]), (0, [60.33, 62.67])])
def test_basic_pitchs_bend_of_a_third_of_a_semitone_means_in_tune(program, pitches_midi):
    first = [mido.Message("program_change", program=program), *bends((1365, 0)), *note(60)]
    notes = read_notes(midi_file([*first, *bends((2731, 0)), *note(62)]))
    assert notes.pitch_midi == pytest.approx(pitches_midi, abs=0.01)


def chunk(name, body):
    return name + len(body).to_bytes(4) + body


def raw_midi(*events, kind=1, other=b""):
    header = chunk(b"MThd", bytes([0, kind, 0, len(events), 0, 100]))
    return header + other + b"".join(chunk(b"MTrk", own + b"\0\xff\x2f\0") for own in events)


C4, D4 = b"\0\x90\x3c\x40\x64\x80\x3c\0", b"\0\x90\x3e\xc8\x64\x80\x3e\0"


@pytest.mark.parametrize(
    "data",
    [
        raw_midi(b"\0\xb0\x07\xc8" + C4 + D4),
        raw_midi(b"\0\xff\x59\x02\x0c\xff\0\xff\x58\x01\x04" + C4 + D4),
        raw_midi(C4, D4, kind=2),
        raw_midi(C4 + D4, other=chunk(b"XFIH", b"abc")) + b"\0\0\0",
        b"RIFF\0\0\0\0RMIDdata\0\0\0\0" + raw_midi(C4 + D4),
    ],
    ids=["bytes out of range", "odd signatures", "type 2", "unknown chunk", "in RIFF"],
)
def test_odd_files_that_players_play(data):
    notes = read_notes(data, name="odd.mid")
    np.testing.assert_allclose(notes.to_dataframe(), [[0, 0.5, 60], [0.5, 1, 62]])


def test_played_notes_have_their_pitch_and_place():
    samples = play_notes(
        Notes(np.array([11.0]), np.array([12.0]), np.array([57.0])), 10, 13
    ).samples
    assert not samples[:16_000].any() and not samples[32_000:].any()
    assert np.abs(np.fft.rfft(samples[16_000:32_000])).argmax() == 220
