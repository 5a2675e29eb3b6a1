"""Pitch tracking: raw pitch accuracy against a labelled pitch track."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from fairtone.corpus.manifest import Clip
from fairtone.pitch import PitchTrack, hz_to_midi
from fairtone.stats.metric import Metric, mean_of
from fairtone.tasks.base import PITCH, Task, describe
from fairtone.tasks.melody import Melody
from fairtone.tasks.note_errors import frame_score_by_pitch
from fairtone.tasks.note_metrics import METRICS, PITCH_METRIC, pitch_accuracy
from fairtone.tasks.offsets import offsets_table


@dataclass(frozen=True)
class PitchTask(Task):
    name = PITCH
    label_columns = ("f0",)
    expected_output = "a pair (times_s, f0_hz) of arrays of one length, with 0 Hz where unvoiced"

    def read_reference(self, clip: Clip, cells: Mapping[str, str]) -> Melody | None:
        return Melody(track=track) if (track := clip.load_track()) else None

    def read_estimate(self, output: Any) -> Melody:
        if isinstance(output, Melody):
            return output
        try:
            time_s, f0_hz = (np.asarray(part, dtype=float) for part in output)
        except (TypeError, ValueError, RuntimeError):
            raise ValueError(describe(output)) from None
        if time_s.ndim != 1 or time_s.shape != f0_hz.shape or not len(time_s):
            raise ValueError(f"arrays with the shapes {time_s.shape} and {f0_hz.shape}")
        if not (np.isfinite(time_s).all() and np.all(np.diff(time_s) > 0)):
            raise ValueError("times that do not rise")
        # Trackers mark unvoiced frames with 0, NaN or a negative frequency.
        is_voiced = np.isfinite(f0_hz) & (f0_hz > 0)
        return Melody(track=PitchTrack(time_s, hz_to_midi(np.where(is_voiced, f0_hz, np.nan))))

    def score(
        self, references: list[Melody], estimates: list[Melody], rows: pd.DataFrame
    ) -> pd.DataFrame:
        scores = [
            pitch_accuracy(sung.track, heard.track) if sung.track and heard.track else None
            for sung, heard in zip(references, estimates, strict=True)
        ]
        return pd.DataFrame({PITCH_METRIC: scores}, rows.index, dtype=float)

    def metrics(self, clips: pd.DataFrame) -> dict[str, Metric]:
        names = [name for name in (*METRICS, PITCH_METRIC) if name in clips]
        return {name: mean_of(clips[name].to_numpy(float)) for name in names}

    def details(
        self, references: Mapping[str, Melody], estimates: Mapping[str, Melody], range_midi: Any
    ) -> dict[str, pd.DataFrame]:
        tables = {
            name: frame_score_by_pitch(sung, heard.track)
            for name, heard in estimates.items()
            if (sung := references[name].track) and heard.track
        }
        return {"pitches": stacked(tables), "offsets": offsets_table(references, estimates)}


def stacked(tables: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """Join each clip's scores by pitch into one table."""
    if not tables:
        return pd.DataFrame(columns=["audio", "pitch_midi", "weight", "hit"])
    return pd.concat(tables, names=["audio"]).reset_index("audio").reset_index(drop=True)
