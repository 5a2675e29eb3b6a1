"""Audits that ship with Fairtone: scores and pitch histograms, with no audio and no labels.

Each is a folder of a JSON record and the audit's tables as CSV.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from fairtone.auditing.record import Audit
from fairtone.corpus.statistics import PitchHistogram
from fairtone.errors import InputError
from fairtone.io.files import write_file
from fairtone.io.folders import bundled
from fairtone.io.records import read_record, write_record
from fairtone.models.folders import DEFAULT_MODEL

FORMAT_VERSION = 1
_RECORD = "audit.json"
_FIELDS = ("corpus_name", "split", "system_name", "is_synthetic", "is_new_corpus")
_TABLES = ("clips", "pitches", "errors", "shifts")


@dataclass(frozen=True, eq=False)
class StoredAudit:
    """``histograms`` is keyed by attribute. ``source`` credits the corpus and gives its limits."""

    audit: Audit
    histograms: dict[str, PitchHistogram]
    source: str
    command: str


def bundled_audits() -> list[StoredAudit]:
    """Return them corpus by corpus, with the bundled model before its peers."""
    records = sorted((bundled("assets") / "results").glob(f"*/{_RECORD}"))
    audits = [read_audit(path.parent) for path in records]
    return sorted(
        audits, key=lambda s: (s.audit.corpus_name, s.audit.system_name != DEFAULT_MODEL)
    )


def write_audit(folder: Path, stored: StoredAudit) -> None:
    fields, tables = audit_parts(stored.audit)
    fields |= {
        "source": stored.source,
        "command": stored.command,
        "histograms": {name: found.to_dict() for name, found in stored.histograms.items()},
    }
    write_parts(folder, fields, tables, float_format="%.7g")


def read_audit(folder: Path) -> StoredAudit:
    record, tables = read_parts(folder)
    histograms = {name: PitchHistogram.from_dict(h) for name, h in record["histograms"].items()}
    return StoredAudit(audit_of(record, tables), histograms, record["source"], record["command"])


def audit_parts(audit: Audit) -> tuple[dict[str, Any], dict[str, pd.DataFrame]]:
    """Return what goes in the record, and the tables by name."""
    tables = {name: table for name in _TABLES if (table := getattr(audit, name)) is not None}
    return {name: getattr(audit, name) for name in (*_FIELDS, "remarks")}, tables


def audit_of(record: Mapping[str, Any], tables: Mapping[str, Any]) -> Audit:
    fields = {name: record[name] for name in _FIELDS}
    return Audit(**fields, **tables, remarks=tuple(record["remarks"]))


def write_parts(
    folder: Path,
    fields: dict[str, Any],
    tables: Mapping[str, pd.DataFrame],
    float_format: str | None,
) -> None:
    for name, table in tables.items():
        write_file(folder / f"{name}.csv", table.to_csv(index=False, float_format=float_format))
    numeric = {name: list(table.select_dtypes("number")) for name, table in tables.items()}
    write_record(folder / _RECORD, FORMAT_VERSION, fields | {"numeric_columns": numeric})


def read_parts(folder: Path) -> tuple[dict[str, Any], dict[str, pd.DataFrame]]:
    record, tables = read_record(folder / _RECORD, FORMAT_VERSION), {}
    try:
        for name, numeric in record["numeric_columns"].items():
            table = pd.read_csv(folder / f"{name}.csv", dtype=str, keep_default_na=False)
            tables[name] = table.assign(**{key: pd.to_numeric(table[key]) for key in numeric})
    except (OSError, ValueError, KeyError) as error:
        raise InputError(f"{folder} is damaged. Delete it, and run the audit again.") from error
    return record, tables
