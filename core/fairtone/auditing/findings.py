"""All that an audit finds under one grouping, for the terminal, the app and the report."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import pandas as pd

from fairtone.auditing.record import Audit, all_remarks, binned
from fairtone.auditing.why import Reasons, explain
from fairtone.corpus.statistics import ALL_CLIPS
from fairtone.errors import InputError
from fairtone.report.audit.gaps import caveats, finding, format_score
from fairtone.report.audit.systems import comparison_caveats, comparison_findings
from fairtone.stats import Gaps
from fairtone.stats.systems import SystemComparison, compare_systems


@dataclass(frozen=True, eq=False)
class Findings:
    """``others`` are further systems on the same clips. Each part is computed when it is read."""

    audit: Audit
    by: list[str]
    others: Sequence[Audit]

    @cached_property
    def gaps(self) -> Gaps:
        return self.audit.gaps(self.by)

    @cached_property
    def reasons(self) -> Reasons:
        return explain(self.audit, self.by, self.gaps)

    @property
    def comparison(self) -> SystemComparison | None:
        """From each other system to this one, or None with the cause in `comparison_obstacle`."""
        return None if isinstance(self._compared, str) else self._compared

    @property
    def comparison_obstacle(self) -> str | None:
        return self._compared if isinstance(self._compared, str) else None

    @cached_property
    def _compared(self) -> SystemComparison | str:
        metric = self.audit.lead_metric
        tables = [
            # No manifest's column has a capital letter, so this one cannot clash.
            audit.originals(self.by).dropna(subset=metric).assign(System=audit.system_name)
            for audit in (*self.others, self.audit)
            if metric in audit.scored_metrics
        ]
        if len(tables) < 2:
            return f"Comparing systems needs a second one with {metric} on these same clips."
        if self.gaps.metrics[metric].gap is None:
            return f"Comparing systems needs two groups with {metric}."
        try:
            return compare_systems(pd.concat(tables, ignore_index=True), self.by, metric, "System")
        except InputError as error:
            return f"The systems cannot be compared. {error}"

    def headline(self, metric: str) -> str:
        found = self.gaps.metrics[metric]
        if list(found.groups) == [ALL_CLIPS]:
            return f"{metric} is {format_score(found, found.overall)} over all clips."
        return finding(self.gaps, metric)

    @property
    def remarks(self) -> list[str]:
        return all_remarks(self.audit.remarks, {o.system_name: o.remarks for o in self.others})

    @property
    def caveats(self) -> list[str]:
        return caveats(self.gaps, self.audit.lead_metric)

    @property
    def paragraphs(self) -> list[str]:
        """What was found beyond the gap itself."""
        found = []
        if self.comparison:
            found += [*comparison_findings(self.comparison), *comparison_caveats(self.comparison)]
        elif self.others and self.comparison_obstacle:
            found.append(self.comparison_obstacle)
        if self.reasons.matched:
            found.append(self.reasons.pitch_finding)
        if self.reasons.shift_finding:
            found.append(self.reasons.shift_finding)
        if len(self.reasons.error_rates):
            found.append(self.reasons.errors_finding)
        return found

    @property
    def clip_table(self) -> pd.DataFrame:
        """A row for each clip and system, which ``fairtone gaps`` can read."""
        tables = [audit.clips.copy() for audit in (self.audit, *self.others)]
        if self.others:
            for table, audit in zip(tables, (self.audit, *self.others), strict=True):
                table.insert(0, "audited_system", audit.system_name, allow_duplicates=True)
        return pd.concat(tables, ignore_index=True)

    def to_dict(self) -> dict[str, Any]:
        comparisons = {"comparisons": self.comparison.to_dict()} if self.comparison else {}
        return self.gaps.to_dict() | {"why": self.reasons.to_dict(), **comparisons}


def findings(audit: Audit, by: Sequence[str], others: Sequence[Audit] = ()) -> Findings:
    """Group by columns, or by terms such as ``age:3`` that ask for bins."""
    first, *rest = (replace(one, clips=binned(one.clips, by)[0]) for one in (audit, *others))
    return Findings(first, binned(audit.clips, by)[1], rest)
