"""Notes files and pitch files."""

from pathlib import PurePath

import numpy as np
import pandas as pd

from fairtone.errors import InputError
from fairtone.notes.midi import read_midi
from fairtone.notes.table import Notes
from fairtone.pitch import PitchTrack, hz_to_midi, midi_to_hz
from fairtone.store.files import Source, source_name
from fairtone.tables import read_table

NOTE_COLUMNS = ("onset_s", "offset_s", "pitch_midi")
MIDI_SUFFIXES = (".mid", ".midi")
_NEGATIVE_TIME = "is negative. Give seconds from the start of the recording"


def read_notes(source: Source, *, name: str | None = None) -> Notes:
    """Read a notes table, or MIDI if the file's name says so."""
    name = source_name(source, name)
    if PurePath(name).suffix.lower() in MIDI_SUFFIXES:
        return read_midi(source, name)
    table = read_table(source, NOTE_COLUMNS, name=name)
    onset_s, pitch_midi = table.numbers("onset_s"), table.numbers("pitch_midi")
    offset_s = table.numbers("offset_s", allow_empty=True)
    for is_bad, column, problem in (
        (onset_s < 0, "onset_s", _NEGATIVE_TIME),
        (offset_s <= onset_s, "offset_s", "is not after its onset. Give an end, not a duration"),
        (
            (pitch_midi <= 0) | (pitch_midi > 127),
            "pitch_midi",
            "is no MIDI pitch (1 to 127). Convert from Hz, and leave rests out",
        ),
    ):
        if is_bad.any():
            raise table.error(is_bad, column, problem)
    return Notes(onset_s, offset_s, pitch_midi)[np.argsort(onset_s, kind="stable")]


def notes_csv(notes: Notes) -> bytes:
    return notes.to_dataframe().to_csv(index=False, float_format="%.3f").encode()


def read_pitch_track(source: Source, *, name: str | None = None) -> PitchTrack:
    """Read a pitch file. Nothing is sung where it has 0, or no number as pYIN writes it."""
    table = read_table(source, ("time_s", "f0_hz"), name=name)
    time_s = table.numbers("time_s")
    f0_hz = np.nan_to_num(table.numbers("f0_hz", allow_empty=True))
    if not len(time_s):
        raise InputError(f"{table.name} has no rows. Give a time and a pitch for each frame.")
    if (table.cells["f0_hz"] == "").all():
        raise InputError(
            f"{table.name}: the f0_hz column is empty. Write 0 where nothing is sung."
        )
    if (time_s < 0).any():
        raise table.error(time_s < 0, "time_s", _NEGATIVE_TIME)
    lowest_hz, highest_hz = midi_to_hz([1, 127])
    if (is_odd := (f0_hz != 0) & ((f0_hz < lowest_hz) | (f0_hz > highest_hz))).any():
        raise table.error(is_odd, "f0_hz", "is no pitch. Give Hz, and 0 where nothing is sung")
    order = np.argsort(time_s, kind="stable")
    return PitchTrack(time_s[order], hz_to_midi(np.where(f0_hz > 0, f0_hz, np.nan))[order])


def pitch_track_csv(track: PitchTrack) -> bytes:
    f0_hz = np.nan_to_num(midi_to_hz(track.pitch_midi))
    table = pd.DataFrame({"time_s": track.time_s, "f0_hz": f0_hz})
    return table.to_csv(index=False, float_format="%.3f").encode()
