"""What a repair does to the test speakers, as read from the tables that it adds to an audit.

``repaired`` has the task's scores for each clip under the repaired model, and whether the adapter
changed its audio.
"""

from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from fairtone.auditing.origin import RepairRecord
from fairtone.errors import InputError
from fairtone.stats.estimates import Change
from fairtone.stats.gaps import MetricGaps
from fairtone.stats.paired import paired_change
from fairtone.stats.systems import compare_pair

if TYPE_CHECKING:
    from fairtone.auditing.result import Result

IS_CHANGED = "audio_is_changed"


@dataclass(frozen=True, eq=False)
class RepairOutcome:
    """``result`` is the audit of the original model. All figures are in its lead metric."""

    result: "Result"
    record: RepairRecord

    @property
    def is_repaired(self) -> bool:
        return self.record.adapter is not None

    @cached_property
    def repaired(self) -> "Result":
        """The audit of the repaired model."""
        result = self.result
        assert result.task
        if not self.is_repaired:
            return result
        scores = result.details["repaired"].set_index("audio").reindex(result.clips["audio"])
        clips = result.clips.assign(**scores.set_axis(result.clips.index))
        return replace(result, clips=clips, scoring=result.task.metrics(clips), details={})

    @property
    def before(self) -> MetricGaps:
        return self.result.metrics[self.result.lead_metric]

    @property
    def after(self) -> MetricGaps:
        return self.repaired.metrics[self.result.lead_metric]

    @cached_property
    def groups(self) -> dict[str, Change]:
        """Each group's change, paired by speaker. A group of one speaker has no interval."""
        grouping, lead = self.result.grouping, self.result.lead_metric
        metrics = self.result.scoring[lead], self.repaired.scoring[lead]
        rows = self.result.rows
        rows = rows[metrics[0].is_scored[rows] & metrics[1].is_scored[rows]]
        changes = {}
        for name, own in grouping.by_group(rows).items():
            if metrics[0].has_score(own):
                before, after = (grouping.jackknife(metric, own) for metric in metrics)
                change = metrics[0].scale.limit(paired_change([(before, after)]))
                changes[name] = Change(**asdict(change), before=before.score, after=after.score)
        return changes

    @cached_property
    def gap(self) -> Change | None:
        before, after = self.before.gap, self.after.gap
        if before is None or after is None:
            return None
        assert self.result.task
        table = pd.concat([self.result.clips, self.repaired.clips], ignore_index=True)
        metric = self.result.task.metrics(table)[self.result.lead_metric]
        count, rows = len(self.result.clips), self.result.rows
        grouping = self.result.options.grouping(table).paired_by(np.arange(len(table)) % count)
        with suppress(InputError):
            paired = compare_pair(metric, grouping, {"before": rows, "after": rows + count})
            if not paired.left_out_groups:
                return paired.gap
        return Change(after - before, before=before, after=after)

    @cached_property
    def changed_share(self) -> dict[str, float]:
        """For each group, the share of its clips whose audio the adapter changes."""
        is_changed = self.repaired.clips.get(IS_CHANGED, pd.Series(0, self.result.clips.index))
        by_group = self.result.grouping.by_group(self.result.rows)
        return {name: float(is_changed.iloc[by_group[name]].mean()) for name in self.groups}

    def to_dict(self) -> dict[str, Any]:
        return {
            "repaired": self.is_repaired,
            "metric": self.result.lead_metric,
            **asdict(self.record),
            "groups": {
                name: change.to_dict() | {"share_of_clips_changed": self.changed_share[name]}
                for name, change in self.groups.items()
            },
            "gap": self.gap and self.gap.to_dict(),
            "metrics": {name: found.to_dict() for name, found in self.repaired.metrics.items()},
        }
