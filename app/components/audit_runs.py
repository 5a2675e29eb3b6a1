"""Running audits, and choosing among those that ran and those that ship with Fairtone."""

from dataclasses import dataclass, replace
from itertools import count

import streamlit as st

from components.progress import progress_bar
from fairtone.audit.record import Audit
from fairtone.audit.run import run_audit
from fairtone.audit.shifts import with_shifts
from fairtone.audit.stored import StoredAudit, bundled_audits
from fairtone.audit.systems import System
from fairtone.corpus.manifest import Corpus
from fairtone.corpus.statistics import Survey, survey_corpus


@dataclass(frozen=True, eq=False)
class OwnAudit:
    """An audit that ran here, so that its recordings and labels are at hand."""

    audit: Audit
    corpus: Corpus
    system: System
    survey: Survey


Shown = OwnAudit | StoredAudit


def start_audit(name: str, corpus: Corpus, split: str, system: System) -> None:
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
    _own()[audit.title] = OwnAudit(audit, chosen, system, survey_corpus(chosen))
    st.session_state.audit_shown = audit.title


def add_transposition(shown: OwnAudit) -> None:
    audit = with_shifts(shown.audit, shown.corpus, shown.system, progress_bar("Transposing clip"))
    _own()[audit.title] = replace(shown, audit=audit)


def pick_audit() -> Shown:
    audits: dict[str, Shown] = {**_stored(), **_own()}
    return audits[st.selectbox("Result", audits, key="audit_shown", persist_state="session")]


def all_audits() -> list[Audit]:
    everything: list[Shown] = [*_own().values(), *_stored().values()]
    return [shown.audit for shown in everything]


def _own() -> dict[str, OwnAudit]:
    return st.session_state.setdefault("audit_own", {})


@st.cache_resource(show_spinner=False)
def _stored() -> dict[str, StoredAudit]:
    return {f"Stored: {stored.audit.title}": stored for stored in bundled_audits()}
