"""Whose each clip is: its group and its speaker."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from fairtone.corpus import groups as columns
from fairtone.corpus.bins import with_bins
from fairtone.corpus.groups import UNKNOWN, Labels
from fairtone.errors import InputError
from fairtone.stats.records import Gaps, MetricGaps


@dataclass(frozen=True, eq=False)
class Clips:
    by: tuple[str, ...]
    groups: Labels
    speaker: str | None
    speakers: Labels

    @cached_property
    def units(self) -> np.ndarray:
        """Each clip's speaker. A clip with no speaker stands for a speaker of its own."""
        codes = self.speakers.codes
        return np.where(codes < 0, len(self.speakers.names) + np.arange(len(codes)), codes)

    @cached_property
    def group_names(self) -> list[str]:
        return self.groups.names + [UNKNOWN] * bool(np.any(self.groups.codes < 0))

    def by_group(self, rows: np.ndarray) -> dict[str, np.ndarray]:
        codes = self.groups.codes[rows] % len(self.group_names)
        parts = split_rows(rows, codes, len(self.group_names))
        return dict(zip(self.group_names, parts, strict=True))

    def result(self, metrics: dict[str, MetricGaps]) -> Gaps:
        groups, speakers = self.groups, self.speakers
        is_known = (groups.codes >= 0) & (speakers.codes >= 0)
        cells = pd.unique((speakers.codes * len(groups.names) + groups.codes)[is_known])
        return Gaps(
            metrics=metrics,
            by=self.by,
            speaker=self.speaker,
            clips_without_speaker=int(np.sum(speakers.codes < 0)),
            speakers_in_several_groups=int(np.sum(np.bincount(cells // len(groups.names)) > 1)),
        )


def read_clips(table: pd.DataFrame, by: str | Sequence[str], speaker: str | None) -> Clips:
    if not isinstance(table, pd.DataFrame):
        raise InputError(
            f"The table must be a pandas DataFrame, not {type(table).__name__}. "
            "Make one with pandas.DataFrame or pandas.read_csv."
        )
    if not len(table):
        raise InputError("The table has no rows. It needs one row for each clip.")
    table, attributes = with_bins(table, columns.column_names(by, "by"))
    groups = columns.read_groups(table, attributes)
    if speaker is None:
        speaker = columns.default_speaker_column(table)
    speakers = Labels(np.full(len(table), -1), [])
    if speaker is not None:
        speakers = columns.read_labels(table, speaker)
    return Clips(tuple(attributes), groups, speaker if speakers.names else None, speakers)


def split_rows(rows: np.ndarray, codes: np.ndarray, count: int) -> list[np.ndarray]:
    """Return the ``rows`` of each code from 0 up to ``count``, given a code for each of them."""
    # NumPy sorts narrow integers in linear time.
    order = np.argsort(codes.astype(np.min_scalar_type(count)), kind="stable")
    return np.split(rows[order], np.cumsum(np.bincount(codes, minlength=count))[:-1])
