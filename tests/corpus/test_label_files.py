"""A corpus's notes files and pitch files."""

import numpy as np
import pytest

from fairtone.errors import InputError
from fairtone.notes.files import read_notes, read_pitch_track

NOTES, TRACK = "onset_s,offset_s,pitch_midi\n", "time_s,f0_hz\n"


@pytest.mark.parametrize(
    "text",
    [
        NOTES + "1201.5,,48\n0.5,1.25,60.5\n",
        "Pitch MIDI;Onset S;Offset S;lyric\n-;s;s;\n60,5;0,5;1,25;la\n48;1.201,5;;la\n",
        NOTES + '0.5 s,1.25 s,60.5\n"1,201.5",NaN,48\n',
    ],
)
def test_notes_come_in_order_with_unlabelled_offsets_missing(text):
    found = read_notes(text.encode()).to_dataframe().to_numpy()
    np.testing.assert_array_equal(found, [[0.5, 1.25, 60.5], [1201.5, np.nan, 48]])


@pytest.mark.parametrize("unvoiced", ["0", "", "nan"])
def test_unvoiced_frames_have_no_pitch(unvoiced):
    track = read_pitch_track(f"{TRACK}0.02,440\n0.01,{unvoiced}\n".encode())
    np.testing.assert_allclose([track.time_s, track.pitch_midi], [[0.01, 0.02], [np.nan, 69]])


@pytest.mark.parametrize(
    ("reader", "text", "message"),
    [
        (read_notes, NOTES + "0,1,440\n", "line 2: pitch_midi '440'.*Convert from Hz"),
        (read_notes, NOTES + "0,1,60\n2,0.5,60\n", "line 3: offset_s '0.5'.*not a duration"),
        (read_notes, NOTES + "-1,1,60\n", "onset_s '-1' is negative"),
        (read_notes, "onset_s,duration_s,pitch_midi\n0,1,60\n", "no 'offset_s' column"),
        (read_pitch_track, TRACK, "has no rows"),
        (read_pitch_track, TRACK + "0,\n1,\n", "the f0_hz column is empty"),
        (read_pitch_track, TRACK + "-1,220\n", "time_s '-1' is negative"),
        (read_pitch_track, TRACK + "0,-220\n", "f0_hz '-220' is no pitch"),
        (read_pitch_track, TRACK + "0,0.93\n", "f0_hz '0.93' is no pitch"),
    ],
)
def test_faults_name_the_file_and_the_cause(reader, text, message):
    with pytest.raises(InputError, match=f"^a.csv.*{message}"):
        reader(text.encode(), name="a.csv")
