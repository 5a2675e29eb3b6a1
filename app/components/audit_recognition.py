"""The audit of a speech recogniser or a classifier."""

import json
from dataclasses import dataclass

import streamlit as st

from components import audit_tabs
from components.audit_form import pick_clips
from components.common import plain, show_errors, show_table
from components.page_parts import offer_downloads, show_tabs
from components.progress import progress_bar
from fairtone.audit.recognition import (
    Model,
    RecognitionAudit,
    compare_audits,
    recognition_model,
    run_recognition_audit,
)
from fairtone.corpus.manifest import Corpus
from fairtone.errors import InputError
from fairtone.fairness import Gaps
from fairtone.fairness.bins import bin_choices
from fairtone.fairness.summary import finding
from fairtone.plots.gaps import report_blocks
from fairtone.plots.report import html_report
from fairtone.recognition.benchmarks import benchmarks
from fairtone.recognition.config import CLASSES, TEXT
from fairtone.store.models import model_folders

_OWN, _SHOWN = "recognition_own", "recognition_shown"
_EXAMPLE = "openai/whisper-tiny"


@dataclass(frozen=True, eq=False)
class _Result:
    audit: RecognitionAudit
    groupings: list[str]
    source: str = ""
    has_answers: bool = True
    """A stored result has error counts, and no transcripts."""


def show_recognition_audit() -> None:
    activity = st.container()
    with st.sidebar:
        asked = _offer_form()
    if asked:
        with activity, show_errors():
            _run(*asked)
    if not (results := _stored() | st.session_state.get(_OWN, {})):
        st.info("Choose a corpus and a model in the sidebar, and press **Run audit**.")
        return
    columns = st.columns([4, 3, 2])
    result = results[columns[0].selectbox("Result", results, key=_SHOWN, persist_state="session")]
    choices = result.groupings
    by = columns[1].multiselect(
        "Group by", choices, choices[:1], key=f"recognition_by_{choices}", persist_state="session"
    )
    gaps = result.audit.gaps(by)
    scored = [name for name, found in gaps.metrics.items() if found.overall is not None]
    metric = columns[2].selectbox("Metric", scored or gaps.metrics)
    for remark in result.audit.remarks:
        st.warning(plain(remark), icon=":material/warning:")
    st.markdown(plain(finding(gaps, metric)))
    show_tabs(
        {
            "Scores": lambda: audit_tabs.show_scores(gaps, metric, only_that=True),
            "Systems": lambda: _show_systems(result, list(results.values()), by),
            "Clips": lambda: show_table(result.audit.clips, "audit-clips.csv"),
        },
        key="recognition_tab",
    )
    offer_downloads(
        "audit", lambda: _report(result, gaps), lambda: json.dumps(gaps.to_dict(), indent=2)
    )
    st.caption(plain(result.source))


def _offer_form() -> tuple[Corpus, str, str] | None:
    if not (picked := pick_clips()):
        return None
    _, corpus, split = picked
    name = st.selectbox(
        "Model",
        [*model_folders(TEXT), *model_folders(CLASSES), _EXAMPLE],
        key="recognition_model",
        accept_new_options=True,
        persist_state="session",
        help="One that you trained. Or type a folder, or the Hugging Face name of a Whisper or "
        "CTC recogniser, which is then downloaded.",
    )
    is_asked = st.button(
        "Run audit", type="primary", width="stretch", icon=":material/play_arrow:"
    )
    return (corpus, split, name.strip()) if is_asked else None


def _run(corpus: Corpus, split: str, name: str) -> None:
    model = recognition_model(name, corpus)
    if model is None and "text" not in corpus.rows and "label" not in corpus.rows:
        raise InputError(
            f"This corpus has no 'text' or 'label' column to score {name} against. "
            "Choose another, or add yours on the Corpora page."
        )
    if model is None:
        raise InputError(
            f"'{name}' is no recogniser or classifier for this corpus. Choose one that you "
            f"trained, or type a folder or a name such as {_EXAMPLE}."
        )
    with st.spinner(f"Running {plain(model.name)}…"):
        audit = run_recognition_audit(corpus, split, model, progress_bar("Scoring batch"))
    names = [name for name in corpus.groupings if name in audit.clips and name != "split"]
    bins = bin_choices(audit.clips[[name for name in names if name in corpus.attributes]])
    st.session_state.setdefault(_OWN, {})[audit.title] = _Result(audit, names + bins)
    st.session_state[_SHOWN] = audit.title


def _show_systems(shown: _Result, results: list[_Result], by: list[str]) -> None:
    audit = shown.audit
    rivals = [
        other.audit
        for other in results
        if shown.has_answers and other.has_answers and other is not shown
        if other.audit.model.task == audit.model.task
        and other.audit.clips["audio"].equals(audit.clips["audio"])
    ]
    if not rivals:
        st.info("To compare systems, audit two on the same clips.", icon=":material/info:")
        return
    with show_errors():
        audit_tabs.show_comparison(compare_audits([*rivals, audit], by))


def _report(result: _Result, gaps: Gaps) -> str:
    audit = result.audit
    return html_report(audit.title, [*audit.remarks, *report_blocks(gaps), result.source])


@st.cache_resource(show_spinner=False)
def _stored() -> dict[str, _Result]:
    results = {}
    for found in benchmarks():
        if not found.is_trained:
            model, clips = Model(found.systems[0], found.task), found.clips
            clips = clips.drop(columns=["System", "Seed"])
            audit = RecognitionAudit(model, found.title, clips, tuple(found.remarks))
            source = f"{found.source} Measured with: {'; '.join(found.commands)}"
            results[f"Stored: {found.title}"] = _Result(audit, found.groupings, source, False)
    return results
