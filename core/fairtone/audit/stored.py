"""Audits that ship with Fairtone: scores and pitch histograms, with no audio and no labels."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from fairtone.audit.run import Audit
from fairtone.corpus.statistics import PitchHistogram
from fairtone.store.folders import bundled
from fairtone.store.models import DEFAULT_MODEL
from fairtone.store.records import read_record, write_record

FORMAT_VERSION = 1


@dataclass(frozen=True, eq=False)
class StoredAudit:
    """``histograms`` is keyed by attribute. ``source`` credits the corpus and gives its limits."""

    audit: Audit
    histograms: dict[str, PitchHistogram]
    source: str
    command: str


def bundled_audits() -> list[StoredAudit]:
    """Return the bundled model's audits, then those of its peers."""
    audits = map(read_audit, sorted((bundled("assets") / "results").glob("audit-*.json")))
    return sorted(audits, key=lambda stored: stored.audit.system_name != DEFAULT_MODEL)


def write_audit(path: Path, stored: StoredAudit) -> None:
    audit = stored.audit
    clips = audit.clips.astype(object).where(audit.clips.notna(), None)
    record = {
        "corpus": audit.corpus_name,
        "split": audit.split,
        "system": audit.system_name,
        "synthetic": audit.is_synthetic,
        "source": stored.source,
        "command": stored.command,
        "remarks": audit.remarks,
        "clips": clips.to_dict("records"),
        "histograms": {name: found.to_dict() for name, found in stored.histograms.items()},
    }
    write_record(path, FORMAT_VERSION, record)


def read_audit(path: Path) -> StoredAudit:
    record = read_record(path, FORMAT_VERSION)
    audit = Audit(
        corpus_name=record["corpus"],
        split=record["split"],
        system_name=record["system"],
        is_synthetic=record["synthetic"],
        clips=pd.DataFrame(record["clips"]),
        remarks=tuple(record["remarks"]),
    )
    audit.clips[audit.metrics] = audit.clips[audit.metrics].astype(float)
    histograms = {name: PitchHistogram.from_dict(h) for name, h in record["histograms"].items()}
    return StoredAudit(audit, histograms, record["source"], record["command"])
