"""Pitch tracking: raw pitch accuracy against a labelled pitch track."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd

from fairtone.corpus.manifest import Clip
from fairtone.errors import InputError
from fairtone.io.notes import Notes
from fairtone.pitch import PitchTrack
from fairtone.stats.metric import Metric, mean_of
from fairtone.tasks.base import Task, describe
from fairtone.tasks.melody import PITCH, Melody
from fairtone.tasks.note_errors import frame_score_by_pitch, offsets_table
from fairtone.tasks.note_metrics import METRICS, PITCH_METRIC, pitch_accuracy


class MelodyTask(Task):
    """A task whose references and estimates are each a `Melody`."""

    has_pitch = True

    def metrics(self, clips: pd.DataFrame) -> dict[str, Metric]:
        names = [name for name in (*METRICS, PITCH_METRIC) if name in clips]
        return {name: mean_of(clips[name].to_numpy(float)) for name in names}

    def moved(self, label: Melody, move: Callable[[Melody], Melody]) -> Melody:
        return move(label)

    def to_json(self, label: Melody) -> Any:
        return asdict(label)

    def from_json(self, record: Any) -> Melody:
        def arrays(columns: dict[str, Any]) -> dict[str, Any]:
            return {k: np.array(cells, float) for k, cells in columns.items() if cells is not None}

        notes, track = record["notes"], record["track"]
        return Melody(notes and Notes(**arrays(notes)), track and PitchTrack(**arrays(track)))

    def content(self, reference: Melody) -> bytes:
        notes, track = reference.notes, reference.track
        columns = [] if notes is None else [notes.onset_s, notes.offset_s, notes.pitch_midi]
        columns += [] if track is None else [track.time_s, track.pitch_midi]
        return np.nan_to_num(np.concatenate(columns), nan=-1).round(6).astype("<f8").tobytes()

    def estimates_table(self, estimates: Mapping[str, Melody]) -> pd.DataFrame | None:
        """Pitch tracks are large, so only notes are kept."""
        notes = {n: e.notes.to_dataframe() for n, e in estimates.items() if e.notes is not None}
        return pd.concat(notes, names=["audio"]).reset_index("audio") if notes else None

    def read_estimates(self, table: pd.DataFrame, clips: Sequence[str]) -> dict[str, Melody]:
        rows = table.groupby("audio").indices
        notes = Notes(**{key: table[key].to_numpy(float) for key in table.columns.drop("audio")})
        return {name: Melody(notes[rows.get(name, slice(0))]) for name in clips}


@dataclass(frozen=True)
class PitchTask(MelodyTask):
    name = PITCH
    label_columns = ("f0",)
    expected_output = "a pair (times_s, f0_hz) of arrays of one length, with 0 Hz where unvoiced"

    def read_reference(self, clip: Clip, cells: Mapping[str, str]) -> Melody | None:
        return Melody(track=track) if (track := clip.load_fitting_track()) else None

    def read_estimate(self, output: Any) -> Melody:
        if isinstance(output, Melody):
            return output
        try:
            time_s, f0_hz = (np.asarray(part, dtype=float) for part in output)
        except (TypeError, ValueError, RuntimeError):
            raise ValueError(describe(output)) from None
        if time_s.ndim != 1 or time_s.shape != f0_hz.shape:
            raise ValueError(f"arrays with the shapes {time_s.shape} and {f0_hz.shape}")
        if not len(time_s):
            # A tracker that leaves out unvoiced frames found none that is voiced.
            time_s = f0_hz = np.zeros(1)
        if not (np.isfinite(time_s).all() and np.all(np.diff(time_s) > 0)):
            raise ValueError("times that do not rise")
        return Melody(track=PitchTrack.from_hz(time_s, f0_hz))

    def score(
        self, references: list[Melody], estimates: list[Melody], rows: pd.DataFrame
    ) -> pd.DataFrame:
        pairs = [
            (reference.track, estimate.track) if reference.track and estimate.track else None
            for reference, estimate in zip(references, estimates, strict=True)
        ]
        _refuse_midi_numbers([pair for pair in pairs if pair])
        scores = [pitch_accuracy(*pair) if pair else None for pair in pairs]
        return pd.DataFrame({PITCH_METRIC: scores}, rows.index, dtype=float)

    def details(
        self, references: Mapping[str, Melody], estimates: Mapping[str, Melody], range_midi: Any
    ) -> dict[str, pd.DataFrame]:
        tables = {
            name: frame_score_by_pitch(reference, estimate.track)
            for name, estimate in estimates.items()
            if (reference := references[name].track) and estimate.track
        }
        return {"pitches": stacked(tables), "offsets": offsets_table(references, estimates)}


def _refuse_midi_numbers(pairs: list[tuple[PitchTrack, PitchTrack]]) -> None:
    """Stop if the estimates are mostly right once their frequencies are read as MIDI numbers."""
    is_right = []
    for reference, estimate in pairs:
        numbers = np.abs(estimate.f0_hz)
        if numbers.max(initial=0) > 127:
            return
        as_midi = PitchTrack(estimate.time_s, np.where(numbers > 0, numbers, np.nan))
        errors = as_midi.at(reference.voiced_time_s) - reference.voiced_midi
        is_right += (np.abs(errors[~np.isnan(errors)]) < 0.5).tolist()
    if is_right and np.mean(is_right) > 0.5:
        raise InputError(
            "The model's f0_hz holds MIDI numbers (semitones), and not Hz. Return "
            "440 * 2 ** ((m - 69) / 12) for each number m, and 0 where nothing is sung."
        )


def stacked(tables: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """Join each clip's scores by pitch into one table."""
    if not tables:
        return pd.DataFrame(columns=["audio", "pitch_midi", "weight", "hit"])
    return pd.concat(tables, names=["audio"]).reset_index("audio").reset_index(drop=True)
