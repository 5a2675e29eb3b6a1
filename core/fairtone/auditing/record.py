"""What an audit holds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from fairtone.corpus.bins import bin_choices, with_bins
from fairtone.corpus.groups import UNKNOWN, read_groups
from fairtone.corpus.statistics import ALL_CLIPS
from fairtone.errors import InputError
from fairtone.interventions.transposed_corpus import SHIFT_COLUMNS
from fairtone.io.notes import Notes
from fairtone.io.tables import column_key
from fairtone.stats import Gaps, gaps
from fairtone.tasks.note_scores import METRICS, PITCH_METRIC

_LEAD_ORDER = ("COnP", PITCH_METRIC)


@dataclass(frozen=True, eq=False)
class Audit:
    """One system on one split of a corpus. Every table names its clips in ``audio``."""

    corpus_name: str
    split: str
    system_name: str
    is_synthetic: bool
    is_new_corpus: bool | None
    """Whether the system was trained on none of the corpus, or None if that is not known."""
    clips: pd.DataFrame
    """A row a clip: its attributes and its scores."""
    pitches: pd.DataFrame
    """A row for each clip and semitone: its ``weight`` in the lead metric, and its ``hit``."""
    errors: pd.DataFrame
    """A row a clip: its reference ``notes``, and a count for each kind of error."""
    shifts: pd.DataFrame | None = None
    """A row for each transposed copy: ``semitones``, ``round_trip`` and the lead ``score``."""
    remarks: tuple[str, ...] = ()
    unanswered_clips: int = 0
    estimates: dict[str, Notes] = field(default_factory=dict, repr=False)

    @property
    def metrics(self) -> list[str]:
        return [name for name in (*METRICS, PITCH_METRIC) if name in self.clips]

    @property
    def scored_metrics(self) -> list[str]:
        return [name for name in self.metrics if self.clips[name].notna().any()]

    @property
    def lead_metric(self) -> str:
        return lead_metric(self.clips)

    @property
    def groupings(self) -> list[str]:
        """The columns that some clip has a value for, gender first, then bins of numbers."""
        skipped = {"audio", "text", "split", "synthetic", *self.metrics}
        names = [name for name in self.clips if name not in skipped and any(self.clips[name])]
        names.sort(key=lambda name: (name != "gender", name == "speaker"))
        return names + bin_choices(self.clips[[name for name in names if name != "speaker"]])

    @property
    def corpus_title(self) -> str:
        clips = "all clips" if self.split == "all" else f"{self.split} split"
        is_unmarked = self.is_synthetic and "synthetic" not in self.corpus_name
        return f"{self.corpus_name}{' (synthetic)' * is_unmarked}, {clips}"

    @property
    def title(self) -> str:
        return f"{self.system_name} on {self.corpus_title}"

    def gaps(self, by: Sequence[str]) -> Gaps:
        return gaps(self.originals(by), by=list(by), score=self.metrics)

    def originals(self, by: Sequence[str] = ()) -> pd.DataFrame:
        """Return the clips without their transposed copies, unless those are the groups."""
        if not set(SHIFT_COLUMNS) <= set(self.clips) - set(by):
            return self.clips
        is_original = self.clips["semitones"] == "0"
        return self.clips[is_original] if is_original.any() else self.clips

    def with_groups(
        self, table: pd.DataFrame, by: Sequence[str], *, keep_copies: bool = False
    ) -> pd.DataFrame:
        """Add each row's ``group`` and ``speaker``. A clip with no speaker stands for one."""
        clips = self.clips if keep_copies else self.originals(by)
        labels, names = read_groups(clips, list(by)), clips["audio"]
        speakers = clips.get("speaker", names)
        people = pd.DataFrame(
            {
                "audio": names,
                "group": np.array([*labels.names, UNKNOWN])[labels.codes],
                "speaker": speakers.mask(speakers == "", names),
            }
        )
        return table.merge(people, on="audio")


def binned(table: pd.DataFrame, by: Sequence[str]) -> tuple[pd.DataFrame, list[str]]:
    """Add the columns that terms such as ``age:3`` ask for, and return the keys to group by.

    With nothing to group by, all clips are one group.
    """
    if not by:
        return table.assign(clips=ALL_CLIPS), ["clips"]
    table, names = with_bins(table, list(by))
    keys = {name: column_key(name) for name in names}
    return table.rename(columns=keys), list(dict.fromkeys(keys.values()))


def check_distinct(system_names: Sequence[str]) -> None:
    if len(set(system_names)) < len(system_names):
        raise InputError("Two systems to compare have one name. Rename one of their folders.")


def all_remarks(first: Sequence[str], others: Mapping[str, Sequence[str]]) -> list[str]:
    """Return the first system's remarks, then those that only another has, under its name."""
    theirs = (f"{name}: {text}" for name in others for text in others[name] if text not in first)
    return [*first, *theirs]


def lead_metric(scores: pd.DataFrame) -> str:
    """Return the metric that findings speak of: COnP, unless only pitch is labelled."""
    return next((m for m in _LEAD_ORDER if m in scores and scores[m].notna().any()), "COnP")
