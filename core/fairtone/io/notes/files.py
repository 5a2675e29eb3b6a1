"""Reading notes files, with or without a header, and pitch files."""

import codecs
import io
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path, PurePath

import numpy as np

from fairtone.errors import InputError
from fairtone.io.audio import Audio
from fairtone.io.files import Source, reading, source_name
from fairtone.io.notes import Notes
from fairtone.io.notes.midi import MIDI_START, read_midi
from fairtone.io.tables import Table, read_table
from fairtone.pitch import PitchTrack, hz_to_midi, midi_to_hz

NOTE_COLUMNS = ("onset_s", "offset_s", "pitch_midi")
MIDI_SUFFIXES = (".mid", ".midi")
NOTES_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".xlsm", *MIDI_SUFFIXES)
# As basic-pitch names them, and with the unit in brackets.
_OTHER_NAMES = {"start_time_s": "onset_s", "end_time_s": "offset_s"} | {
    f"{name.replace('_', '_(')})": name for name in (*NOTE_COLUMNS, "duration_s", "pitch_hz")
}
_BLANK_BYTES = 1024
_NEGATIVE_TIME = "is negative. Give seconds from the start of the recording"
# As Hz, these are a tune that never reaches E2, and one that lies mostly under B1.
_MIDI_IF_ALL_UNDER, _MIDI_IF_MEDIAN_UNDER = 82, 60
_COMPARED_S = 20
# A tracker that follows the accompaniment still finds this share of the labelled pitches.
_LEAST_FOUND_SHARE = 0.1
# As MIDI, this is a tune that lies mostly above C7.
_HZ_IF_MEDIAN_OVER = 96
# C1. Lower numbers are times or durations in the pitch's place.
_LOWEST_MEDIAN = 24
# Labellers let a note run this far into the next.
_OVERLAP_S = 0.05


def read_notes(source: Source, *, name: str | None = None, allow_empty: bool = False) -> Notes:
    """Read a notes table, with or without a header, or MIDI.

    With ``allow_empty``, a file that holds nothing has no notes, as a system's estimate may.
    """
    name = source_name(source, name)
    if allow_empty and _is_blank(source, name):
        return Notes(*np.empty((3, 0)))
    is_midi_data = isinstance(source, bytes) and source.startswith(MIDI_START)
    if is_midi_data or PurePath(name).suffix.lower() in MIDI_SUFFIXES:
        return read_midi(source, name)
    table = read_table(
        source, ["onset_s"], name=name, headerless=NOTE_COLUMNS, aliases=_OTHER_NAMES
    )
    if not table.has_header:
        table = _with_units(table)
    onset_s = table.numbers("onset_s")
    if (onset_s < 0).any():
        raise table.error(onset_s < 0, "onset_s", _NEGATIVE_TIME)
    notes = Notes(onset_s, _offsets_s(table, onset_s), _pitches_midi(table))
    return notes[np.argsort(onset_s, kind="stable")]


def _is_blank(source: Source, name: str) -> bool:
    with (
        reading(name),
        io.BytesIO(source) if isinstance(source, bytes) else Path(source).open("rb") as file,
    ):
        return not file.read(_BLANK_BYTES).strip(b" \t\r\n" + codecs.BOM_UTF8) and not file.read(1)


def _offsets_s(table: Table, onset_s: np.ndarray) -> np.ndarray:
    column = _either(table, "offset_s", "duration_s")
    offset_s = table.numbers(column, allow_empty=True)
    problem = "is not after its onset. Give an end, not a duration, or call the column duration_s"
    if column == "duration_s":
        offset_s, problem = onset_s + offset_s, "is not above 0. Correct or remove that note"
    if (is_bad := offset_s <= onset_s).any():
        raise table.error(is_bad, column, problem)
    return offset_s


def _pitches_midi(table: Table) -> np.ndarray:
    column = _either(table, "pitch_midi", "pitch_hz")
    pitch = table.numbers(column)
    problem = "is no MIDI pitch (1 to 127). Call a column in Hz pitch_hz, and leave rests out"
    if column == "pitch_hz":
        pitch, problem = hz_to_midi(np.maximum(pitch, 1)), "is no pitch. Leave rests out"
    if (is_bad := (pitch <= 0) | (pitch > 127)).any():
        raise table.error(is_bad, column, problem)
    return pitch


