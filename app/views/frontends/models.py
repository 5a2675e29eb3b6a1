"""The Front-ends page's tabs on transcribers that differ only in their front-end."""

import streamlit as st

from components.common import finding_above, inform, plain, say, show_figure, show_table, warn
from components.page_parts import show_parts
from components.recordings import Recording, cached, transcription_of
from fairtone.frontends import LABELS
from fairtone.io import Notes
from fairtone.models import DEFAULT_MODEL, load_transcriber, model_folders
from fairtone.report import NamedTable
from fairtone.report.frontends import SINGERS_KEY, singer_findings as findings, singers_figure
from fairtone.report.notes import (
    best_frontend_finding,
    offsets_warning,
    ranking_finding,
    score_table,
    stacked_rolls,
)
from fairtone.studies.frontends import STUDY, SingerStudy, read_singer_studies
from fairtone.studies.tradeoffs import study_runs
from views.frontends.voices import pick_window

_HOW = "One small transcriber was trained on each front-end, matched at 40 bands."


def show_verdict(names: list[str], recordings: list[Recording]) -> Recording:
    """Say which front-end serves a recording best, and return that recording."""
    verdict, choice = st.columns([3, 1], vertical_alignment="center")
    recording = recordings[0]
    if len(recordings) > 1:
        by_name = {recording.name: recording for recording in recordings}
        name = choice.selectbox(
            "Recording",
            by_name,
            label_visibility="collapsed",
            key="frontends_heard",
            bind="query-params",
        )
        recording = by_name[name]
    reference, basis = _reference(recording)
    estimates = _estimates(names, recording)
    with verdict:
        if len(reference) and estimates:
            finding = best_frontend_finding(recording.name, reference, estimates)
            st.markdown(f"**{plain(finding)}**", help=f"{_HOW} They are scored against {basis}.")
        elif estimates:
            say(f"No sung notes were found in {recording.name}, so no front-end can be ranked.")
    return recording


def show_transcriptions(names: list[str], recording: Recording) -> None:
    reference, basis = _reference(recording)
    estimates = _estimates(names, recording)
    if lacking := [LABELS[name] for name in names if LABELS[name] not in estimates]:
        inform(f"No small network has been trained on {', '.join(lacking)}.")
    if not len(reference):
        inform(f"No sung notes were found in {plain(recording.name)}.")
    if not (estimates and len(reference)):
        return
    table = score_table(reference, estimates)
    scores = table["COnP (%)"]
    say(ranking_finding(scores, basis))
    titled = {f"{label}: COnP {scores[label]:.0f}%": notes for label, notes in estimates.items()}
    rolls = stacked_rolls(titled, reference, pick_window(recording))
    show_figure(rolls, key="frontends_notes")
    st.caption(
        f"{_HOW} So the sidebar's options do not apply. Each gives whole semitones, which costs a "
        "voice that sings between them. For a ranking over many singers, see Gender gap."
    )
    warn([offsets_warning(reference)])
    table = table.round(1).reset_index(names="Front-end")
    show_parts([NamedTable(table, "notes", decimals=1)], "frontends")


def show_study() -> None:
    corpora, source = _study()
    corpus = st.segmented_control(
        "Test corpus",
        corpora,
        default=next(iter(corpora)),
        format_func=lambda name: f"{name} ({corpora[name].metric})",
        required=True,
        key="frontends_corpus",
        bind="query-params",
    )
    singers = corpora[corpus]
    st.subheader("The same singer, lower and higher", anchor=False)
    with finding_above(findings.pitch_finding(singers)):
        show_figure(singers_figure(singers.curves, singers.metric), key="frontends_singers")
    st.caption(SINGERS_KEY)
    show_table(findings.pitch_table(singers), f"frontend_transposition_{corpus}.csv")
    st.subheader("Men and women", anchor=False)
    with finding_above(findings.gap_finding(singers)):
        show_table(findings.gap_table(singers), f"frontend_gender_gap_{corpus}.csv")
    st.caption(plain(f"{findings.KEY} {source}"))


def _reference(recording: Recording) -> tuple[Notes, str]:
    """Return the notes to score against, and what to call them."""
    if (reference := recording.reference) is None:
        basis = f"the notes of {DEFAULT_MODEL}, which is also a model"
        return _notes(recording, DEFAULT_MODEL), basis
    if reference is recording.synthetic_notes:
        return reference, "the synthetic voice's own notes"
    return reference, "your reference notes"


def _estimates(names: list[str], recording: Recording) -> dict[str, Notes]:
    models = model_folders()
    trained = [name for name in names if f"compact-{name}" in models]
    return {LABELS[name]: _notes(recording, f"compact-{name}") for name in trained}


@cached()
def _notes(recording: Recording, model: str) -> Notes:
    """These models are bundled, so their files do not change while the app runs."""
    return transcription_of(recording, model).notes(load_transcriber(model).thresholds)


@st.cache_resource(max_entries=1, show_spinner="Reading the study…")
def _study() -> tuple[dict[str, SingerStudy], str]:
    runs = study_runs([STUDY])
    source = f"{runs[0].recipe['description']} {runs[0].record.get('source', '')}"
    return {singers.corpus: singers for singers in read_singer_studies(runs)}, source
