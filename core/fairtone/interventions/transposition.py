"""The transposition test: the same singer at nine pitches, with round trips as its control."""

from fairtone.corpus.manifest import SHIFT_COLUMNS
from fairtone.interventions.base import Chain
from fairtone.interventions.pitch import Pitch


class Transposition(Chain):
    """A round trip is moved and moved back: it has the artefacts twice, at the original pitch."""

    def __init__(self, semitones: int, is_round_trip: bool = False) -> None:
        shifts = (semitones, -semitones) if is_round_trip else (semitones,)
        super().__init__(tuple(Pitch(shift) for shift in shifts if shift))
        self.semitones, self.is_round_trip = semitones, is_round_trip

    @property
    def label(self) -> str:
        return f"{self.semitones:+d}_back" if self.is_round_trip else f"{self.semitones:+d}"

    @property
    def cells(self) -> dict[str, str]:
        values = (str(self.semitones), "yes" if self.is_round_trip else "no")
        return dict(zip(SHIFT_COLUMNS, values, strict=True))


TRANSPOSITION_TEST = (
    *(Transposition(semitones) for semitones in range(-12, 13, 3)),
    *(Transposition(semitones, is_round_trip=True) for semitones in (-12, -6, 6, 12)),
)
