"""Running audits, and choosing among those that ran and those that ship with Fairtone."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import count

import streamlit as st

from components.progress import progress_bar
from fairtone.audit.record import Audit
from fairtone.audit.run import run_audit
from fairtone.audit.runs import run_audit_of
from fairtone.audit.shifts import with_shifts
from fairtone.audit.stored import StoredAudit, bundled_audits
from fairtone.audit.systems import System
from fairtone.corpus.manifest import Corpus
from fairtone.corpus.statistics import Survey, survey_corpus
from fairtone.store.models import model_folders
from fairtone.store.runs import Run

MODEL, NOTES = "A transcriber", "Another system's notes"
RECOGNISER, TABLE = "A recogniser or classifier", "A table of results"


@dataclass(frozen=True, eq=False)
class OwnAudit:
    """An audit that ran here, so that its recordings and labels are at hand."""

    audit: Audit
    corpus: Corpus
    system: System
    survey: Survey
    model: str | None
    """The name of the model that was audited, or None for another system's notes."""


@dataclass(frozen=True, eq=False)
class RunAudit(StoredAudit):
    """The audit that a training run made of its own model."""


Shown = OwnAudit | StoredAudit


def start_audit(name: str, corpus: Corpus, split: str, system: System, model: str | None) -> None:
    """Score a system under a progress bar, and make its result the one shown."""
    progress, chosen = progress_bar("Scoring clip"), corpus.split(split)
    audit = run_audit(corpus, split, system, corpus_name=name, progress=progress)
    for number in count(2):
        earlier = _own().get(audit.title)
        if earlier is None or earlier.audit.clips.equals(audit.clips):
            break
        # Other scores under the same name are another result, and both are kept.
        audit = replace(audit, system_name=f"{system.name} ({number})")
    if earlier:
        audit = replace(audit, shifts=earlier.audit.shifts)
    _own()[audit.title] = OwnAudit(audit, chosen, system, survey_corpus(chosen), model)
    st.session_state.audit_shown = audit.title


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
    st.session_state.update(
        {
            "audit_of_runs": audits,
            "audit_shown": title,
            "audit_subject": MODEL,
            grouping_key(first.audit.groupings): [n for n in by if n in first.audit.groupings],
            metric_key(first.audit.scored_metrics): metric,
        }
    )
    if (model := next(iter(runs.values())).id) in model_folders():
        st.session_state.model = model
    st.switch_page("views/audit.py")


def grouping_key(choices: Sequence[str]) -> str:
    return f"audit_by_{choices}"


def metric_key(choices: Sequence[str]) -> str:
    return f"audit_metric_{choices}"


def add_transposition(shown: OwnAudit) -> None:
    audit = with_shifts(shown.audit, shown.corpus, shown.system, progress_bar("Transposing clip"))
    _own()[audit.title] = replace(shown, audit=audit)


def pick_audit() -> Shown:
    audits: dict[str, Shown] = {**_stored(), **_own(), **_of_runs()}
    return audits[st.selectbox("Result", audits, key="audit_shown", persist_state="session")]


def all_audits() -> list[Audit]:
    everything: list[Shown] = [*_own().values(), *_of_runs().values(), *_stored().values()]
    return [shown.audit for shown in everything]


def _own() -> dict[str, OwnAudit]:
    return st.session_state.setdefault("audit_own", {})


def _of_runs() -> dict[str, RunAudit]:
    return st.session_state.get("audit_of_runs", {})


@st.cache_resource(show_spinner=False)
def _stored() -> dict[str, StoredAudit]:
    return {f"Stored: {stored.audit.title}": stored for stored in bundled_audits()}
