"""The audit of a speech recogniser or a classifier."""

from dataclasses import dataclass, replace

import streamlit as st

from components.choices import pick_groupings, pick_metric
from components.common import inform, plain, say, show_errors, show_table, warn
from components.page_parts import choice_columns, offer_downloads, show_scores, show_tabs
from components.progress import progress_bar
from fairtone.auditing import saved
from fairtone.auditing.recognition import (
    Model,
    RecognitionAudit,
    compare_audits,
    recognition_model,
    run_recognition_audit,
)
from fairtone.auditing.saved import OwnRecognition
from fairtone.corpus.bins import bin_choices
from fairtone.corpus.manifest import Corpus
from fairtone.errors import InputError
from fairtone.models.folders import model_folders
from fairtone.models.recognition.config import CLASSES, TEXT
from fairtone.models.recognition.scores import ANSWER_COLUMN
from fairtone.report.audit.gap_figures import report_blocks
from fairtone.report.audit.gaps import finding
from fairtone.report.document import html_report
from fairtone.stats import Gaps
from fairtone.studies.cultures.cautions import chance_warning
from fairtone.studies.recognition.benchmarks import benchmarks
from views.audit import tabs as audit_tabs
from views.audit.form import pick_clips
from views.audit.saved import Shelf

_SHELF = Shelf(saved.RECOGNITION, saved.load_recognition, saved.save_recognition)
_SHOWN = "recognition_shown"
_EXAMPLE = "openai/whisper-tiny"


@dataclass(frozen=True, eq=False)
class _Stored(OwnRecognition):
    """A result that ships with Fairtone. It has error counts, and no transcripts."""

    source: str


def show_recognition_audit() -> None:
    activity = st.container()
    with st.sidebar:
        asked = _offer_form()
    if asked:
        with activity, show_errors():
            _run(*asked)
    results = _SHELF.audits() | _stored()
    columns = choice_columns()
    title = columns[0].selectbox("Result", results, key=_SHOWN, persist_state="session")
    result = results[title]
    source = result.source if isinstance(result, _Stored) else ""
    with columns[1]:
        by = pick_groupings(result.groupings, "recognition_by")
    gaps = result.audit.gaps(by)
    scored = [name for name, found in gaps.metrics.items() if found.overall is not None]
    with columns[2]:
        metric = pick_metric(scored or list(gaps.metrics), "recognition_metric")
    warn(result.audit.remarks)
    if result.audit.model.task == CLASSES:
        warn([chance_warning({result.audit.model.name: result.audit.clips})])
    say(finding(gaps, metric))
    show_tabs(
        {
            "Scores": lambda: show_scores(gaps, metric, "audit", only_that=True),
            "Systems": lambda: _show_systems(result.audit, by),
            "Clips": lambda: show_table(result.audit.clips, "audit-clips.csv"),
        },
        key="recognition_tab",
    )
    offer_downloads("audit", lambda: _report(result.audit, gaps, source), gaps.to_dict)
    if source:
        st.caption(plain(source))
    _SHELF.offer_removal(title)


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
        help="One that you trained. Or type a folder, or the Hugging Face name of a recogniser "
        "such as Whisper or wav2vec 2.0, which is then downloaded.",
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
        audit = run_recognition_audit(
            corpus, split, model, progress_bar("Scoring batch"), progress_bar("Checking clip")
        )
    names = [name for name in corpus.groupings if name in audit.clips and name != "split"]
    bins = bin_choices(audit.clips[[name for name in names if name in corpus.attributes]])
    own = OwnRecognition(audit, names + bins)
    st.session_state[_SHOWN] = _SHELF.add(
        own, lambda number: replace(own, audit=replace(audit, title=f"{audit.title} ({number})"))
    )


def _show_systems(audit: RecognitionAudit, by: list[str]) -> None:
    rivals = {
        other.model.name: other
        for other in reversed([own.audit for own in _SHELF.audits().values()])
        if other.model.name != audit.model.name
        and other.model.task == audit.model.task
        and ANSWER_COLUMN[audit.model.task] in audit.clips
        and other.clips["audio"].equals(audit.clips["audio"])
    }
    if rivals:
        audit_tabs.show_comparison(compare_audits([*rivals.values(), audit], by))
    else:
        inform("To compare systems, audit two on the same clips in the sidebar.")


def _report(audit: RecognitionAudit, gaps: Gaps, source: str) -> str:
    return html_report(audit.title, [*audit.remarks, *report_blocks(gaps), source])


@st.cache_resource(max_entries=1, show_spinner=False)
def _stored() -> dict[str, _Stored]:
    results = {}
    for found in benchmarks():
        if not found.is_trained:
            model, clips = Model(found.systems[0], found.task), found.clips
            clips = clips.drop(columns=["System", "Seed"])
            audit = RecognitionAudit(model, found.title, clips, tuple(found.remarks))
            source = f"{found.source} Measured with: {'; '.join(found.commands)}"
            results[f"Stored: {found.title}"] = _Stored(audit, found.groupings, source)
    return results
