"""The one result type, which `fairtone.audit` and `fairtone.gaps` both return."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from fairtone.auditing import systems
from fairtone.auditing.errors import Errors, Offset, errors_by_group, systematic_offsets
from fairtone.auditing.explanation import Explanation
from fairtone.auditing.gates import MAX_GAP, MIN_RATIO, Gate
from fairtone.auditing.options import Options
from fairtone.auditing.origin import Origin
from fairtone.auditing.repair_outcome import RepairOutcome
from fairtone.auditing.why import Breakdown, break_down
from fairtone.corpus.bins import grouping_choices
from fairtone.corpus.manifest import SHIFT_COLUMNS
from fairtone.errors import InputError
from fairtone.io.files import new_folder
from fairtone.stats.gaps import MetricGaps, measure_gaps
from fairtone.stats.grouping import Grouping
from fairtone.stats.metric import Metric
from fairtone.stats.systems import Comparison
from fairtone.tasks.base import Task
from fairtone.tasks.melody import Label

if TYPE_CHECKING:
    import plotly.graph_objects as go

    from fairtone.io.audio import Audio
    from fairtone.models.adapter.repaired import RepairedModel


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """Scores by group, and the gaps between groups. It shows itself in a notebook.

    Attributes
    ----------
    clips : pandas.DataFrame
        One row a clip, with its attributes and its scores.
    by_group : pandas.DataFrame
        One row for each metric and group, with its score, 95% interval and size. A table of
        several systems has a row for each ``system`` and group.
    metrics : dict
        For each metric, its groups, gap, interval and p-value. For a table of several systems,
        the keys are the systems.
    """

    clips: pd.DataFrame
    scoring: Mapping[str, Metric]
    """How each metric scores any rows of ``clips``."""
    options: Options = field(default_factory=Options)
    title: str = "Gaps between groups"
    task: Task | None = None
    origin: Origin | None = None
    """None for a table that was scored elsewhere."""
    details: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    """Further tables by name, which name their clips in ``audio``."""
    estimates: Mapping[str, Label] = field(default_factory=dict)
    others: tuple["Result", ...] = ()
    """Audits of other systems to compare this one with."""
    remarks: tuple[str, ...] = ()
    """What was done to a table of results while it was read."""
    repaired_model: "RepairedModel | None" = None

    @classmethod
    def of_audit(cls, clips: pd.DataFrame, task: Task, origin: Origin, **more: Any) -> "Result":
        return cls(
            clips, task.metrics(clips), title=origin.title, task=task, origin=origin, **more
        )

    @cached_property
    def metrics(self) -> dict[str, MetricGaps]:
        if self.options.system:
            lead = self.scoring[self.lead_metric]
            return {n: measure_gaps(lead, self.grouping, r) for n, r in self.system_rows.items()}
        return {n: measure_gaps(m, self.grouping, self.rows) for n, m in self.scoring.items()}

    @property
    def by_group(self) -> pd.DataFrame:
        figures = "overall", "gap", "ratio", "p_value", "signed_gap", "gap_low", "gap_high"
        rows = [
            {"metric": name, "group": group_name, **asdict(group)}
            | {key: getattr(found, key) for key in figures}
            for name, found in self.metrics.items()
            for group_name, group in found.groups_and_unknown.items()
        ]
        kinds = dict.fromkeys(("score", "low", "high", *figures), float)
        table = pd.DataFrame(rows).astype(kinds | {"speakers": "Int64"})
        if self.options.system:
            return table.assign(system=table["metric"], metric=self.lead_metric)
        return table

    def to_dict(self) -> dict[str, Any]:
        """Return plain Python values, in the shape that ``--json`` prints."""
        found: dict[str, Any] = {"metrics": {n: m.to_dict() for n, m in self.metrics.items()}}
        if self.task and vars(self.task):
            found["scoring"] = dict(vars(self.task))
        if "offsets" in self.details:
            found["offsets"] = list(map(asdict, self.offsets))
        if self.explanation:
            found |= self.explanation.to_dict()
        if self.repair:
            found["repair"] = self.repair.to_dict()
        if self.errors:
            found["errors"] = self.errors.to_dict()
        if self.breakdown:
            found["why"] = self.breakdown.to_dict()
        if isinstance(compared := self.compared, Result):
            found["comparisons"] = systems.comparisons_json(compared)
        if self.origin and self.origin.unreadable:
            found["skipped"] = dict(self.origin.unreadable)
        return found

    def plot(self) -> "go.Figure":
        """Return a Plotly figure of the groups' scores, or of the causes or the repair."""
        return _report().main_figure(self)

    def report(self, path: str | PathLike[str]) -> None:
        """Write the findings, figures and tables to a file, such as ``audit.html``."""
        _report().write_result_report(Path(path), self)

    def to_latex(self) -> str:
        """Return the tables of groups and of gaps as LaTeX, for the booktabs package."""
        return _report().result_latex(self)

    def to_csv(self) -> bytes:
        """Return what ``--csv`` writes: an audit's clips, or the groups of a table."""
        return systems.result_csv(self)

    @property
    def model(self) -> "Callable[[Audio], object]":
        """The model that `fairtone.repair` made, or if nothing helped, the model unchanged."""
        repaired = self._repaired()
        return repaired if repaired.adapter else getattr(repaired.base, "function", repaired.base)

    def save(self, folder: str | PathLike[str]) -> None:
        """Write the model that `fairtone.repair` made to a new folder."""
        repaired = self._repaired()
        with new_folder(Path(folder)) as staging:
            repaired.write(staging)

    def regrouped(self, by: Sequence[str]) -> "Result":
        return replace(self, options=replace(self.options, by=tuple(by)))

    @property
    def by(self) -> tuple[str, ...]:
        return self.grouping.by

    @property
    def speaker(self) -> str | None:
        """The speaker column, or ``None`` if clips were taken as independent."""
        return self.grouping.speaker

    @property
    def clips_without_speaker(self) -> int:
        parts = self.system_rows.values() if self.options.system else [self.rows]
        return max(int(np.sum(self.grouping.speakers.codes[rows] < 0)) for rows in parts)

    @property
    def speakers_in_several_groups(self) -> int:
        return self.grouping.speakers_in_several_groups

    @cached_property
    def grouping(self) -> Grouping:
        return self.options.grouping(self.clips)

    @cached_property
    def rows(self) -> np.ndarray:
        """All rows but a corpus's transposed copies, unless those are the groups."""
        if self.task and set(SHIFT_COLUMNS) <= set(self.clips) - set(self.by):
            originals = np.flatnonzero(self.clips["semitones"] == "0")
            return originals if len(originals) else np.arange(len(self.clips))
        return np.arange(len(self.clips))

    @cached_property
    def system_rows(self) -> dict[str, np.ndarray]:
        return systems.rows_by_system(self)

    @property
    def lead_metric(self) -> str:
        return self.task.lead_metric(self.scoring) if self.task else next(iter(self.scoring))

    @property
    def scored_metrics(self) -> list[str]:
        return [name for name, metric in self.scoring.items() if metric.is_scored.any()]

    @cached_property
    def groupings(self) -> list[str]:
        return grouping_choices(self.clips)

    @cached_property
    def comparisons(self) -> list[Comparison]:
        """For a table of several systems, each one against every later one."""
        return systems.compare(self) if self.options.system else []

    @cached_property
    def compared(self) -> "Result | str | None":
        """All the systems as one table, or why they cannot be compared, or None for one system."""
        if self.options.system:
            return self
        return systems.joined(self) if self.others else None

    @cached_property
    def breakdown(self) -> Breakdown | None:
        return break_down(self) if "pitches" in self.details else None

    @cached_property
    def errors(self) -> Errors | None:
        return errors_by_group(self)

    @cached_property
    def offsets(self) -> list[Offset]:
        return systematic_offsets(self)

    @property
    def explained_by(self) -> tuple[str, ...]:
        """The grouping whose gap the experiments were run on, if there were any."""
        changes = self.details.get("changes")
        return () if changes is None else tuple(changes["by"].iloc[0].split(","))

    @property
    def experiments_by(self) -> tuple[str, ...]:
        """That grouping, or else the one that a repair was fitted for."""
        return self.explained_by or (tuple(self.repair.record.by) if self.repair else ())

    @cached_property
    def explanation(self) -> Explanation | None:
        is_explained = self.explained_by and self.explained_by == self.options.by
        return Explanation(self) if is_explained else None

    @cached_property
    def repair(self) -> RepairOutcome | None:
        record = self.origin and self.origin.repair
        return RepairOutcome(self, record) if record else None

    @property
    def gates(self) -> list[Gate]:
        limits = {MAX_GAP: self.options.max_gap, MIN_RATIO: self.options.min_ratio}
        return [
            Gate(flag, limit, name, self.metrics[name])
            for name in (self.metrics if self.options.system else [self.lead_metric])
            for flag, limit in limits.items()
            if limit is not None
        ]

    @property
    def has_passed(self) -> bool:
        """Whether it meets ``max_gap`` and ``min_ratio``. A clip with no estimate fails both."""
        is_complete = not (self.origin and self.origin.unanswered_clips)
        return all(gate.has_passed and is_complete for gate in self.gates)

    def _repaired(self) -> "RepairedModel":
        if self.repaired_model is None:
            raise InputError("Only the result of fairtone.repair holds a model.")
        return self.repaired_model

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Result) and (self.by, self.metrics) == (other.by, other.metrics)

    def __repr__(self) -> str:
        return _report().result_text(self)

    def _repr_html_(self) -> str:
        return _report().result_html(self)


def _report() -> ModuleType:
    from fairtone.report.audit import document

    return document
