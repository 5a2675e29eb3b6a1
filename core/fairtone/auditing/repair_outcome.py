"""What a repair does to the test speakers, as read from the rows that it adds to an audit."""

from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from fairtone.auditing.origin import RepairRecord
from fairtone.errors import InputError
from fairtone.stats.changes import paired_change
from fairtone.stats.estimates import ALPHA, Change, holm
from fairtone.stats.gaps import MetricGaps
from fairtone.stats.grouping import read_grouping
from fairtone.stats.table import CONDITION, SYSTEM, ScoreTable
from fairtone.wording import joined_by_commas

if TYPE_CHECKING:
    from fairtone.auditing.result import Result

IS_CHANGED = "audio_is_changed"
"""The column that says whether the adapter changed a clip's audio."""
INPUT, LORA = "input", "lora"
STRENGTHS_TABLE, PROTECTED_TABLE, OTHER_SPEECH_TABLE = "strengths", "protected", "other_speech"
"""Details with a row for each clip and ``strength``, where 0 is the original model.

The first has the valid clips, and the second the protected ones that the repair was chosen on.
The third has clips of other speech that had no say in it. An input adapter has the strength 1.
"""


def strengths_table(rows: pd.DataFrame, audit: "Result") -> ScoreTable:
    """Read one of those details in an audit's lead metric, with the strengths as its systems."""
    assert audit.task
    frame = rows.assign(**{SYSTEM: rows["strength"]}).reset_index(drop=True)
    grouping = replace(
        read_grouping(frame, "group", "speaker"),
        clips=frame.groupby(SYSTEM).cumcount().to_numpy(),
        min_speakers=audit.options.min_speakers,
    )
    return ScoreTable(frame, audit.task.metrics(frame)[audit.lead_metric], grouping)


def rows_by_strength(table: ScoreTable) -> dict[float, np.ndarray]:
    return {float(strength): rows for strength, rows in table.systems.items()}


def change_between(table: ScoreTable, old: np.ndarray, new: np.ndarray) -> Change:
    """Return the change from some rows to others, paired by speaker."""
    before, after = table.jackknives([old, new])
    change = table.metric.scale.limit(paired_change([(before, after)]))
    return Change(**asdict(change), before=before.score, after=after.score)