def _either(table: Table, usual: str, other: str) -> str:
    if column := next((key for key in (usual, other) if key in table.cells), None):
        return column
    raise InputError(
        f"{table.name} has no '{usual}' column, nor '{other}'. Give one that name; "
        f"found: {', '.join(table.cells)[:200]}."
    )


def read_pitch_track(source: Source, *, name: str | None = None) -> PitchTrack:
    """Read a pitch file. Nothing is sung where it has 0 or less, no number, or no row."""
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
    size_hz = np.abs(f0_hz)
    # Some programs write -1 for an unvoiced frame, which is no guess at its pitch.
    f0_hz = np.where((f0_hz < 0) & (size_hz < lowest_hz), 0, f0_hz)
    if (is_odd := (f0_hz != 0) & ((size_hz < lowest_hz) | (size_hz > highest_hz))).any():
        raise table.error(is_odd, "f0_hz", "is no pitch. Give Hz, and 0 where nothing is sung")
    order = np.argsort(time_s, kind="stable")
    return PitchTrack.from_hz(time_s[order], f0_hz[order])


def check_in_hz(track: PitchTrack, load_recording: Callable[[], Audio], name: str) -> None:
    """Refuse a pitch file that holds MIDI numbers. The recording tells them from a deep voice."""
    numbers = midi_to_hz(track.voiced_midi)
    if not len(numbers) or numbers.max() > 127:
        return
    # It loads SciPy, which reading other files should not cost.
    from fairtone.pitch_tracking import track_pitch

    time_s, start_s = track.voiced_time_s, track.voiced_time_s[0]
    excerpt = load_recording().excerpt(start_s, start_s + _COMPARED_S)
    is_compared = time_s <= start_s + _COMPARED_S
    measured_midi = track_pitch(excerpt).at(time_s[is_compared] - start_s)
    share_as_midi = np.mean(np.abs(measured_midi - numbers[is_compared]) < 0.5)
    # Below its range, the tracker finds a higher octave.
    octaves_as_hz = (measured_midi - track.voiced_midi[is_compared]) / 12
    share_as_hz = np.mean(np.abs(octaves_as_hz - octaves_as_hz.round()) < 1 / 24)
    if max(share_as_midi, share_as_hz) >= _LEAST_FOUND_SHARE:
        is_midi = share_as_midi > share_as_hz / 2
    else:
        is_midi = numbers.max() < _MIDI_IF_ALL_UNDER
    if is_midi:
        raise InputError(
            f"{name}: f0_hz holds MIDI numbers (semitones), it seems, and not Hz: the recording "
            f"has no pitch near {np.median(numbers):.0f} Hz. Convert each number m to Hz, as "
            "440 * 2 ** ((m - 69) / 12), and keep 0 where nothing is sung."
        )


def _with_units(table: Table) -> Table:
    """Confirm that the columns are onset, offset and MIDI or Hz, or else ask for a header."""
    onset_s, second, pitch = (table.numbers(column) for column in table.cells)

    def doubt(cause: str) -> InputError:
        return InputError(
            f"{table.name} has no header, and {cause}. Add a first line that names the columns: "
            "onset_s, then offset_s or duration_s, then pitch_midi or pitch_hz."
        )

    median = np.median(pitch)
    if median < _LOWEST_MEDIAN:
        raise doubt(f"its third column, around {median:g}, is no pitch")
    if (is_point := second == onset_s).any():
        problem = "is also its onset, as in a point label. Give the note its end, or remove it"
        raise table.error(is_point, "offset_s", problem)
    if (is_early := second < onset_s).any():
        line = table.cells.index[is_early.argmax()]
        raise doubt(f"in line {line} the second number is not after the first, as an offset is")
    # Offsets that are taken for durations soon run into the next note.
    order = np.argsort(onset_s, kind="stable")
    if onset_s.any() and (second[order][:-1] <= np.diff(onset_s[order]) + _OVERLAP_S).all():
        raise doubt("its second column could be offsets or durations")
    if median > _HZ_IF_MEDIAN_OVER:
        unit = "hz"
    elif pitch.max() < _MIDI_IF_ALL_UNDER or median < _MIDI_IF_MEDIAN_UNDER:
        unit = "midi"
    else:
        raise doubt(f"a pitch of {median:g} could be a high voice in MIDI or a low one in Hz")
    return replace(table, cells=table.cells.rename(columns={"pitch_midi": f"pitch_{unit}"}))
