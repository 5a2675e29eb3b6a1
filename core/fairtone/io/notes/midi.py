"""Notes to and from standard MIDI files, with the bends and tuning that move their pitch."""

import io
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain

import mido
import numpy as np

from fairtone import limits
from fairtone.errors import InputError
from fairtone.io.files import Source
from fairtone.io.notes import Notes

MIDI_START = b"MThd"
TRACK_NAME = "Fairtone transcription"
_TICKS_PER_BEAT = 960
_MICROSECONDS_PER_BEAT = 500_000
_TICKS_PER_S = _TICKS_PER_BEAT * 1e6 / _MICROSECONDS_PER_BEAT
# Key and time signatures and SMPTE offsets, which say nothing about when or what a note sounds.
_SIGNATURE = re.compile(rb"\xff(?:\x59(?=\x02)|\x58(?=[\x00-\x04])|\x54(?=\x05))")
_MAKERS_OWN_EVENT = b"\xff\x7f"
_DRUM_CHANNEL = 9
# basic-pitch 0.4 bends a note that is exactly in tune up by a third of a semitone.
_BASIC_PITCH_ZERO_STEPS, _BASIC_PITCH_PROGRAM = 1365, 4

# General MIDI's default range: a full bend of 8192 steps is two semitones.
_FULL_BEND_STEPS, _DEFAULT_RANGE_SEMITONES = 8192, 2
_BEND_STEPS_PER_SEMITONE = _FULL_BEND_STEPS / _DEFAULT_RANGE_SEMITONES
_CHANNELS = 16
# Controllers 101 and 100 choose a registered parameter, 99 and 98 a maker's own, and 6 and 38
# give its value.
_CHOOSE_HIGH, _CHOOSE_LOW, _CHOOSE_OWN, _VALUE_HIGH, _VALUE_LOW = 101, 100, (99, 98), 6, 38
_RESET = 121
_NONE_CHOSEN = {_CHOOSE_HIGH: 127, _CHOOSE_LOW: 127}
_BEND_RANGE, _FINE_TUNING, _COARSE_TUNING = (0, 0), (0, 1), (0, 2)
_DEFAULTS = {_BEND_RANGE: _DEFAULT_RANGE_SEMITONES, _FINE_TUNING: 64, _COARSE_TUNING: 64}
_UNIVERSAL = (0x7E, 0x7F)
_UNCHANGED = (127, 127, 127)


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

    tuning = _Tuning(_BASIC_PITCH_ZERO_STEPS if _is_from_basic_pitch(messages) else 0)
    presses: dict[tuple[int, int], list[list[float]]] = defaultdict(list)
    rows = []
    for time_s, message in messages:
        tuning.follow(message, time_s)
        if message.type in ("note_on", "note_off") and message.channel != _DRUM_CHANNEL:
            event = [time_s]
            if message.type == "note_on" and message.velocity:
                event += [np.nan, tuning.key_pitch(message.channel, message.note), message.channel]
                rows.append(event)
            presses[message.channel, message.note].append(event)
    for events in presses.values():
        _end_notes(events)
    *columns, channels = np.array([row for row in rows if row[0] != row[1]]).reshape(-1, 4).T
    notes = Notes(*columns)
    for channel in np.unique(channels):
        in_channel = channels == channel
        onset_s, end_s = notes.onset_s[in_channel], notes.end_s[in_channel]
        notes.pitch_midi[in_channel] += tuning.held_semitones(int(channel), onset_s, end_s)
    return notes


def _end_notes(events: list[list[float]]) -> None:
    """Give one key's notes their offsets from its releases, which are the events of a time alone.

    A release ends the oldest note. If that leaves one unended, it would have taken the next one's
    release, and so on, so since the key was last up, a release ends the newest.
    """
    for ends_newest in False, True:
        held: list[list[float]] = []
        spare_s, settled = set(), 0
        for number, event in enumerate(events):
            if len(event) > 1:
                event[1] = np.nan
                held.append(event)
            elif held:
                earlier = bisect_left(held, event[0], key=lambda note: note[0])
                held.pop(earlier - 1 if ends_newest else 0)[1] = event[0]
                settled = settled if held else number + 1
            else:
                spare_s.add(event[0])
        events = events[settled:]
    # Some programs write a note of no length with its release first.
    for note in held:
        note[1] = note[0] if note[0] in spare_s else np.nan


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


