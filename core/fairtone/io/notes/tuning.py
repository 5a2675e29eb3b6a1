"""How far MIDI's bends and tuning messages move a key from its equal-tempered pitch."""

from collections import defaultdict

import mido
import numpy as np

# General MIDI's default range: a full bend of 8192 steps is two semitones.
FULL_BEND_STEPS, DEFAULT_RANGE_SEMITONES = 8192, 2
_CHANNELS = 16
# Controllers 101 and 100 choose a registered parameter, 99 and 98 a maker's own, and 6 and 38
# give its value.
_CHOOSE_HIGH, _CHOOSE_LOW, _CHOOSE_OWN, _VALUE_HIGH, _VALUE_LOW = 101, 100, (99, 98), 6, 38
_RESET = 121
_BEND_RANGE, _FINE_TUNING, _COARSE_TUNING = (0, 0), (0, 1), (0, 2)
_UNIVERSAL = (0x7E, 0x7F)
_UNCHANGED = (127, 127, 127)


class Tuning:
    """Follows a file's messages in order, and then tells the pitch that each note held."""

    def __init__(self, zero_bend_steps: int = 0) -> None:
        self._zero_bend_steps = zero_bend_steps
        self._bends = [0.0] * _CHANNELS
        self._chosen = [[127, 127] for _ in range(_CHANNELS)]
        self._parameters = [
            {
                _BEND_RANGE: [DEFAULT_RANGE_SEMITONES, 0],
                _FINE_TUNING: [64, 0],
                _COARSE_TUNING: [64, 0],
            }
            for _ in range(_CHANNELS)
        ]
        self._master_fine = self._master_coarse = 0.0
        self._key_pitches = np.arange(128.0)
        self._scales = np.zeros((_CHANNELS, 12))
        self._changes: dict[int, list[tuple[float, float]]] = defaultdict(lambda: [(0.0, 0.0)])

    def follow(self, message: mido.Message, time_s: float) -> None:
        if message.type == "pitchwheel":
            self._bends[message.channel] = (
                message.pitch - self._zero_bend_steps
            ) / FULL_BEND_STEPS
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
        parameters = self._parameters[channel]
        whole, cents = parameters[_BEND_RANGE]
        tuning = _fine(*parameters[_FINE_TUNING]) + parameters[_COARSE_TUNING][0] - 64
        master = self._master_fine + self._master_coarse
        return self._bends[channel] * (whole + cents / 100) + tuning + master

    def _control(self, channel: int, control: int, value: int) -> None:
        chosen = self._chosen[channel]
        parameter = self._parameters[channel].get((chosen[0], chosen[1]), [0, 0])
        if control in (_CHOOSE_HIGH, _CHOOSE_LOW):
            chosen[control == _CHOOSE_LOW] = value
        elif control in (_VALUE_HIGH, _VALUE_LOW):
            parameter[control == _VALUE_LOW] = value
        elif control in (*_CHOOSE_OWN, _RESET):
            chosen[:] = 127, 127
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
