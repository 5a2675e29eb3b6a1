"""The Front-ends page's tabs on transcribers that differ only in their front-end."""

import streamlit as st

from components.common import inform, plain, say, show_figure, show_table
from components.recordings import Recording, transcription_of
from fairtone.frontends import LABELS
from fairtone.io import Notes
from fairtone.models import DEFAULT_MODEL, load_transcriber, model_folders
from fairtone.report.frontends import SINGERS_KEY, singer_findings as findings, singers_figure
from fairtone.report.notes import ranking_finding, score_table, stacked_rolls
from fairtone.studies.frontends import STUDY, Bank, SingerStudy, read_singer_studies
from fairtone.studies.tradeoffs import study_runs
from views.frontends.controls import pick_window


def show_transcriptions(banks: list[Bank], recordings: list[Recording]) -> None:
    models = model_folders()
    if lacking := [bank for bank in banks if f"compact-{bank.name}" not in models]:
        inform(f"No small network has been trained on {', '.join(b.label for b in lacking)}.")
    if not (banks := [bank for bank in banks if bank not in lacking]):
        return
    recording = recordings[0]
    if len(recordings) > 1:
        by_name = {recording.name: recording for recording in recordings}
        recording = by_name[st.selectbox("Recording", by_name, key="frontends_heard", width=360)]
    reference, basis = recording.reference, "the synthetic voice's own notes"
    if reference is None:
        reference = _notes(recording, DEFAULT_MODEL)
        basis = f"the notes of {DEFAULT_MODEL}, which is also a model"
    if not len(reference):
        inform(f"No sung notes were found in {plain(recording.name)}.")
        return
    notes = {LABELS[bank.name]: _notes(recording, f"compact-{bank.name}") for bank in banks}
    table = score_table(reference, notes)
    scores = table["COnP (%)"]
    say(ranking_finding(scores, basis))
    st.caption(
        "One small network was trained on each front-end, matched at 40 bands, so the "
        "sidebar's options do not apply. Each gives whole semitones, which costs a voice that "
        "sings between them. One recording cannot rank front-ends: see Gender gap."
    )
    titled = {f"{label}: COnP {scores[label]:.0f}%": own for label, own in notes.items()}
    rolls = stacked_rolls(titled, reference, pick_window(recording))
    show_figure(rolls, key="frontends_notes")
    formats = dict.fromkeys(table.columns[1:], st.column_config.NumberColumn(format="%.1f"))
    table = table.reset_index(names="Front-end")
    show_table(table, "frontend_notes.csv", column_config=formats)


def show_study() -> None:
    corpora, source = _study()
    corpus = st.segmented_control(
        "Test corpus",
        corpora,
        default=next(iter(corpora)),
        format_func=lambda name: f"{name} ({corpora[name].metric})",
        required=True,
        key="frontends_corpus",
        persist_state="session",
    )
    singers = corpora[corpus]
    st.subheader("The same singer, lower and higher", anchor=False)
    say(findings.pitch_finding(singers))
    show_figure(singers_figure(singers.curves, singers.metric), key="frontends_singers")
    st.caption(SINGERS_KEY)
    show_table(findings.pitch_table(singers), f"frontend_transposition_{corpus}.csv")
    st.subheader("Men and women", anchor=False)
    say(findings.gap_finding(singers))
    show_table(findings.gap_table(singers), f"frontend_gender_gap_{corpus}.csv")
    st.caption(plain(f"{findings.KEY} {source}"))


def _notes(recording: Recording, model: str) -> Notes:
    return transcription_of(recording, model).notes(load_transcriber(model).thresholds)


@st.cache_resource(max_entries=1, show_spinner="Reading the study…")
def _study() -> tuple[dict[str, SingerStudy], str]:
    runs = study_runs([STUDY])
    source = f"{runs[0].recipe['description']} {runs[0].record.get('source', '')}"
    return {singers.corpus: singers for singers in read_singer_studies(runs)}, source