class _Tuning:
    """Follows a file's messages in order, and then tells the pitch that each note held."""

    def __init__(self, zero_bend_steps: int = 0) -> None:
        self._zero_bend_steps = zero_bend_steps
        self._bends = [0.0] * _CHANNELS
        self._chosen = [dict(_NONE_CHOSEN) for _ in range(_CHANNELS)]
        # The two bytes of each parameter's value.
        self._high = [dict(_DEFAULTS) for _ in range(_CHANNELS)]
        self._low = [dict.fromkeys(_DEFAULTS, 0) for _ in range(_CHANNELS)]
        self._master_fine = self._master_coarse = 0.0
        self._key_pitches = np.arange(128.0)
        self._scales = np.zeros((_CHANNELS, 12))
        self._changes: dict[int, list[tuple[float, float]]] = defaultdict(lambda: [(0.0, 0.0)])

    def follow(self, message: mido.Message, time_s: float) -> None:
        if message.type == "pitchwheel":
            steps = message.pitch - self._zero_bend_steps
            self._bends[message.channel] = steps / _FULL_BEND_STEPS
        elif message.type == "control_change":
            self._control(message.channel, message.control, message.value)
        elif message.type == "sysex" and message.data[:1] and message.data[0] in _UNIVERSAL:
            self._retune(message.data[2:])
        else:
            return
        for channel in range(_CHANNELS) if message.type == "sysex" else [message.channel]:
            if (semitones := self._semitones(channel)) != self._changes[channel][-1][1]:
                self._changes[channel].append((time_s, semitones))

    def key_pitch(self, channel: int, key: int) -> float:
        """Return a key's pitch now, before its channel's bend and tuning."""
        return self._key_pitches[key] + self._scales[channel, key % 12]

    def held_semitones(self, channel: int, onset_s: np.ndarray, end_s: np.ndarray) -> list[float]:
        """Return the median over time of a channel's bend and tuning, during each note."""
        time_s, semitones = np.array(self._changes[channel]).T
        firsts, stops = np.searchsorted(time_s, onset_s, "right"), np.searchsorted(time_s, end_s)
        held = []
        for start_s, stop_s, first, stop in zip(onset_s, end_s, firsts, stops, strict=True):
            durations_s = np.diff([start_s, *time_s[first:stop], stop_s])
            values = semitones[first - 1 : stop]
            held.append(np.quantile(values, 0.5, weights=durations_s, method="inverted_cdf"))
        return held

    def _semitones(self, channel: int) -> float:
        high, low = self._high[channel], self._low[channel]
        bend = self._bends[channel] * (high[_BEND_RANGE] + low[_BEND_RANGE] / 100)
        tuning = _fine(high[_FINE_TUNING], low[_FINE_TUNING]) + high[_COARSE_TUNING] - 64
        return bend + tuning + self._master_fine + self._master_coarse

    def _control(self, channel: int, control: int, value: int) -> None:
        chosen = self._chosen[channel]
        if control in chosen:
            chosen[control] = value
        elif control in (_VALUE_HIGH, _VALUE_LOW):
            values = self._high if control == _VALUE_HIGH else self._low
            values[channel][chosen[_CHOOSE_HIGH], chosen[_CHOOSE_LOW]] = value
        elif control in (*_CHOOSE_OWN, _RESET):
            chosen.update(_NONE_CHOSEN)
        if control == _RESET:
            self._bends[channel] = 0.0

    def _retune(self, data: tuple[int, ...]) -> None:
        """Follow master tuning, and the MIDI Tuning Standard's keys and scales."""
        match data:
            case (4, 3, low, high):
                self._master_fine = _fine(high, low)
            case (4, 4, _, high):
                self._master_coarse = high - 64
            case (8, 1, _, *rest) | (8, 4, _, _, *rest):
                # A name of 16 letters comes before the 128 keys.
                for key in range(128):
                    self._tune_key(key, *rest[16 + 3 * key : 19 + 3 * key])
            case (8, 2, _, _, *rest) | (8, 7, _, _, _, *rest):
                for start in range(0, len(rest), 4):
                    self._tune_key(*rest[start : start + 4])
            case (8, 8, high, middle, low, *cents) if len(cents) == 12:
                channels = (high << 14 | middle << 7 | low) >> np.arange(_CHANNELS) & 1
                self._scales[channels == 1] = (np.array(cents) - 64) / 100

    def _tune_key(self, key: int, *pitch: int) -> None:
        if len(pitch) == 3 and pitch != _UNCHANGED:
            self._key_pitches[key] = pitch[0] + pitch[1] / 128 + pitch[2] / 128**2


def _fine(high: int, low: int) -> float:
    return (high * 128 + low) / 8192 - 1
