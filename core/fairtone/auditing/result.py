"""The one result type, which `fairtone.audit` and `fairtone.gaps` both return."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from fairtone.auditing import comparisons
from fairtone.auditing.breakdowns import (
    Breakdown,
    Errors,
    Offset,
    break_down,
    errors_by_group,
    systematic_offsets,
)
from fairtone.auditing.caveats import find_caveats, without_folders
from fairtone.auditing.comparisons import CONTROL, ORIGINAL
from fairtone.auditing.explanation import Explanation
from fairtone.auditing.gates import Gate, check_gates
from fairtone.auditing.options import Options, check_study_size
from fairtone.auditing.origin import Origin, RepairRecord
from fairtone.auditing.repair_outcome import RepairOutcome
from fairtone.auditing.score_columns import ScoreColumns
from fairtone.corpus.bins import grouping_choices
from fairtone.corpus.groups import read_answers
from fairtone.errors import Caveat, InputError, caveats_json, warn
from fairtone.io.files import new_folder
from fairtone.io.tables import column_key, spreadsheet_csv
from fairtone.stats.gaps import POWER, MetricGaps, measure_gaps
from fairtone.stats.grouping import Grouping
from fairtone.stats.metric import Metric, Scale
from fairtone.stats.systems import Comparison
from fairtone.stats.table import CONDITION, SYSTEM, ScoreTable, SideBySide
from fairtone.tasks.base import Label, Task
from fairtone.tasks.text import TextTask
from fairtone.wording import split_at_commas

if TYPE_CHECKING:
    import plotly.graph_objects as go

    from fairtone.io.audio import Audio
    from fairtone.models.base import Model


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
    caveats : list
        What a reader should know before quoting it. Each has a ``code`` and a ``text``.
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
    rescored: pd.DataFrame = field(default_factory=pd.DataFrame)
    """An audit's clips under other systems and conditions, which `table` joins to ``clips``."""
    baselines: tuple[Origin, ...] = ()
    columns: ScoreColumns | None = None
    """What was scored in a table of results."""
    unanswered_clips: Mapping[str, int] = field(default_factory=dict)
    """How many rows had no output and were left out, by system, or for one table under ''."""
    remarks: tuple[str, ...] = ()
    """What was done to a table of results while it was read."""
    repaired_model: "Model | None" = None
    fitting: "Result | None" = None
    """The explained audit of the speakers that ``repaired_model`` was fitted on."""

    @classmethod
    def of_audit(cls, clips: pd.DataFrame, task: Task, origin: Origin, **more: Any) -> "Result":
        return cls(
            clips, task.metrics(clips), title=origin.title, task=task, origin=origin, **more
        )

    @cached_property
    def metrics(self) -> dict[str, MetricGaps]:
        if not self.options.system:
            return {n: measure_gaps(m, self.grouping, self.rows) for n, m in self.scoring.items()}
        if isinstance(self.systems, SideBySide):
            return self.systems.gaps
        return {name: self.table.gaps(rows) for name, rows in self.system_rows.items()}

    @cached_property
    def caveats(self) -> list[Caveat]:
        return find_caveats(self)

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
        if self.options.adjust:
            adjusted = {n: m.adjusted.to_dict() for n, m in self.metrics.items() if m.adjusted}
            for key in "gap", "gap_low", "gap_high", "p_value":
                values = {name: record[key] for name, record in adjusted.items()}
                table[f"adjusted_{key}"] = table["metric"].map(values).astype(float)
        if self.options.system:
            return table.assign(system=table["metric"], metric=self.lead_metric)
        return table

    def to_dict(self) -> dict[str, Any]:
        """Return plain Python values, in the shape that ``--json`` prints."""
        record: dict[str, Any] = {"metrics": {n: m.to_dict() for n, m in self.metrics.items()}}
        record["caveats"] = caveats_json(self.caveats)
        if self.gates:
            record["has_passed"] = self.has_passed
            record["gates"] = list(map(asdict, self.gates))
        if self.study_size:
            record["speakers_needed"] = self.study_size
        if self.task and self.task.options():
            record["scoring"] = self.task.options()
        if "offsets" in self.details:
            record["offsets"] = list(map(asdict, self.offsets))
        if self.explanation:
            record |= self.explanation.to_dict()
        elif "changes" in self.details and not self.grouping.can_be_tested:
            record["causes"] = []
        if self.repair:
            record["repair"] = self.repair.to_dict()
        if self.errors:
            record["errors"] = self.errors.to_dict()
        if self.breakdown:
            record["why"] = self.breakdown.to_dict()
        if isinstance(self.systems, SideBySide):
            record["comparisons"] = comparisons.changes_json(self, self.systems, "systems")
        if changed := self.changed_copies:
            record["conditions"] = {name: gaps.to_dict() for name, gaps in changed.gaps.items()}
            record["changes"] = comparisons.changes_json(self, changed, "conditions")
        if self.origin and self.origin.unreadable:
            record["skipped"] = {
                without_folders(name): without_folders(cause)
                for name, cause in self.origin.unreadable.items()
            }
        return record

    def speakers_needed(self, gap: float, power: float = POWER) -> int:
        """Return how many speakers each group needs to find a true gap, such as 0.05.

        It is for the first metric, and takes these speakers as a pilot: new ones vary as much,
        and have as many clips. ``power`` is how often the gap is to be found.
        """
        check_study_size(gap, power)
        gaps = self.lead_gaps
        if gaps.is_fraction and gap >= 1:
            raise InputError(
                f"A gap of {gap:g} looks like points, but these scores are fractions. "
                f"Write {gap / 100:g} for {gap:g} points."
            )
        if not (gaps.evidence and gaps.evidence.spread):
            raise InputError(
                "To tell how many speakers are needed, the pilot needs two groups with two or "
                "more named speakers each, whose scores vary."
            )
        return gaps.evidence.speakers_needed(gap, power)

    @property
    def study_size(self) -> dict[str, float] | None:
        """The speakers that are needed for the gap in the options, if there is one."""
        gap, power = self.options.speakers_needed, self.options.power
        if gap is None:
            return None
        return {"gap": gap, "power": power, "speakers": self.speakers_needed(gap, power)}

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
        if self.origin is None:
            return spreadsheet_csv(self.by_group)
        if not self.baselines:
            return spreadsheet_csv(self.clips)
        # Baselines come first, as `fairtone.gaps` expects them.
        frame = self.table.frame
        tables = [frame[frame[SYSTEM] == origin.system_name] for origin in self.baselines]
        tables.append(self.clips.assign(**{SYSTEM: self.origin.system_name}))
        return spreadsheet_csv(pd.concat(tables)[[SYSTEM, *self.clips]])

    @property
    def model(self) -> "Callable[[Audio], object]":
        """The model that `fairtone.repair` made, or if nothing helped, the model unchanged."""
        model = self._repaired()
        return getattr(model, "function", model)

    def save(self, folder: str | PathLike[str]) -> None:
        """Write the model that `fairtone.repair` made to a new folder. If it made none, warn."""
        repaired = self._repaired()
        if not (self.repair and self.repair.is_repaired):
            warn(f"No repair was found, so nothing was written to {folder}.")
            return
        with new_folder(Path(folder)) as staging:
            repaired.write(staging)

    @property
    def has_passed(self) -> bool:
        """Whether it passes the release gates, if any limit was set."""
        return all(gate.has_passed for gate in self.gates)

    def regrouped(self, by: Sequence[str]) -> "Result":
        adjust = tuple(name for name in self.options.adjust if name not in by)
        return replace(self, options=replace(self.options, by=tuple(by), adjust=adjust))

    def with_rows(self, rows: pd.DataFrame) -> "Result":
        """Add scores of its clips under other systems or conditions, in place of earlier ones."""
        rescored = pd.concat([self.rescored, rows], ignore_index=True)
        if len(rescored):
            rescored = rescored.drop_duplicates(["audio", SYSTEM, CONDITION], keep="last")
        return replace(self, rescored=rescored)

    def with_details(self, tables: Mapping[str, pd.DataFrame]) -> "Result":
        """Add tables in place of earlier ones. Those of another grouping's experiments stay."""
        details = dict(self.details)
        for name, table in tables.items():
            if name in details and "by" in table:
                others = details[name][~details[name]["by"].isin(table["by"])]
                table = pd.concat([others, table], ignore_index=True)
            details[name] = table
        return replace(self, details=details)

    def with_repairs(self, *records: RepairRecord) -> "Result":
        """Add repairs, in place of earlier ones for the same groupings."""
        assert self.origin
        others = [old for old in self.origin.repairs if old.by not in (r.by for r in records)]
        return replace(self, origin=replace(self.origin, repairs=(*others, *records)))

    @property
    def by(self) -> tuple[str, ...]:
        return self.grouping.by

    @property
    def speaker(self) -> str | None:
        """The speaker column, if there is one."""
        return self.grouping.speaker

    @property
    def unit(self) -> str:
        """What is taken as independent: ``location`` for a column ``location_id``."""
        if self.speaker is None:
            return "clip"
        if self.grouping.second and self.grouping.second.is_speaker:
            return "speaker"
        noun = re.sub(r"(?<=.)[ _-]ids?$", "", str(self.speaker), flags=re.IGNORECASE)
        return re.sub(r"(?<=[^su])s$", "", noun.replace("_", " ").lower())

    @property
    def clips_without_speaker(self) -> int:
        parts = self.system_rows.values() if self.options.system else [self.rows]
        return max(int(np.sum(self.grouping.speakers.codes[rows] < 0)) for rows in parts)

    @cached_property
    def grouping(self) -> Grouping:
        return self.options.grouping(self.clips)

    @cached_property
    def groupings(self) -> list[str]:
        return grouping_choices(self.clips)

    @property
    def lead_metric(self) -> str:
        return self.task.lead_metric(self.scoring) if self.task else next(iter(self.scoring))

    @property
    def lead_gaps(self) -> MetricGaps:
        """Those of the lead metric, or of a table's first system."""
        if self.options.system:
            return next(iter(self.metrics.values()))
        return self.metrics[self.lead_metric]

    @property
    def scored_metrics(self) -> list[str]:
        return [name for name, metric in self.scoring.items() if metric.is_scored.any()]

    @cached_property
    def table(self) -> ScoreTable:
        return comparisons.score_table(self)

    @cached_property
    def conditions(self) -> np.ndarray:
        """The condition of each row of ``clips``."""
        return comparisons.written_conditions(self.clips, self.by)

    @cached_property
    def condition(self) -> str:
        """The condition that the scores by group are of."""
        return ORIGINAL if ORIGINAL in self.conditions else CONTROL

    @cached_property
    def rows(self) -> np.ndarray:
        return np.flatnonzero(self.conditions == self.condition)

    @cached_property
    def system_rows(self) -> dict[str, np.ndarray]:
        return comparisons.system_rows(self)

    @cached_property
    def systems(self) -> SideBySide | str | None:
        """The systems compared, or why they cannot be, or None if there is only one."""
        if len(self.system_rows) == 1:
            return None
        try:
            return comparisons.compare_systems(self)
        except InputError as error:
            return str(error)

    @property
    def comparisons(self) -> list[Comparison]:
        return self.systems.changes if isinstance(self.systems, SideBySide) else []

    @cached_property
    def changed_copies(self) -> SideBySide | None:
        return comparisons.compare_conditions(self)

    @property
    def label_columns(self) -> tuple[str, ...]:
        """The columns of references and of estimates, if those are texts or classes."""
        names: Sequence[str] = ()
        if self.columns and not self.columns.numeric_columns:
            names = self.columns.columns
        elif self.columns and self.scoring[self.lead_metric].scale is Scale.ERROR_RATE:
            # The rate was pooled from an audit's CSV, which has the texts too.
            names = TextTask.label_columns[0], TextTask.estimate_column
        elif self.task and self.task.estimate_column:
            names = self.task.label_columns[0], self.task.estimate_column
        return tuple(names) if set(names) <= set(self.clips) else ()

    @cached_property
    def guess(self) -> Metric:
        """The lead metric of `table` for a system that always answers the commonest reference."""
        frame = self.table.frame
        references = read_answers(frame, self.label_columns[0])
        [(commonest, _)] = Counter(filter(None, references)).most_common(1)
        task = self.task or (self.columns and self.columns.task) or TextTask()
        metrics = task.metrics(task.score(references, [commonest] * len(frame), frame))
        by_key = {column_key(name): metric for name, metric in metrics.items()}
        # Against one constant answer, no numeral may be left for a rate without them.
        return by_key.get(column_key(self.lead_metric), next(iter(metrics.values())))

    @cached_property
    def gates(self) -> list[Gate]:
        return check_gates(self)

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
    def explained_by(self) -> list[tuple[str, ...]]:
        """The groupings whose gaps were explained, from the oldest."""
        if "changes" not in self.details:
            return []
        return [tuple(split_at_commas(by)) for by in self.details["changes"]["by"].unique()]

    @property
    def experiments_by(self) -> tuple[str, ...]:
        """The newest of those groupings, or else the one that a repair was fitted for."""
        if self.explained_by:
            return self.explained_by[-1]
        return tuple(self.repair.record.by) if self.repair else ()

    @cached_property
    def explanation(self) -> Explanation | None:
        return Explanation(self) if self.options.by in self.explained_by else None

    @cached_property
    def repair(self) -> RepairOutcome | None:
        """The repair that was fitted for this grouping, or else the newest."""
        if not (self.origin and self.origin.repairs):
            return None
        by_grouping = {tuple(record.by): record for record in self.origin.repairs}
        return RepairOutcome(self, by_grouping.get(self.options.by, self.origin.repairs[-1]))

    def _repaired(self) -> "Model":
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
