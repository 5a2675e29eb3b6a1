"""Note transcription: F1 of onsets, pitches and offsets, and pitch accuracy if labelled."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from fairtone.corpus.manifest import Clip
from fairtone.errors import InputError
from fairtone.io.notes import Notes
from fairtone.io.notes.files import NOTE_COLUMNS
from fairtone.stats.metric import Metric
from fairtone.tasks.base import describe
from fairtone.tasks.melody import NOTES, Melody
from fairtone.tasks.note_errors import (
    ERROR_MEANINGS,
    count_errors,
    note_score_by_pitch,
    offsets_table,
)
from fairtone.tasks.note_metrics import (
    METRICS,
    PITCH_METRIC,
    USUAL,
    Tolerances,
    gives_offsets,
    in_best_octave,
    note_scores,
)
from fairtone.tasks.pitch import MelodyTask, PitchTask, stacked

OUT_OF_RANGE = "out of range"
_PITCH = PitchTask()


@dataclass(frozen=True)
class NotesTask(MelodyTask):
    name = NOTES
    label_columns = ("notes", "f0")
    expected_output = (
        "notes: a fairtone.Notes, a DataFrame with onset_s, offset_s and pitch_midi, or rows of "
        "onset and offset in seconds and MIDI pitch"
    )

    onset_tolerance_s: float = USUAL.onset_s
    pitch_tolerance_cents: float = USUAL.pitch_cents
    any_octave: bool = False
    """Whether each clip is scored at its best whole-octave shift, as in benchmarks of humming."""

    def __post_init__(self) -> None:
        if not 0 < self.onset_tolerance_s <= 2:
            raise InputError(
                f"The onset tolerance is in seconds, up to 2, so it cannot be "
                f"{self.onset_tolerance_s:g}. Write 0.1 for 100 ms."
            )
        if not 5 <= self.pitch_tolerance_cents <= 1200:
            raise InputError(
                f"The pitch tolerance is in cents, from 5 to 1200, so it cannot be "
                f"{self.pitch_tolerance_cents:g}. Write 100 for a semitone."
            )

    @property
    def tolerances(self) -> Tolerances:
        return Tolerances(self.onset_tolerance_s, self.pitch_tolerance_cents)

    def as_scored(self, reference: Melody, estimate: Melody) -> Melody:
        if not self.any_octave or reference.notes is None or estimate.notes is None:
            return estimate
        return Melody(
            in_best_octave(reference.notes, estimate.notes, self.tolerances), estimate.track
        )

    def read_reference(self, clip: Clip, cells: Mapping[str, str]) -> Melody | None:
        notes, track = clip.load_labels()
        return None if notes is None and track is None else Melody(notes, track)

    def read_estimate(self, output: Any) -> Melody:
        if isinstance(output, Melody):
            return output
        if isinstance(output, Notes):
            output = output.to_dataframe()
        rows = _note_rows(_note_columns(output) if isinstance(output, pd.DataFrame) else output)
        onset_s, offset_s, pitch_midi = rows[np.argsort(rows[:, 0], stable=True)].T
        if not np.isfinite(rows[:, [0, 2]]).all():
            raise ValueError("a note whose onset or pitch is not a finite number")
        if np.any(onset_s < 0) or np.any(offset_s <= onset_s):
            raise ValueError("a note that starts before 0 s, or does not end after its onset")
        if np.any((pitch_midi < 0) | (pitch_midi > 127)):
            raise ValueError("a pitch outside MIDI's 0 to 127, perhaps in Hz")
        return Melody(Notes(onset_s, offset_s, pitch_midi))

    def score(
        self, references: list[Melody], estimates: list[Melody], rows: pd.DataFrame
    ) -> pd.DataFrame:
        estimates = list(map(self.as_scored, references, estimates))
        with_offsets = gives_offsets([one.notes for one in estimates if one.notes is not None])
        scores = [
            {}
            if reference.notes is None or estimate.notes is None
            else note_scores(reference.notes, estimate.notes, self.tolerances, with_offsets)
            for reference, estimate in zip(references, estimates, strict=True)
        ]
        table = pd.DataFrame(scores, rows.index, list(METRICS), dtype=float)
        if any(reference.track for reference in references):
            return table.join(_PITCH.score(references, estimates, rows))
        return table

    def method(self, metric: str) -> str:
        if metric == PITCH_METRIC:
            return ""
        octave = ", after each clip's best shift by whole octaves" if self.any_octave else ""
        return (
            f"Notes were matched with mir_eval within {1000 * self.onset_tolerance_s:g} ms of the "
            f"onset and {self.pitch_tolerance_cents:g} cents of the pitch{octave}."
        )

    def lead_metric(self, metrics: Mapping[str, Metric]) -> str:
        """Return COnP, unless only pitch is labelled."""
        scored = [name for name, metric in metrics.items() if metric.is_scored.any()]
        return PITCH_METRIC if PITCH_METRIC in scored and "COnP" not in scored else "COnP"

    def details(
        self,
        references: Mapping[str, Melody],
        estimates: Mapping[str, Melody],
        range_midi: tuple[float, float] | None,
    ) -> dict[str, pd.DataFrame]:
        estimates = {name: self.as_scored(references[name], estimates[name]) for name in estimates}
        pitches, errors = {}, []
        for name, estimate in estimates.items():
            if (reference := references[name].notes) is None or estimate.notes is None:
                continue
            pitches[name] = note_score_by_pitch(reference, estimate.notes, self.tolerances)
            errors.append(
                {
                    "audio": name,
                    "notes": len(reference),
                    **count_errors(reference, estimate.notes, self.tolerances),
                }
            )
            if range_midi:
                distance = np.abs(reference.pitch_midi.clip(*range_midi) - reference.pitch_midi)
                errors[-1][OUT_OF_RANGE] = int(np.sum(distance > 0.5))
        by_pitch = (
            {"pitches": stacked(pitches), "offsets": offsets_table(references, estimates)}
            if pitches
            else _PITCH.details(references, estimates, None)
        )
        columns = ["audio", "notes", *ERROR_MEANINGS, OUT_OF_RANGE]
        return by_pitch | {"errors": pd.DataFrame(errors, columns=columns)}


def _note_columns(table: pd.DataFrame) -> pd.DataFrame:
    """Find the columns with or without their units. Unnamed ones are taken in order."""
    if not len(table) or list(table.columns) == [0, 1, 2]:
        return table
    names = {"onset": "onset_s", "offset": "offset_s", "pitch": "pitch_midi", "midi": "pitch_midi"}
    names |= {"start": "onset_s", "end": "offset_s", "duration": "duration_s"}
    named = table.rename(columns=lambda name: names.get(str(name).lower(), str(name).lower()))
    if not {"onset_s", "pitch_midi"} <= set(named) or named.columns.has_duplicates:
        raise ValueError(f"a DataFrame with the columns {', '.join(map(str, table.columns))}")
    if "offset_s" not in named and "duration_s" in named:
        named = named.assign(offset_s=named["onset_s"] + named["duration_s"])
    return named.reindex(columns=list(NOTE_COLUMNS))


def _note_rows(output: Any) -> np.ndarray:
    try:
        rows = np.asarray(output, dtype=float)
    except (TypeError, ValueError, RuntimeError):
        raise ValueError(describe(output)) from None
    if rows.ndim == 0 or (len(rows) and rows.shape[1:] != (3,)):
        raise ValueError(
            describe(output) if rows.ndim == 0 else f"numbers in the shape {rows.shape}"
        )
    return rows.reshape(-1, 3)
