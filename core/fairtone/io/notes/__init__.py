"""The note table, writing it as CSV, and playing it as plain tones to check it by ear."""

import io
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from fairtone.errors import InputError
from fairtone.grid import SAMPLE_RATE_HZ
from fairtone.io.audio import Audio
from fairtone.io.files import write_file
from fairtone.pitch import PitchTrack, midi_to_hz

if TYPE_CHECKING:
    import pandas as pd

# How long a note with no labelled offset is taken to last, for drawing and playing only.
_ASSUMED_LENGTH_S = 0.5
# A last note may be labelled as held for this long after the recording was cut.
_MAX_OVERHANG_S = 1.0

# Overtones keep a bass audible on small speakers.
_HARMONIC_GAINS = (0.3, 0.15, 0.08, 0.04)
_FADE_S = 0.01


@dataclass(frozen=True, eq=False)
class Notes:
    """Notes in order of onset, as arrays of shape (notes,).

    Pitch is fractional. ``offset_s`` is NaN where it was not labelled. Only a model's notes have a
    ``confidence``, from 0 to 1.
    """

    onset_s: np.ndarray
    offset_s: np.ndarray
    pitch_midi: np.ndarray
    confidence: np.ndarray | None = None

    def __len__(self) -> int:
        return len(self.onset_s)

    def __getitem__(self, rows: slice | np.ndarray) -> "Notes":
        return Notes(**{name: column[rows] for name, column in self._columns().items()})

    @property
    def has_offsets(self) -> bool:
        return not np.isnan(self.offset_s).any()

    @property
    def end_s(self) -> np.ndarray:
        """The offsets, with an assumed one where none was labelled. Never used for scoring."""
        next_onset_s = np.append(self.onset_s[1:], np.inf)
        assumed_s = np.clip(next_onset_s - self.onset_s, 0.01, _ASSUMED_LENGTH_S)
        return np.where(np.isnan(self.offset_s), self.onset_s + assumed_s, self.offset_s)

    def check_fits(self, duration_s: float, name: str, *, is_estimate: bool = False) -> None:
        """Refuse notes that outlast their recording. A few in an estimate are just its errors."""
        last_s = np.fmax(self.onset_s, self.offset_s).max(initial=0)
        if len(self) and np.median(self.onset_s) > duration_s:
            check_end(last_s, duration_s, name, overhang_s=0)
        elif not is_estimate:
            check_end(last_s, duration_s, name)

    def transposed(self, semitones: float) -> "Notes":
        return replace(self, pitch_midi=self.pitch_midi + semitones)

    def to_dataframe(self) -> "pd.DataFrame":
        """Return a table with one row a note."""
        import pandas as pd

        return pd.DataFrame(self._columns())

    def save(self, path: str | PathLike[str]) -> None:
        """Write a ``.csv`` or ``.mid`` file."""
        from fairtone.io.notes import midi

        writers = {".csv": notes_csv, ".mid": midi.notes_midi, ".midi": midi.notes_midi}
        if (suffix := Path(path).suffix.lower()) not in writers:
            raise InputError(f"{path}: notes are saved as .csv or .mid. Change the extension.")
        write_file(Path(path), writers[suffix](self))

    def _columns(self) -> dict[str, np.ndarray]:
        return {name: column for name, column in vars(self).items() if column is not None}


def check_end(
    last_s: float, duration_s: float, name: str, overhang_s: float = _MAX_OVERHANG_S
) -> None:
    """Refuse labels that outlast their recording."""
    if last_s > duration_s + overhang_s:
        raise InputError(
            f"{name} goes on to {last_s:,.1f} s, but its recording ends at "
            f"{duration_s:.1f} s. Check that the times are seconds, and belong to it."
        )


def notes_csv(notes: Notes) -> bytes:
    return _csv(notes._columns())


def pitch_track_csv(track: PitchTrack) -> bytes:
    return _csv({"time_s": track.time_s, "f0_hz": track.f0_hz})


def _csv(columns: dict[str, np.ndarray]) -> bytes:
    """pandas would add 65 MB to a transcription's memory."""
    text, rows = io.BytesIO(), np.column_stack(list(columns.values()))
    np.savetxt(text, rows, "%.3f", ",", header=",".join(columns), comments="")
    return text.getvalue().replace(b"nan", b"")


def play_notes(notes: Notes, start_s: float, end_s: float) -> Audio:
    """Synthesise the stretch from ``start_s`` to ``end_s``."""
    samples = np.zeros(round((end_s - start_s) * SAMPLE_RATE_HZ), dtype=np.float32)
    rows = np.c_[notes.onset_s - start_s, notes.end_s - start_s, midi_to_hz(notes.pitch_midi)]
    for onset_s, offset_s, frequency_hz in rows[(notes.end_s > start_s) & (notes.onset_s < end_s)]:
        span = np.clip(np.round(np.array([onset_s, offset_s]) * SAMPLE_RATE_HZ), 0, len(samples))
        first, last = span.astype(int)
        time_s = np.arange(last - first, dtype=np.float32) / SAMPLE_RATE_HZ
        envelope = np.minimum(1.0, np.minimum(time_s, time_s[::-1]) / _FADE_S) / (1 + time_s)
        for harmonic, gain in enumerate(_HARMONIC_GAINS, start=1):
            if harmonic * frequency_hz < SAMPLE_RATE_HZ / 2:
                radians_per_s = float(2 * np.pi * harmonic * frequency_hz)
                samples[first:last] += gain * envelope * np.sin(radians_per_s * time_s)
    return Audio(samples, SAMPLE_RATE_HZ)
