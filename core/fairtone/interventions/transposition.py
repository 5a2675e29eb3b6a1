"""The transposition test: the same singer at nine pitches, with round trips as its control."""

from dataclasses import dataclass

from fairtone.corpus.manifest import SHIFT_COLUMNS
from fairtone.interventions.base import Intervention
from fairtone.interventions.pitch import Pitch
from fairtone.io.audio import Audio
from fairtone.tasks.melody import Label


@dataclass(frozen=True)
class Transposition(Intervention):
    """A round trip is moved and moved back: it has the artefacts twice, at the original pitch."""

    semitones: int
    is_round_trip: bool = False

    def __call__(self, audio: Audio) -> Audio:
        if not self.semitones:
            return audio
        moved = Pitch(self.semitones)(audio)
        return Pitch(-self.semitones)(moved) if self.is_round_trip else moved

    def move_reference(self, reference: Label) -> Label:
        return self._net_change.move_reference(reference)

    def restore_estimate(self, estimate: Label) -> Label:
        return self._net_change.restore_estimate(estimate)

    @property
    def cells(self) -> dict[str, str]:
        """Its columns in a manifest or a table of scores."""
        values = (str(self.semitones), "yes" if self.is_round_trip else "no")
        return dict(zip(SHIFT_COLUMNS, values, strict=True))

    @property
    def _net_change(self) -> Pitch:
        return Pitch(0 if self.is_round_trip else self.semitones)


TRANSPOSITION_TEST = (
    *(Transposition(semitones) for semitones in range(-12, 13, 3)),
    *(Transposition(semitones, is_round_trip=True) for semitones in (-12, -6, 6, 12)),
)
