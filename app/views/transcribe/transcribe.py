from dataclasses import replace
from pathlib import PurePath

import streamlit as st

from components.choices import pick_model
from components.common import offer_download, plain, show_errors, show_table, warn
from components.note_view import show_notes
from components.recordings import (
    pick_recording,
    pick_reference,
    range_warning_of,
    transcription_of,
)
from fairtone.io import notes_csv, notes_midi, pitch_track_csv
from fairtone.models import load_transcriber
from fairtone.report.audit import METRIC_MEANINGS
from fairtone.report.notes import errors_finding, note_table, notes_finding
from fairtone.tasks import note_scores
from views.transcribe.transposition_test import offer_transposition_test

with st.sidebar:
    recording = pick_recording()
    reference = recording.reference
    with show_errors():
        reference = pick_reference(recording)
    model = pick_model()

st.title("Transcribe", anchor=False)
finding = st.container()
controls = st.container(horizontal=True, gap="medium")
defaults = load_transcriber(model).thresholds


def pick_threshold(label: str, default: float, advice: str) -> float:
    key = f"transcribe_{label}_{model}"
    return controls.slider(
        label, 0.05, 0.95, default, 0.05, key=key, help=advice, width=220, persist_state="session"
    )


thresholds = replace(
    defaults,
    onset=pick_threshold(
        "Onset threshold",
        defaults.onset,
        "Lower it if notes are run together. Raise it if notes are split.",
    ),
    active=pick_threshold(
        "Sustain threshold",
        defaults.active,
        "Lower it if notes end early or quiet ones are lost. Raise it if they run on.",
    ),
)
transcription = transcription_of(recording, model)
notes, track = transcription.notes(thresholds), transcription.pitch_track

with finding:
    sentences = [notes_finding(notes, recording.audio.duration_s)]
    if reference is not None:
        sentences.append(errors_finding(reference, notes))
    st.markdown(f"**{plain(recording.name)}**: {' '.join(sentences)}")
    warn([range_warning_of(recording, model)])
    if recording.reference is not None:
        st.caption("A synthetic voice is easier than a real one. Upload or record your own.")
if reference is not None:
    with controls.container(horizontal=True, gap="medium", width="content"):
        for metric, score in reversed(note_scores(reference, notes).items()):
            shown = "n/a" if score is None else f"{score:.1%}"
            st.metric(metric, shown, help=METRIC_MEANINGS[metric], width="content")

show_notes(
    recording.audio,
    notes,
    key="transcribe",
    track=track,
    reference=reference,
    height_px=420,
)

stem = PurePath(recording.name).stem
with st.container(horizontal=True, vertical_alignment="center"):
    buttons = st.container(horizontal=True, width="content")
    pitch_bend = st.toggle(
        "Pitch bend in MIDI",
        key="transcribe_bend",
        persist_state="session",
        help="Keep each note's cents (hundredths of a semitone), for microtonal singing.",
    )
with buttons:
    offer_download(
        "Download MIDI", f"{stem}.mid", lambda: notes_midi(notes, pitch_bend=pitch_bend)
    )
    offer_download("Download CSV", f"{stem}.csv", lambda: notes_csv(notes))
    offer_download("Download pitch track", f"{stem}.f0.csv", lambda: pitch_track_csv(track))

if len(notes):
    with st.expander("Notes as a table"):
        show_table(note_table(notes), f"{stem}-notes.csv")
    with st.expander("Transposition test"):
        offer_transposition_test(recording, model, reference)
