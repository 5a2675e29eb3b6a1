"""Notes to and from standard MIDI files."""

import io

import mido
import numpy as np

from fairtone import limits
from fairtone.errors import InputError
from fairtone.io.files import Source
from fairtone.io.notes.table import Notes

MIDI_START = b"MThd"
TRACK_NAME = "Fairtone transcription"
_TICKS_PER_BEAT = 960
_MICROSECONDS_PER_BEAT = 500_000
_TICKS_PER_S = _TICKS_PER_BEAT * 1e6 / _MICROSECONDS_PER_BEAT
# General MIDI's default range: a full bend of 8192 steps is two semitones.
_BEND_STEPS_PER_SEMITONE = 4096
_FULL_BEND_STEPS = 8192
# Controllers 101 and 100, both at 0, make controller 6 set a channel's range of bend.
_PARAMETER_CONTROLS, _VALUE_CONTROL = (101, 100), 6
_DRUM_CHANNEL = 9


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
    """Read every pitched note, following tempo changes, with the bend in force at its start."""
    data = limits.read_within(source, name, limits.MAX_MIDI_BYTES, "Export one voice alone.")
    try:
        file = mido.MidiFile(file=io.BytesIO(data))
        messages = list(file) if file.ticks_per_beat > 0 else None
    except (OSError, EOFError, ValueError, TypeError, IndexError, mido.KeySignatureError) as error:
        raise InputError(f"{name} is not MIDI, or is truncated. Export it again.") from error
    if messages is None:
        raise InputError(f"{name} counts time in SMPTE frames. Export it with bars and beats.")

    now_s = 0.0
    bend_semitones = [0.0] * 16
    range_semitones = [_FULL_BEND_STEPS / _BEND_STEPS_PER_SEMITONE] * 16
    controls: dict[tuple[int, int], int] = {}
    sounding: dict[tuple[int, int], list[list[float]]] = {}
    rows = []
    for message in messages:
        now_s += message.time
        if message.type == "pitchwheel":
            share = message.pitch / _FULL_BEND_STEPS
            bend_semitones[message.channel] = share * range_semitones[message.channel]
        elif message.type == "control_change":
            controls[message.channel, message.control] = message.value
            parameter = [controls.get((message.channel, part)) for part in _PARAMETER_CONTROLS]
            if message.control == _VALUE_CONTROL and parameter == [0, 0]:
                range_semitones[message.channel] = message.value
        elif message.type in ("note_on", "note_off") and message.channel != _DRUM_CHANNEL:
            held = sounding.setdefault((message.channel, message.note), [])
            if message.type == "note_on" and message.velocity:
                rows.append([now_s, np.nan, message.note + bend_semitones[message.channel]])
                held.append(rows[-1])
            elif held:
                held.pop(0)[1] = now_s
    notes = Notes(*np.array(rows).reshape(-1, 3).T)
    return notes[notes.offset_s != notes.onset_s]
