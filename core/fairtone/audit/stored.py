"""Audits that ship with Fairtone: scores and pitch histograms, with no audio and no labels.

Each is a folder of a JSON record and the audit's tables as CSV.
"""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from fairtone.audit.record import Audit
from fairtone.corpus.statistics import PitchHistogram
from fairtone.store.files import write_file
from fairtone.store.folders import bundled
from fairtone.store.models import DEFAULT_MODEL
from fairtone.store.records import read_record, write_record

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
    audit, numeric_columns = stored.audit, {}
    for name in _TABLES:
        if (table := getattr(audit, name)) is not None:
            write_file(folder / f"{name}.csv", table.to_csv(index=False, float_format="%.7g"))
            numeric_columns[name] = list(table.select_dtypes("number"))
    record = {name: getattr(audit, name) for name in (*_FIELDS, "remarks")} | {
        "source": stored.source,
        "command": stored.command,
        "numeric_columns": numeric_columns,
        "histograms": {name: found.to_dict() for name, found in stored.histograms.items()},
    }
    write_record(folder / _RECORD, FORMAT_VERSION, record)


def read_audit(folder: Path) -> StoredAudit:
    record = read_record(folder / _RECORD, FORMAT_VERSION)
    contents = {name: record[name] for name in _FIELDS}
    for name, numeric in record["numeric_columns"].items():
        table = pd.read_csv(folder / f"{name}.csv", dtype=str, keep_default_na=False)
        contents[name] = table.assign(**{key: pd.to_numeric(table[key]) for key in numeric})
    audit = Audit(**contents, remarks=tuple(record["remarks"]))
    histograms = {name: PitchHistogram.from_dict(h) for name, h in record["histograms"].items()}
    return StoredAudit(audit, histograms, record["source"], record["command"])
