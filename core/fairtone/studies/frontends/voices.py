"""Where one recording sings, and how finely each bank divides that range."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from fairtone.frontends.analysis import shift_responses_db
from fairtone.io.audio import Audio
from fairtone.pitch import PitchTrack, hz_to_midi, midi_to_hz
from fairtone.studies.frontends.banks import Band, Bank

QUARTER_TONE_CENTS = 50
# The outer twentieths are left out, because slides and the tracker's slips lie there.
RANGE_QUANTILES = (0.05, 0.95)
# Fewer sung frames than this are as likely to be a click or noise as a voice.
_MIN_SUNG_FRAMES = 5
# Less than the last bit of a 16-bit recording.
_SILENT_SWING = 2**-15

Shifts = dict[str, float | None]
"""The response to a quarter tone in dB, by the bank's name."""


@dataclass(frozen=True)
class SungPitch:
    low_hz: float
    median_hz: float
    high_hz: float

    @property
    def band(self) -> Band:
        return Band(self.low_hz, self.high_hz)


@dataclass(frozen=True)
class Voice:
    """One recording. Where no singing was found, ``pitch`` and all that rests on it are None."""

    name: str
    duration_s: float
    is_silent: bool
    pitch: SungPitch | None

    @classmethod
    def of(cls, name: str, audio: Audio, track: PitchTrack) -> Self:
        sung_midi = track.voiced_midi
        if is_silent(audio) or len(sung_midi) < _MIN_SUNG_FRAMES:
            return cls(name, audio.duration_s, is_silent(audio), None)
        low, high = RANGE_QUANTILES
        pitch = SungPitch(*midi_to_hz(np.quantile(sung_midi, [low, 0.5, high])).tolist())
        return cls(name, audio.duration_s, False, pitch)

    def filters_in_range(self, bank: Bank) -> int | None:
        """Count the filters that are centred within the sung range."""
        return bank.allocation(self.pitch.band).count if self.pitch else None

    def step_semitones(self, bank: Bank) -> float | None:
        """Return the interval between the centres on either side of the median pitch."""
        if not self.pitch:
            return None
        above = int(np.searchsorted(bank.center_hz, self.pitch.median_hz))
        if not 0 < above < len(bank.center_hz):
            return None
        return float(np.ptp(hz_to_midi(bank.center_hz[above - 1 : above + 1])))


def is_silent(audio: Audio) -> bool:
    return not len(audio.samples) or bool(np.ptp(audio.samples) < _SILENT_SWING)


def quarter_tone_shifts(banks: list[Bank], audio: Audio) -> Shifts:
    """Return how far each bank's energies move when the recording is a quarter tone higher."""
    return shift_responses_db(
        {bank.name: bank.frontend for bank in banks}, audio, QUARTER_TONE_CENTS
    )
