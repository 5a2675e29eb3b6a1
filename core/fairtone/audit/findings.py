"""All that an audit finds under one grouping, for the terminal, the app and the report."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import pandas as pd

from fairtone.audit.record import Audit, binned
from fairtone.audit.why import Reasons, explain
from fairtone.fairness import Gaps
from fairtone.fairness.summary import caveats
from fairtone.fairness.systems import MAX_GROUPS, SystemComparison, compare_systems
from fairtone.fairness.systems_summary import comparison_caveats, comparison_findings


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

    @cached_property
    def comparison(self) -> SystemComparison | None:
        """From each other system to this one, or None with the cause in `comparison_obstacle`."""
        if self.comparison_obstacle:
            return None
        # No manifest's column has a capital letter, so this one cannot clash.
        tables = (audit.clips.assign(System=audit.system_name) for audit in self._comparable)
        table = pd.concat(tables, ignore_index=True)
        return compare_systems(table, self.by, self.audit.lead_metric, "System")

    @property
    def comparison_obstacle(self) -> str | None:
        metric = self.audit.lead_metric
        if len(self._comparable) < 2:
            return f"Comparing systems needs a second one with {metric} on these same clips."
        if not 2 <= len(self.gaps.metrics[metric].groups) <= MAX_GROUPS:
            return f"Comparing systems needs from 2 to {MAX_GROUPS} groups."
        return None

    @property
    def _comparable(self) -> list[Audit]:
        metric = self.audit.lead_metric
        return [audit for audit in (*self.others, self.audit) if metric in audit.scored_metrics]

    @property
    def remarks(self) -> list[str]:
        theirs = (
            f"{other.system_name}: {remark}"
            for other in self.others
            for remark in other.remarks
            if remark not in self.audit.remarks
        )
        return [*self.audit.remarks, *theirs]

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
