"""The audits that were run in the app. Each is a folder under ``audits/OWNER/`` in the home.

A folder is never changed: a newer state of an audit is a new folder.
"""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from fairtone.auditing.recognition import Model, RecognitionAudit
from fairtone.auditing.record import Audit
from fairtone.auditing.stored import audit_of, audit_parts, read_parts, write_parts
from fairtone.auditing.systems import System, model_system
from fairtone.corpus.manifest import Corpus, read_manifest
from fairtone.errors import InputError
from fairtone.io.files import new_folder
from fairtone.io.folders import home
from fairtone.io.notes import Notes
from fairtone.models.folders import model_stamp

NOTES, RECOGNITION = "notes", "recognition"
_AGAIN = "Its scores still hold. Run the audit again to go further."


@dataclass(frozen=True, eq=False)
class OwnAudit:
    """An audit that knows where its recordings and its model are."""

    audit: Audit
    manifest: Path
    model: str | None
    """The name of the model that was audited, or None for another system's notes."""
    model_modified_ns: int | None

    @classmethod
    def of(cls, audit: Audit, corpus: Corpus, model: str | None) -> "OwnAudit":
        modified_ns = model_stamp(model)[1] if model else None
        return cls(audit, corpus.manifest.absolute(), model, modified_ns)

    def corpus(self, read: Callable[[Path], Corpus] = read_manifest) -> Corpus:
        """Return the audited clips, with the attributes that they had then."""
        if not self.manifest.is_file():
            raise InputError(f"This audit's corpus is no longer at {self.manifest}. {_AGAIN}")
        clips = {clip.name: clip for clip in read(self.manifest).clips}
        names = self.audit.clips["audio"]
        if gone := next((name for name in names if name not in clips), None):
            raise InputError(f"{self.manifest} no longer lists {gone}, as it did. {_AGAIN}")
        return Corpus(self.manifest, tuple(clips[name] for name in names), self.audit.clips)

    def system(self, corpus: Corpus) -> System:
        assert self.model
        if model_stamp(self.model)[1] != self.model_modified_ns:
            raise InputError(f"The files of {self.model} have changed since this audit. {_AGAIN}")
        return model_system(self.model, corpus)


@dataclass(frozen=True, eq=False)
class OwnRecognition:
    audit: RecognitionAudit
    groupings: list[str]


def saved_folders(kind: str, owner: str | None) -> list[Path]:
    """Return an owner's audits of one kind, or with None everyone's, from the newest."""
    folders = (home() / "audits").glob(f"{owner or '*'}/{kind}-*/")
    return sorted(folders, key=lambda folder: folder.name, reverse=True)


def save_audit(own: OwnAudit, owner: str) -> None:
    audit = own.audit
    fields, tables = audit_parts(audit)
    if audit.estimates:
        notes = {name: found.to_dataframe() for name, found in audit.estimates.items()}
        tables["estimates"] = pd.concat(notes, names=["audio"]).reset_index("audio")
    fields |= {
        "manifest": str(own.manifest),
        "model": own.model,
        "model_modified_ns": own.model_modified_ns,
        "unanswered_clips": audit.unanswered_clips,
        "answered": list(audit.estimates),
    }
    _save(NOTES, owner, fields, tables)


def load_audit(folder: Path) -> OwnAudit:
    record, tables = read_parts(folder)
    estimates = {}
    if (notes := tables.pop("estimates", None)) is not None:
        rows, columns = notes.groupby("audio").indices, notes.columns.drop("audio")
        every = Notes(**{name: notes[name].to_numpy(float) for name in columns})
        estimates = {name: every[rows.get(name, slice(0))] for name in record["answered"]}
    audit = replace(
        audit_of(record, tables), estimates=estimates, unanswered_clips=record["unanswered_clips"]
    )
    return OwnAudit(audit, Path(record["manifest"]), record["model"], record["model_modified_ns"])


def save_recognition(own: OwnRecognition, owner: str) -> None:
    audit = own.audit
    fields = {
        "title": audit.title,
        "model": audit.model.name,
        "task": audit.model.task,
        "remarks": audit.remarks,
        "groupings": own.groupings,
    }
    _save(RECOGNITION, owner, fields, {"clips": audit.clips})


def load_recognition(folder: Path) -> OwnRecognition:
    record, tables = read_parts(folder)
    model, remarks = Model(record["model"], record["task"]), tuple(record["remarks"])
    audit = RecognitionAudit(model, record["title"], tables["clips"], remarks)
    return OwnRecognition(audit, record["groupings"])


def has_same_scores(first: Audit | RecognitionAudit, second: Audit | RecognitionAudit) -> bool:
    """Compare as text, since a saved number may differ in its last digit."""
    return len({one.clips.to_csv(index=False, float_format="%.7g") for one in (first, second)}) < 2


def _save(
    kind: str, owner: str, fields: dict[str, Any], tables: Mapping[str, pd.DataFrame]
) -> None:
    with new_folder(home() / "audits" / owner / f"{kind}-{time.time_ns()}") as staging:
        write_parts(staging, fields, tables, float_format=None)
