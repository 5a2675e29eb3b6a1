"""The causes of a gap, as read from the tables that `fairtone.explain` adds to an audit.

- ``measurements`` has the properties of each sampled clip.
- ``changes`` has a row for each change that was planned: its ``cause``, the ``group`` that it
  moves, the ``fraction`` of the way to the other group, the ``change`` as JSON, and the names of
  its ``condition`` and its ``control``.

Both name the grouping that they are for in ``by``. The scores are in the audit's one table.
"""

import json
from dataclasses import asdict, dataclass
from functools import cached_property
from itertools import chain
from types import ModuleType
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from fairtone.auditing.breakdowns import with_groups, with_nulls
from fairtone.auditing.comparisons import ORIGINAL
from fairtone.stats.changes import paired_change
from fairtone.stats.estimates import ALPHA, Estimate
from fairtone.stats.gaps import MetricGaps, measure_gaps
from fairtone.stats.grouping import read_grouping
from fairtone.stats.intervals import score_with_interval
from fairtone.stats.metric import Jackknife, mean_of
from fairtone.wording import joined_by_commas

if TYPE_CHECKING:
    from fairtone.auditing.result import Result
    from fairtone.interventions.base import Intervention

TOGETHER, SHAM = "together", "sham"
LEAST_SHARE = 0.1
"""A change that closes less of the gap is not called its cause, however sure the effect."""
MOST_CONTROL_SHARE = 0.5
"""If a control alone moves a score by this much of the gap, the experiments say nothing."""
_LOUD_NOISE_SNR_DB, _CLEARLY_NOISIER_DB = 12, 6


@dataclass(frozen=True)
class Cause:
    """What became of the gap when one property of one group's audio was moved to the other's."""

    name: str
    group: str
    """The group whose audio was changed."""
    change: "Intervention | None" = None
    """None if the property cannot be measured. It changes nothing if the groups are alike."""
    scores: tuple[float, float] | None = None
    """That group's score under the control and under the change."""
    closed: Estimate | None = None
    """By how much the gap narrows. None if the property cannot be measured in these groups."""
    share: Estimate | None = None
    """That, over the gap on the same clips. None unless the gap is established."""
    groups_differ: bool = False
    """Whether they differ, in score or in this property, after correcting for the causes tried."""
    is_controlled: bool = True
    """Whether the model ignores the processing itself."""

    @property
    def was_tried(self) -> bool:
        return self.change is not None and self.change.label != ORIGINAL

    @property
    def combines(self) -> tuple[str, ...]:
        return _catalogue().INTERVENTIONS[self.name].combines

    @property
    def is_established(self) -> bool:
        closes_gap = self.share and self.share.is_significant and self.share.value >= LEAST_SHARE
        return bool(closes_gap and self.groups_differ and self.is_controlled)

    def to_dict(self) -> dict[str, Any]:
        return {
            "name": self.name,
            **_figures(self.share, "share"),
            "established": self.is_established,
            "p_value": self.closed and self.closed.p_value,
            "combines": list(self.combines),
            "group": self.group or None,
            "change": self.change and self.change.label,
            "gap_closed": _figures(self.closed, "value"),
        }


@dataclass(frozen=True)
class Sensitivity:
    """A group's score as recorded, and after processing that changes no property."""

    group: str
    recorded: float
    processed: float

    @property
    def size(self) -> float:
        return abs(self.processed - self.recorded)


