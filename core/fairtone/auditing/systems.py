"""Several systems in one table, and their comparison on the clips that they share."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from fairtone.corpus import groups as columns
from fairtone.errors import InputError
from fairtone.io.tables import spreadsheet_csv
from fairtone.stats.grouping import split_rows
from fairtone.stats.systems import Comparison, compare_systems
from fairtone.tasks.base import StringTask
from fairtone.tasks.error_rates import CER, MIXED

if TYPE_CHECKING:
    from fairtone.auditing.result import Result

SYSTEM_COLUMN = "audited_system"
DIGEST_COLUMNS = ["audio_digest", "reference_digest"]
"""They identify a clip's recording and its reference by content."""
MAX_SYSTEMS = 30


def rows_by_system(result: "Result") -> dict[str, np.ndarray]:
    column, rows = result.options.system or SYSTEM_COLUMN, result.rows
    systems = columns.read_labels(result.clips, column, keep_case=result.task is not None)
    if np.any(systems.codes < 0):
        row = result.clips.index[np.argmax(systems.codes < 0)]
        raise InputError(f"Row {row}: '{column}' is empty. Name the system in every row.")
    parts = split_rows(rows, systems.codes[rows], len(systems.names))
    return dict(zip(systems.names, parts, strict=True))


def compare(result: "Result") -> list[Comparison]:
    table, grouping, rows_of = result.clips, result.grouping, result.system_rows
    if not 2 <= len(rows_of) <= MAX_SYSTEMS:
        raise InputError(
            f"2 to {MAX_SYSTEMS} systems can be compared, and '{result.options.system}' names "
            f"{len(rows_of):,}. Choose the column that names the system, or none."
        )
    if len(grouping.groups.names) < 2:
        raise InputError(
            f"Gaps need two groups, and {', '.join(grouping.by)} gives one. "
            "Group by another column."
        )
    if np.any(grouping.speakers.codes < 0) and (column := columns.default_clip_column(table)):
        grouping = grouping.paired_by(columns.read_labels(table, column, keep_case=True).codes)
    if not grouping.speakers.names:
        raise InputError(
            "Systems are compared on the same speakers, and the table does not say whose each "
            "row is. Name the speaker column, or add a column called 'clip'."
        )
    contents = None
    if set(DIGEST_COLUMNS) <= set(table):
        contents = table.groupby(DIGEST_COLUMNS, dropna=False).ngroup().to_numpy()
    return compare_systems(result.scoring[result.lead_metric], grouping, rows_of, None, contents)


def joined(result: "Result") -> "Result | str":
    """Return an audit and its others as one table of systems, or why they cannot be compared."""
    assert result.task
    # The JSON's changes run from the audited recogniser or classifier, but to a transcriber.
    is_first = isinstance(result.task, StringTask)
    tables = []
    for audit in (result, *result.others) if is_first else (*result.others, result):
        assert audit.origin
        if not set(DIGEST_COLUMNS) <= set(audit.clips):
            return (
                f"The audit of {audit.origin.system_name} does not record the content of its "
                "clips, so they may have changed. Run it again."
            )
        tables.append(
            _with_attributes_of(result, audit).assign(**{SYSTEM_COLUMN: audit.origin.system_name})
        )
    table = pd.concat(tables, ignore_index=True)
    # A rate that mixes words and characters would hide which of the two has changed.
    metric = CER if result.lead_metric == MIXED else result.lead_metric
    found = replace(
        result,
        clips=table,
        scoring={metric: result.task.metrics(table)[metric]},
        options=replace(result.options, system=SYSTEM_COLUMN),
        origin=None,
        details={},
        others=(),
    )
    try:
        return found if found.comparisons else ""
    except InputError as error:
        return str(error)


def comparable_audits(result: "Result", audits: list["Result"]) -> tuple["Result", ...]:
    """Pick the first audit of each other system that scored some of the same clips in that way."""
    own = result.origin and result.origin.system_name
    by_system: dict[str, Result] = {}
    for audit in audits:
        if (
            audit.origin
            and audit.origin.system_name != own
            and audit.task == result.task
            and result.lead_metric in audit.scored_metrics
            and _contents(audit) & _contents(result)
        ):
            by_system.setdefault(audit.origin.system_name, audit)
    return tuple(by_system.values())


def changed_audits(result: "Result", audits: list["Result"]) -> list["Result"]:
    """Pick the audits whose clips have this one's names, but none the same content."""
    names = set(result.clips["audio"])
    return [
        audit
        for audit in audits
        if audit is not result
        and audit.task == result.task
        and set(audit.clips["audio"]) == names
        and _kind_of_digests(audit) == _kind_of_digests(result) is not None
        and not _contents(audit) & _contents(result)
    ]


def comparisons_json(result: "Result") -> list[dict[str, Any]]:
    return [
        {
            "systems": [pair.first, pair.second],
            "metric": result.lead_metric,
            "speakers": pair.speakers if result.speaker else None,
            "seeds": list(pair.seeds),
            "overall": pair.overall.to_dict(),
            "gap": pair.gap.to_dict(),
            "worst": {"group": pair.worst_group, **pair.worst.to_dict()},
            "best": {"group": pair.best_group, **pair.best.to_dict()},
            "effect": pair.effect,
            "unlike_clips": pair.unlike_clips,
        }
        for pair in result.comparisons
    ]


def result_csv(result: "Result") -> bytes:
    if result.origin is None:
        return spreadsheet_csv(result.by_group)
    if not result.others:
        return spreadsheet_csv(result.clips)
    audits = [audit for audit in (result, *result.others) if audit.origin]
    tables = {audit.origin.system_name: audit.clips for audit in audits if audit.origin}
    table = pd.concat(tables, names=[SYSTEM_COLUMN])
    return spreadsheet_csv(table.reset_index(SYSTEM_COLUMN, allow_duplicates=True))


def _kind_of_digests(audit: "Result") -> str | None:
    """A training run identifies its corpus as a whole, and any other audit clip by clip."""
    if not _contents(audit):
        return None
    return "corpus" if audit.clips["audio"].equals(audit.clips[DIGEST_COLUMNS[0]]) else "clips"


def _contents(audit: "Result") -> set[tuple[str, str]]:
    digests = audit.clips.reindex(columns=DIGEST_COLUMNS).dropna()
    return set(digests.itertuples(index=False, name=None)) - {("", "")}


def _with_attributes_of(result: "Result", audit: "Result") -> pd.DataFrame:
    """Give an audit's clips the groups and speakers that they have in ``result``."""
    assert result.task
    attributes = [
        name
        for name in result.clips.select_dtypes(exclude="number")
        if name not in (*DIGEST_COLUMNS, getattr(result.task, "estimate_column", None), "label")
    ]
    own = result.clips.drop_duplicates(DIGEST_COLUMNS, keep=False).set_index(DIGEST_COLUMNS)
    found = own[attributes].reindex(pd.MultiIndex.from_frame(audit.clips[DIGEST_COLUMNS]))
    theirs = audit.clips.reindex(columns=attributes)
    return audit.clips.assign(**found.set_axis(theirs.index).fillna(theirs).fillna(""))
