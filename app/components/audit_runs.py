"""Running audits, and choosing among those that ran and those that ship with Fairtone."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import streamlit as st

from components.common import plain
from fairtone.audit.run import Audit, run_audit
from fairtone.audit.stored import StoredAudit, bundled_audits
from fairtone.audit.systems import model_system
from fairtone.corpus.manifest import Clip, Corpus
from fairtone.corpus.statistics import PitchHistogram, Survey, pitch_histogram, survey_corpus


@dataclass(frozen=True, eq=False)
class OwnAudit:
    """An audit that ran here, so that its recordings and labels are at hand."""

    audit: Audit
    corpus: Corpus
    survey: Survey


Shown = OwnAudit | StoredAudit


def start_audit(name: str, corpus: Corpus, split: str, model: str) -> None:
    """Score the model under a progress bar, and make its result the one shown."""
    bar = st.progress(0.0, "Reading the reference notes…")

    def progress(clips: Sequence[Clip]) -> Iterator[Clip]:
        for done, clip in enumerate(clips):
            bar.progress(done / len(clips), f"Clip {done + 1} of {len(clips)}: {plain(clip.name)}")
            yield clip

    try:
        audit = run_audit(corpus, split, model_system(model), corpus_name=name, progress=progress)
        chosen = corpus.split(split)
        _own()[audit.title] = OwnAudit(audit, chosen, survey_corpus(chosen))
    finally:
        bar.empty()
    st.session_state.audit_shown = audit.title


def pick_audit() -> Shown:
    audits: dict[str, Shown] = {**_stored(), **_own()}
    return audits[st.selectbox("Result", audits, key="audit_shown", persist_state="session")]


def groupings(shown: Shown) -> list[str]:
    """Return the columns that some clip has a value for, gender first."""
    clips = shown.audit.clips
    skipped = {"audio", "text", "synthetic", *shown.audit.metrics}
    names = [name for name in clips if name not in skipped and clips[name].ne("").any()]
    return sorted(names, key=lambda name: (name != "gender", name in ("speaker", "split")))


def histogram_of(shown: Shown, by: list[str]) -> PitchHistogram | None:
    if isinstance(shown, StoredAudit):
        return shown.histograms.get(", ".join(by))
    return pitch_histogram(shown.corpus, by, survey=shown.survey)


def _own() -> dict[str, OwnAudit]:
    return st.session_state.setdefault("audit_own", {})


@st.cache_resource(show_spinner=False)
def _stored() -> dict[str, StoredAudit]:
    return {f"Stored: {stored.audit.title}": stored for stored in bundled_audits()}