@dataclass(frozen=True, eq=False)
class Explanation:
    """The gap in ``result``'s lead metric between two groups, and what closes it."""

    result: "Result"

    @cached_property
    def pair(self) -> tuple[str, str]:
        """The worse group and the better one."""
        worse, better = self._changes[["worse", "better"]].iloc[0]
        return worse, better

    @property
    def gaps(self) -> MetricGaps:
        return self.result.lead_gaps

    @property
    def gap_p_value(self) -> float | None:
        """None unless the gap between the two is established."""
        found = (g for g in self.gaps.established_gaps if (g.worse, g.better) == self.pair)
        return next((gap.p_value for gap in found), None)

    @property
    def is_gap_established(self) -> bool:
        return self.gap_p_value is not None

    @cached_property
    def measurements(self) -> pd.DataFrame:
        return with_groups(self.result, self._detail("measurements"))

    @cached_property
    def sample_gap(self) -> float:
        """The better group's lead on the sampled clips, as they were recorded."""
        worse, better = (self._jackknives(group, ORIGINAL)[0].score for group in self.pair)
        return self._sign * (better - worse)

    @cached_property
    def sensitivity(self) -> Sensitivity | None:
        """The most that a control alone does to a score, if that is too much for a test."""
        if not self.is_gap_established or self.sample_gap <= 0:
            return None
        # The curves come after the causes are settled, and must not unsettle them.
        steps = self._changes[self._changes["role"].isin(["test", SHAM])]
        controls = steps["control"].mask(steps["role"] == SHAM, steps["condition"])
        effects = []
        for group, control in dict.fromkeys(zip(steps["group"], controls, strict=True)):
            if control not in ("", ORIGINAL):
                recorded, processed = self._jackknives(group, ORIGINAL, control)
                effects.append(Sensitivity(group, recorded.score, processed.score))
        largest = max(effects, key=lambda effect: effect.size, default=None)
        return (
            largest if largest and largest.size >= MOST_CONTROL_SHARE * self.sample_gap else None
        )

    @cached_property
    def causes(self) -> list[Cause]:
        """From the one that closes most of the gap."""
        tests = self._changes.query("role == 'test'")
        tried = max(int((~tests["condition"].isin(["", ORIGINAL])).sum()), 1)
        causes = [self._cause(tests.loc[[row]], tried) for row in tests.index]
        return sorted(causes, key=lambda cause: -cause.closed.value if cause.closed else np.inf)

    @cached_property
    def unexplained(self) -> Estimate | None:
        """The share of the gap that is left when all established causes are changed at once."""
        together = self._changes[self._changes["role"] == TOGETHER]
        if together.empty:
            return Estimate(1.0) if self.is_gap_established else None
        share = self._cause(together, 1).share
        if share is None or share.low is None or share.high is None:
            return share and Estimate(1 - share.value)
        return Estimate(1 - share.value, 1 - share.high, 1 - share.low)

    @cached_property
    def curves(self) -> pd.DataFrame:
        """Each group's score against the ``value`` to which a cause's property was moved."""
        rows = []
        for step in self._changes.query("role == 'curve'").itertuples():
            sample = self._jackknives(step.group, step.condition)[0]
            score = score_with_interval(sample, self.result.table.metric.scale)
            moved = _catalogue().INTERVENTIONS[step.cause].properties[0]
            place = step.cause, moved, step.group, step.fraction, step.value
            rows.append((*place, score.value, score.low, score.high))
        columns = ["cause", "property", "group", "fraction", "value", "score", "low", "high"]
        return pd.DataFrame(rows, columns=columns).astype(dict.fromkeys(columns[3:], float))

    @cached_property
    def typical(self) -> pd.DataFrame:
        return typical_values(self.measurements)

    @property
    def has_pitch(self) -> bool:
        return bool(self.typical.loc[list(self.pair), "pitch_midi"].notna().all())

    def difference_p_value(self, name: str) -> float | None:
        """Test whether the two groups differ in a measured property."""
        clips = self.measurements[self.measurements["group"].isin(self.pair)]
        # A few wild measurements must not hide a difference.
        groups = clips.groupby("group")[name]
        values = clips[name].clip(*(groups.transform("quantile", q) for q in (0.1, 0.9)))
        values = mean_of(values.to_numpy(float), unit="")
        return measure_gaps(values, read_grouping(clips, "group")).p_value

    def to_dict(self) -> dict[str, Any]:
        return {
            "causes": [cause.to_dict() for cause in self.causes],
            "explanation": {
                "metric": self.result.lead_metric,
                "worse_group": self.pair[0],
                "better_group": self.pair[1],
                "gap_is_established": self.is_gap_established,
                "sensitivity": self.sensitivity and asdict(self.sensitivity),
                "sample_gap": self.sample_gap,
                "sample_clips": self.measurements["group"].value_counts().to_dict(),
                "unexplained": _figures(self.unexplained, "share"),
                "properties": with_nulls(self.typical).to_dict("index"),
                "curves": with_nulls(self.curves).to_dict("records"),
            },
        }

    @cached_property
    def _changes(self) -> pd.DataFrame:
        return self._detail("changes")

    def _detail(self, name: str) -> pd.DataFrame:
        table = self.result.details[name]
        return table[table["by"] == joined_by_commas(self.result.options.by)].drop(columns="by")

    @property
    def _sign(self) -> int:
        return -1 if self.gaps.lower_is_better else 1

    def _jackknives(self, group: str, *conditions: str) -> list[Jackknife]:
        """Score a group's sampled clips under each condition, without any that one leaves out."""
        table = self.result.table
        names = self.measurements.loc[self.measurements["group"] == group, "audio"]
        is_sampled = table.frame["audio"].isin(names).to_numpy()
        selections = (
            self.result.rows if condition == ORIGINAL else table.rows("", condition)
            for condition in conditions
        )
        return table.jackknives(rows[is_sampled[rows]] for rows in selections)

    def _cause(self, steps: pd.DataFrame, tried: int) -> Cause:
        first = steps.iloc[0]
        name, group = first["cause"], first["group"]
        if not first["change"]:
            return Cause(name, group)
        change = _catalogue().intervention_from_dict(json.loads(first["change"]))
        samples, pairs = [], []
        for step in steps.itertuples():
            before, after = self._jackknives(step.group, step.control, step.condition)
            # The gap narrows if the worse group improves, or if the better one gets worse.
            narrows_by_rising = (step.group == self.pair[0]) == (self._sign > 0)
            pairs.append((before, after) if narrows_by_rising else (after, before))
            samples.append((before.score, after.score))
        closed, share = paired_change(pairs, tried), None
        if self.is_gap_established and self.sample_gap > 0:
            share = closed.scaled(1 / self.sample_gap)
        # A model may really depend on a property in which the groups differ only by chance.
        properties = () if name == TOGETHER else _catalogue().INTERVENTIONS[name].properties
        p_values = chain([self.gap_p_value], map(self.difference_p_value, properties))
        groups_differ = any(p is not None and p < ALPHA / tried for p in p_values)
        return Cause(
            name, group, change, samples[0], closed, share, groups_differ, not self.sensitivity
        )


def typical_values(measurements: pd.DataFrame) -> pd.DataFrame:
    """Return each group's median over its speakers' medians. Half its clips must have a value."""
    values = measurements.drop(columns="audio")
    medians = values.groupby(["group", "speaker"]).median().groupby("group").median()
    medians = medians.where(values[medians.columns].notna().groupby(values["group"]).mean() >= 0.5)
    # Loud noise changes these two estimates, so a noisier group would only seem to differ in them.
    limit_db = min(_LOUD_NOISE_SNR_DB, medians["snr_db"].max() - _CLEARLY_NOISIER_DB)
    medians.loc[medians["snr_db"] < limit_db, ["tract_length_cm", "syllables_per_s"]] = np.nan
    return medians


def _catalogue() -> ModuleType:
    """Signal processing loads only if a result has an explanation."""
    from fairtone.interventions import catalogue

    return catalogue


def _figures(estimate: Estimate | None, name: str) -> dict[str, float | None]:
    figures = (estimate.value, estimate.low, estimate.high) if estimate else (None, None, None)
    return dict(zip((name, "low", "high"), figures, strict=True))
