"""The pitch of a voice: its median, and changing it while formants and timing stay."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from fairtone.interventions.base import PropertyChange, setting
from fairtone.interventions.measuring import Analysis, Measurements, Property
from fairtone.interventions.psola import Resynthesis
from fairtone.pitch import midi_to_hz, note_name


def _median_pitch_midi(analysis: Analysis) -> float:
    voiced_midi = analysis.pitch_midi[analysis.is_voiced]
    return float(np.median(voiced_midi)) if len(voiced_midi) else np.nan


def _note_and_hz(pitch_midi: float) -> str:
    return f"{note_name(pitch_midi)} ({midi_to_hz(pitch_midi):.0f} Hz)"


PITCH = Property(
    "pitch_midi", "Pitch", "note", _median_pitch_midi, negligible=0.25, text=_note_and_hz
)


@dataclass(frozen=True)
class Pitch(Resynthesis, PropertyChange):
    """Moves the pitch up by ``semitones``, and a melody's reference with it."""

    semitones: float = setting(0.0, (-24, 24), "pitch {:+.3g} semitones")

    name = "pitch"
    moves = (PITCH,)

    @classmethod
    def between(cls, source: Measurements, target: Measurements) -> Self:
        return cls.nearest(target[PITCH.name] - source[PITCH.name])
