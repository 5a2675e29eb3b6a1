"""Notes to and from standard MIDI files."""

import io
import re
from collections.abc import Iterator
from itertools import chain

import mido
import numpy as np

from fairtone import limits
from fairtone.errors import InputError
from fairtone.io.files import Source
from fairtone.io.notes.table import Notes
from fairtone.io.notes.tuning import DEFAULT_RANGE_SEMITONES, FULL_BEND_STEPS, Tuning

MIDI_START = b"MThd"
TRACK_NAME = "Fairtone transcription"
_TICKS_PER_BEAT = 960
_MICROSECONDS_PER_BEAT = 500_000
_TICKS_PER_S = _TICKS_PER_BEAT * 1e6 / _MICROSECONDS_PER_BEAT
_BEND_STEPS_PER_SEMITONE = FULL_BEND_STEPS / DEFAULT_RANGE_SEMITONES
# Key and time signatures and SMPTE offsets, which say nothing about when or what a note sounds.
_SIGNATURE = re.compile(rb"\xff(?:\x59(?=\x02)|\x58(?=[\x00-\x04])|\x54(?=\x05))")
_MAKERS_OWN_EVENT = b"\xff\x7f"
_DRUM_CHANNEL = 9
# basic-pitch 0.4 bends a note that is exactly in tune up by a third of a semitone.
_BASIC_PITCH_ZERO_STEPS, _BASIC_PITCH_PROGRAM = 1365, 4


def notes_midi(notes: Notes, *, pitch_bend: bool = False) -> bytes:
    """Write notes at their nearest semitones, with the cents as pitch bend if that is asked."""
    events = []
    for onset_s, end_s, pitch_midi in zip(
        notes.onset_s, notes.end_s, notes.pitch_midi, strict=True
    ):
        # Rounding absolute times, not the steps between them, keeps errors from adding up.
        start = round(onset_s * _TICKS_PER_S)
        end = max(start + 1, round(end_s * _TICKS_PER_S))
        key = round(pitch_midi)
        if pitch_bend:
            bend = round((pitch_midi - key) * _BEND_STEPS_PER_SEMITONE)
            events.append((start, mido.Message("pitchwheel", pitch=bend)))
        events.append((start, mido.Message("note_on", note=key, velocity=90)))
        events.append((end, mido.Message("note_off", note=key)))

    track = mido.MidiTrack([mido.MetaMessage("track_name", name=TRACK_NAME)])
    track.append(mido.MetaMessage("set_tempo", tempo=_MICROSECONDS_PER_BEAT))
    previous = 0
    for tick, message in sorted(events, key=lambda event: event[0]):
        track.append(message.copy(time=tick - previous))
        previous = tick
    buffer = io.BytesIO()
    mido.MidiFile(type=0, ticks_per_beat=_TICKS_PER_BEAT, tracks=[track]).save(file=buffer)
    return buffer.getvalue()


def read_midi(source: Source, name: str) -> Notes:
    """Read every pitched note, at the pitch that it holds under bends and tuning messages."""
    data = limits.read_within(source, name, limits.MAX_MIDI_BYTES, "Export one voice alone.")
    try:
        messages = list(_timed_messages(mido.MidiFile(file=_tracks_only(data), clip=True)))
    except (OSError, EOFError, ValueError, LookupError, ZeroDivisionError) as error:
        raise InputError(f"{name} is not MIDI, or is truncated. Export it again.") from error

    tuning = Tuning(_BASIC_PITCH_ZERO_STEPS if _is_from_basic_pitch(messages) else 0)
    sounding: dict[tuple[int, int], list[list[float]]] = {}
    rows = []
    for time_s, message in messages:
        tuning.follow(message, time_s)
        if message.type in ("note_on", "note_off") and message.channel != _DRUM_CHANNEL:
            held = sounding.setdefault((message.channel, message.note), [])
            if message.type == "note_on" and message.velocity:
                pitch_midi = tuning.key_pitch(message.channel, message.note)
                rows.append([time_s, np.nan, pitch_midi, message.channel])
                held.append(rows[-1])
            elif held:
                held.pop(0)[1] = time_s
    *columns, channels = np.array([row for row in rows if row[0] != row[1]]).reshape(-1, 4).T
    notes = Notes(*columns)
    for channel in np.unique(channels):
        own = channels == channel
        moved = tuning.held_semitones(int(channel), notes.onset_s[own], notes.end_s[own])
        notes.pitch_midi[own] += moved
    return notes


def _is_from_basic_pitch(messages: list[tuple[float, mido.Message]]) -> bool:
    """Know its files by their instrument, and by bends that all move in thirds of a semitone."""
    programs = {message.program for _, message in messages if message.type == "program_change"}
    bends = {message.pitch for _, message in messages if message.type == "pitchwheel"}
    thirds = {round(3 * bend / _BEND_STEPS_PER_SEMITONE, 2) for bend in bends}
    return (
        programs == {_BASIC_PITCH_PROGRAM}
        and _BASIC_PITCH_ZERO_STEPS in bends
        and all(third.is_integer() for third in thirds)
    )


def _tracks_only(data: bytes) -> io.BytesIO:
    """Leave out what players pass over and mido refuses: other chunks, and odd signatures."""
    file, tracks = io.BytesIO(data[data.index(MIDI_START) :]), []
    header = file.read(14)
    file.seek(8 + int.from_bytes(header[4:8]))
    while start := file.read(8):
        body = file.read(int.from_bytes(start[4:]))
        if start.startswith(b"MTrk"):
            tracks.append(start + _SIGNATURE.sub(_MAKERS_OWN_EVENT, body))
    if len(tracks) < int.from_bytes(header[10:12]):
        raise EOFError
    return io.BytesIO(MIDI_START + (6).to_bytes(4) + header[8:] + b"".join(tracks))


def _timed_messages(file: mido.MidiFile) -> Iterator[tuple[float, mido.Message]]:
    # The tracks of a type 2 file play one after another.
    tracks = [list(chain(*file.tracks))] if file.type == 2 else file.tracks
    # A negative division counts SMPTE frames a second and ticks a frame, whatever the tempo.
    frame_rate, frame_ticks = divmod(file.ticks_per_beat, 256)
    if frame_rate < 0:
        tick_s = 1 / ((29.97 if frame_rate == -29 else -frame_rate) * frame_ticks)
    else:
        tick_s = mido.tick2second(1, file.ticks_per_beat, _MICROSECONDS_PER_BEAT)
    time_s = 0.0
    for message in mido.merge_tracks(tracks, skip_checks=True):
        time_s += message.time * tick_s
        if message.type == "set_tempo" and frame_rate >= 0:
            tick_s = mido.tick2second(1, file.ticks_per_beat, message.tempo)
        yield time_s, message
