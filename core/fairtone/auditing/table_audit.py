"""The audit of a table file, as ``fairtone gaps`` and the Audit page both run it."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from fairtone.errors import InputError
from fairtone.io.tables import Table, column_key
from fairtone.stats.measure import gaps
from fairtone.stats.metrics import check_kind
from fairtone.stats.records import Gaps
from fairtone.stats.systems import SystemComparison, compare_systems


@dataclass(frozen=True)
class Roles:
    """What each column is for, under the names that the user typed."""

    by: tuple[str, ...]
    score: str | None = None
    speaker: str | None = None
    lower_is_better: bool = False
    reference: str | None = None
    hypothesis: str | None = None
    label: str | None = None
    prediction: str | None = None
    system: str | None = None
    seed: str | None = None

    def __post_init__(self) -> None:
        texts, classes = (self.reference, self.hypothesis), (self.label, self.prediction)
        check_kind(self.score, self.lower_is_better, texts, classes)
        if not all(name.strip() for name in self.columns):
            raise InputError("A column's name is empty. Write, for example, --by gender,age.")
        if self.seed is not None and self.system is None:
            raise InputError(
                "Seeds are counted when systems are compared. Name the system column."
            )
        labels = [*self.by, *_given(self.speaker, self.system, self.seed)]
        for role, name in ("score", self.score_column), ("system", self.system):
            if name and list(map(column_key, labels)).count(column_key(name)) > (role == "system"):
                raise InputError(
                    f"'{name}' is the {role}, so it cannot also name groups, speakers or seeds."
                )

    @property
    def score_column(self) -> str | None:
        """With a pair of columns, `score` names a metric instead."""
        return self.score if self.reference is None and self.label is None else None

    @property
    def columns(self) -> list[str]:
        pairs = self.reference, self.hypothesis, self.label, self.prediction
        return [*self.by, *_given(self.speaker, self.system, self.seed, self.score_column, *pairs)]

    @property
    def required_columns(self) -> list[str]:
        # Only the header can tell a term for bins from a column with a colon in its name.
        return [name for name in self.columns if not (name in self.by and ":" in name)]


@dataclass(frozen=True)
class TableAudit:
    gaps: Gaps
    """With several systems, their names stand in place of the metrics."""
    comparison: SystemComparison | None = None

    @property
    def lead_metric(self) -> str:
        return next(iter(self.gaps.metrics))

    @property
    def gated_metrics(self) -> list[str]:
        return list(self.gaps.metrics) if self.comparison else [self.lead_metric]

    def to_dict(self) -> dict[str, Any]:
        pairs = {"comparisons": self.comparison.to_dict()} if self.comparison else {}
        return self.gaps.to_dict() | pairs


def audit_table(table: Table, roles: Roles) -> TableAudit:
    # Results carry the columns' names as the user typed them.
    typed = {column_key(name): name for name in roles.columns}
    clips = table.cells.rename(columns=typed)
    if roles.score_column:
        key = column_key(roles.score_column)
        clips[typed[key]] = table.numbers(key, allow_empty=True)
    try:
        audit = _audit(clips, roles, typed)
    except InputError as error:
        raise InputError(f"{table.name}: {error}") from error
    if audit.gaps.metrics[audit.lead_metric].overall is None:
        if roles.reference and roles.score:
            raise InputError(f"{table.name}: no reference gives {roles.score}. Try CER.")
        empty = roles.score_column or roles.reference or roles.label
        raise InputError(
            f"{table.name}: the '{empty}' column is empty. Fill it in, or choose another."
        )
    return audit


def _audit(clips: pd.DataFrame, roles: Roles, typed: dict[str, str]) -> TableAudit:
    def column(name: str | None) -> str | None:
        return name and typed[column_key(name)]

    options: dict[str, Any] = {
        role: column(getattr(roles, role))
        for role in ("speaker", "reference", "hypothesis", "label", "prediction")
    }
    options |= {
        "by": [column(name) for name in roles.by],
        "score": roles.score,
        "lower_is_better": roles.lower_is_better,
    }
    if roles.system is None:
        return TableAudit(gaps(clips, **options))
    comparison = compare_systems(clips, system=roles.system, seed=column(roles.seed), **options)
    return TableAudit(comparison.gaps, comparison)


def _given(*names: str | None) -> list[str]:
    return [name for name in names if name is not None]
