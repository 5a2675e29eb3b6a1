"""Running audits, and choosing among those that ran and those that ship with Fairtone."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import streamlit as st

from components.choices import choose_groups, metric_key
from components.corpus_picker import open_manifest
from components.progress import progress_bar
from fairtone.auditing import saved
from fairtone.auditing.findings import Findings, findings
from fairtone.auditing.overview import rivals
from fairtone.auditing.record import Audit
from fairtone.auditing.run import run_audit
from fairtone.auditing.runs import run_audit_of
from fairtone.auditing.saved import OwnAudit
from fairtone.auditing.shifts import with_shifts
from fairtone.auditing.stored import StoredAudit, bundled_audits
from fairtone.auditing.systems import System
from fairtone.corpus.manifest import Corpus
from fairtone.io.runs import Run
from fairtone.models.folders import model_folders
from views.audit.saved import Shelf

MODEL, NOTES = "A transcriber", "Another system's notes"
RECOGNISER, TABLE = "A recogniser or classifier", "A table of results"
SUBJECT_KEY, SHOWN_KEY, METRIC_KEY = "audit_subject", "audit_shown", "audit_metric"
SHELF = Shelf(saved.NOTES, saved.load_audit, saved.save_audit)
_OF_RUNS = "audit_of_runs"


@dataclass(frozen=True, eq=False)
class RunAudit(StoredAudit):
    """The audit that a training run made of its own model."""


Shown = OwnAudit | StoredAudit


def start_audit(name: str, corpus: Corpus, split: str, system: System, model: str | None) -> None:
    """Score a system under a progress bar, save its result, and make it the one shown."""
    audit = run_audit(
        corpus,
        split,
        system,
        corpus_name=name,
        progress=progress_bar("Scoring clip"),
        checking=progress_bar("Checking clip"),
    )
    for earlier in SHELF.audits().values():
        # A transposition test is slow, so the same audit keeps the one that it had.
        is_same = earlier.model == model and saved.has_same_scores(earlier.audit, audit)
        if is_same and audit.shifts is None:
            audit = replace(audit, shifts=earlier.audit.shifts)
    st.session_state[SHOWN_KEY] = _keep(OwnAudit.of(audit, corpus, model))


def add_transposition(shown: OwnAudit) -> None:
    corpus, progress = corpus_of(shown), progress_bar("Transposing clip")
    _keep(replace(shown, audit=with_shifts(shown.audit, corpus, shown.system(corpus), progress)))


def corpus_of(shown: OwnAudit) -> Corpus:
    return shown.corpus(open_manifest)


def open_run_audit(
    runs: dict[str, Run], corpus: str, split: str, by: Sequence[str], metric: str
) -> None:
    """Go to the audit of the first of these named runs. The others are there to compare with."""
    audits = {}
    for name, run in runs.items():
        audit, record = replace(run_audit_of(run, corpus, split), system_name=name), run.record
        source = f"{record.get('source', '')} From the run {run.id}.".strip()
        audits[f"Run: {audit.title}"] = RunAudit(audit, {}, source, record.get("command", ""))
    title, first = next(iter(audits.items()))
    st.session_state.update({_OF_RUNS: audits, SHOWN_KEY: title, SUBJECT_KEY: MODEL})
    st.session_state[metric_key(METRIC_KEY, first.audit.scored_metrics)] = metric
    choose_groups(by)
    if (model := next(iter(runs.values())).id) in model_folders():
        st.session_state.model = model
    st.switch_page("views/audit/audit.py")


def pick_audit() -> Shown:
    """A browser that has run audits opens on its newest."""
    audits = _all()
    return audits[st.selectbox("Result", audits, key=SHOWN_KEY, persist_state="session")]


def all_audits() -> list[Audit]:
    return [shown.audit for shown in _all().values()]


def findings_of(audit: Audit, by: Sequence[str]) -> Findings:
    """Keep what has been computed, for as long as the audits and the grouping stay."""
    audits = tuple(all_audits())
    # The entry holds the audits, so no other object can come to have their ids.
    return _findings(id(audit), tuple(map(id, audits)), tuple(by), audit, audits)[0]


def _keep(own: OwnAudit) -> str:
    def numbered(number: int) -> OwnAudit:
        name = f"{own.audit.system_name} ({number})"
        return replace(own, audit=replace(own.audit, system_name=name))

    return SHELF.add(own, numbered)


def _all() -> dict[str, Shown]:
    return {**SHELF.audits(), **st.session_state.get(_OF_RUNS, {}), **_stored()}


@st.cache_resource(max_entries=16, show_spinner=False)
def _findings(
    audit_id: int, ids: object, by: tuple[str, ...], _audit: Audit, _audits: tuple[Audit, ...]
) -> tuple[Findings, object]:
    return findings(_audit, by, rivals(_audit, _audits)), (_audit, _audits)


@st.cache_resource(max_entries=1, show_spinner=False)
def _stored() -> dict[str, StoredAudit]:
    return {f"Stored: {stored.audit.title}": stored for stored in bundled_audits()}