@dataclass(frozen=True, eq=False)
class RepairOutcome:
    """``result`` is the audit of the original model. All figures are in its lead metric."""

    result: "Result"
    record: RepairRecord

    @property
    def is_repaired(self) -> bool:
        return self.record.adapter is not None

    @cached_property
    def rows(self) -> list[np.ndarray]:
        """The table's rows before and after, of the clips that the repair was tested on."""
        table = self.result.table
        if not self.is_repaired:
            return [self.result.rows, self.result.rows]
        repaired = table.rows(self.record.system, self.result.condition)
        return table.shared([self.result.rows, repaired])

    @cached_property
    def repaired(self) -> "Result":
        """The audit of the repaired model."""
        result = self.result
        assert result.task
        if not self.is_repaired:
            return result
        rows = result.rescored[result.rescored[SYSTEM] == self.record.system]
        scores = (
            rows.set_index("audio").drop(columns=[SYSTEM, CONDITION]).dropna(axis=1, how="all")
        )
        clips = result.clips[result.clips["audio"].isin(scores.index)].set_index("audio")
        clips = clips.assign(**scores).reset_index()
        options = result.options.with_fixed_bins(result.clips)
        return type(result)(clips, result.task.metrics(clips), options, task=result.task)

    @cached_property
    def before(self) -> MetricGaps:
        return self.result.table.gaps(self.rows[0])

    @cached_property
    def after(self) -> MetricGaps:
        return self.result.table.gaps(self.rows[1])

    @cached_property
    def groups(self) -> dict[str, Change]:
        """Each group's change, paired by speaker. A group of one speaker has no interval."""
        table, changes = self.result.table, {}
        old, new = map(table.grouping.by_group, self.rows)
        for name in old:
            if table.metric.has_score(old[name][table.metric.is_scored[old[name]]]):
                changes[name] = change_between(table, old[name], new[name])
        return changes

    @cached_property
    def confirmed_gains(self) -> list[str]:
        """The groups whose gain could not be chance, from the worst.

        The repair aims at the worst group. The others' tests have Holm's correction.
        """
        names = sorted(self.groups, key=lambda name: self.gain(self.groups[name].before))
        p_values = [self.groups[name].p_value for name in names]
        p_values[1:] = holm(p_values[1:])
        return [
            name
            for name, p_value in zip(names, p_values, strict=True)
            if p_value is not None and p_value < ALPHA and self.gain(self.groups[name].value) > 0
        ]

    def gain(self, change: float) -> float:
        """Give a change in the lead metric the sign that makes more better."""
        return -change if self.before.lower_is_better else change

    @cached_property
    def gap(self) -> Change | None:
        before, after = self.before.gap, self.after.gap
        if before is None or after is None:
            return None
        names = "before", "after"
        with suppress(InputError):
            compared = self.result.table.compare(dict(zip(names, self.rows, strict=True)), [names])
            if not compared.changes[0].left_out_groups:
                return compared.changes[0].gap
        return Change(after - before, before=before, after=after)

    @cached_property
    def changed_share(self) -> dict[str, float]:
        """For each group, the share of its clips whose audio the adapter changes."""
        if not self.is_repaired or self.record.method == LORA:
            return dict.fromkeys(self.groups, 0.0)
        table = self.result.table
        rows = table.grouping.by_group(self.rows[1])
        return {name: float(table.frame[IS_CHANGED][rows[name]].mean()) for name in self.groups}

    @property
    def strength(self) -> float:
        """0 if nothing helped."""
        return self.record.adapter.get("strength", 1.0) if self.record.adapter else 0.0

    @cached_property
    def curve(self) -> dict[float, MetricGaps]:
        """The valid speakers' scores at each strength of a low-rank adapter, from 0."""
        if not (table := self._table(STRENGTHS_TABLE)):
            return {}
        return {at: table.gaps(rows) for at, rows in rows_by_strength(table).items()}

    @cached_property
    def protected(self) -> dict[float, Change]:
        """The change at each strength, on the protected clips that the repair was chosen on."""
        return self._changes_of_other_speech(PROTECTED_TABLE)

    @cached_property
    def other_speech(self) -> Change | None:
        """The change on other speech that had no say in the repair."""
        return self._changes_of_other_speech(OTHER_SPEECH_TABLE).get(self.strength)

    def _changes_of_other_speech(self, name: str) -> dict[float, Change]:
        if not (table := self._table(name)):
            return {}
        rows = rows_by_strength(table)
        return {at: change_between(table, rows[0], rows[at]) for at in rows}

    def _table(self, name: str) -> ScoreTable | None:
        if name not in self.record.tables:
            return None
        rows = self.result.details[name]
        return strengths_table(rows[rows["by"] == joined_by_commas(self.record.by)], self.result)

    def to_dict(self) -> dict[str, Any]:
        return {
            "repaired": self.is_repaired,
            "metric": self.result.lead_metric,
            **asdict(self.record),
            "groups": {
                name: change.to_dict() | {"share_of_clips_changed": self.changed_share[name]}
                for name, change in self.groups.items()
            },
            "confirmed_gains": self.confirmed_gains,
            "gap": self.gap and self.gap.to_dict(),
            "strengths": [
                {"strength": at, "overall": gaps.overall, "gap": gaps.gap}
                | {"groups": {name: group.score for name, group in gaps.groups.items()}}
                for at, gaps in self.curve.items()
            ],
            "protected": [{"strength": at, **one.to_dict()} for at, one in self.protected.items()],
            "other_speech": self.other_speech and self.other_speech.to_dict(),
            "metrics": {name: found.to_dict() for name, found in self.repaired.metrics.items()},
        }
