"""The adapter: it moves audio into the range that a model serves best, and maps estimates back."""

from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np
from pydantic import TypeAdapter

from fairtone.grid import SAMPLE_RATE_HZ
from fairtone.interventions.base import Chain, PropertyChange
from fairtone.interventions.catalogue import INTERVENTIONS, measure
from fairtone.interventions.measuring import Measurements
from fairtone.interventions.pitch import Pitch
from fairtone.interventions.voice import Voice
from fairtone.io.audio import Audio, resampled
from fairtone.models.adapter.corrections import Corrections, joined
from fairtone.models.adapter.stretches import stretches
from fairtone.tasks.melody import Melody

_NEAR_A_JOIN_S = 0.05


@dataclass(frozen=True)
class Rule:
    """Audio whose ``measured`` property lies on one ``side`` of ``limit`` moves to ``target``."""

    measured: Literal["pitch_midi", "tract_length_cm", "syllables_per_s", "level_db"]
    side: Literal["below", "above"]
    limit: float
    target: float
    formant_exponent: float = 0.0
    """With the pitch, the formants move by the ratio of the pitches to this power."""

    def applies_to(self, values: np.ndarray | float) -> np.ndarray:
        """It never applies to what could not be measured."""
        return (np.less if self.side == "below" else np.greater)(values, self.limit)

    def change(self, measured: Measurements) -> PropertyChange | None:
        value = measured[self.measured]
        if not self.applies_to(value):
            return None
        if self.measured != "pitch_midi":
            [kind] = (k for k in INTERVENTIONS.values() if k.properties == (self.measured,))
            return kind.between(measured, {self.measured: self.target})
        # Whole semitones keep a melody in tune, for a model that names only those.
        semitones = Pitch.nearest(round(self.target - value)).semitones
        formant_ratio = 2 ** (self.formant_exponent * semitones / 12)
        return Voice.nearest(semitones, formant_ratio) if semitones else None


@dataclass(frozen=True, eq=False)
class Adapted:
    """A recording as the model hears it, with the way back."""

    audio: Audio
    corrections: Corrections
    changes: list[Chain] = field(default_factory=list)
    """One for each stretch, or none at all if the recording was left as it is."""
    edges_s: np.ndarray = field(default_factory=lambda: np.zeros((2, 0)))
    """Where the stretches begin and end: in this audio, and in the second row in the original."""

    def restore(self, melody: Melody) -> Melody:
        """Turn an estimate for this audio into one for the original."""
        if not self.changes:
            return self.corrections(melody)
        notes, track = melody.notes, melody.track
        if notes is not None:
            middle_s = (notes.onset_s + np.fmax(notes.offset_s, notes.onset_s)) / 2
            to_join_s = np.abs(notes.onset_s[:, None] - self.edges_s[0, 1:-1])
            notes = replace(
                notes,
                onset_s=self._original_s(notes.onset_s),
                offset_s=self._original_s(notes.offset_s),
                pitch_midi=notes.pitch_midi - self._semitones_at(middle_s),
            )
            notes = joined(notes, (to_join_s < _NEAR_A_JOIN_S).any(axis=1))
        if track:
            track = track.transposed(-self._semitones_at(track.time_s))
            track = replace(track, time_s=self._original_s(track.time_s))
        return self.corrections(Melody(notes, track))

    def _original_s(self, time_s: np.ndarray) -> np.ndarray:
        adapted_s, original_s = self.edges_s
        return time_s + np.interp(time_s, adapted_s, original_s - adapted_s)

    def _semitones_at(self, time_s: np.ndarray) -> np.ndarray:
        shifts = [
            sum(getattr(c, "semitones", 0.0) for c in chain.changes) for chain in self.changes
        ]
        return np.array(shifts)[np.searchsorted(self.edges_s[0, 1:-1], time_s)]


@dataclass(frozen=True)
class Adapter:
    """It reads only the audio, never a group's label. The default one changes nothing."""

    rules: tuple[Rule, ...] = ()
    corrections: Corrections = field(default_factory=Corrections)

    @classmethod
    def from_dict(cls, record: object) -> "Adapter":
        return TypeAdapter(cls).validate_python(record)

    def __bool__(self) -> bool:
        return self != Adapter()

    def __call__(self, audio: Audio) -> Adapted:
        audio = resampled(audio)
        if not self.rules:
            return Adapted(audio, self.corrections)
        parts = [Audio(audio.samples[part], SAMPLE_RATE_HZ) for part in stretches(audio)]
        names = [rule.measured for rule in self.rules]
        changes = [self._changes(measure(part, names)) for part in parts]
        if not any(chain.changes for chain in changes):
            return Adapted(audio, self.corrections)
        # One growing buffer, so that there is never more than one copy of the recording.
        buffer, edges_s = bytearray(), [(0.0, 0.0)]
        for change, part in zip(changes, parts, strict=True):
            changed = change(part)
            buffer += changed.samples.astype(np.float32).tobytes()
            edges_s.append((edges_s[-1][0] + changed.duration_s, edges_s[-1][1] + part.duration_s))
        whole = Audio(np.frombuffer(buffer, np.float32), SAMPLE_RATE_HZ)
        return Adapted(whole, self.corrections, changes, np.array(edges_s).T)

    def _changes(self, measured: Measurements) -> Chain:
        return Chain(tuple(filter(None, (rule.change(measured) for rule in self.rules))))
