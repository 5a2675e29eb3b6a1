"""What a singer sang, or what a model made of it."""

from dataclasses import dataclass, replace

from fairtone.io.notes import Notes
from fairtone.pitch import PitchTrack

# The tasks whose labels are melodies.
NOTES, PITCH = "notes", "pitch"


@dataclass(frozen=True, eq=False)
class Melody:
    """The reference or the estimate of the notes and pitch tasks. Either part may be missing."""

    notes: Notes | None = None
    track: PitchTrack | None = None

    def transposed(self, semitones: float) -> "Melody":
        return Melody(
            None if self.notes is None else self.notes.transposed(semitones),
            None if self.track is None else self.track.transposed(semitones),
        )

    def stretched(self, factor: float) -> "Melody":
        """Multiply every time by ``factor``."""
        notes, track = self.notes, self.track
        if notes is not None:
            notes = replace(
                notes, onset_s=notes.onset_s * factor, offset_s=notes.offset_s * factor
            )
        return Melody(notes, track and replace(track, time_s=track.time_s * factor))
