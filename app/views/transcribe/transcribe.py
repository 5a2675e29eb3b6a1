from dataclasses import replace
from pathlib import PurePath

import streamlit as st

from components.choices import pick_model
from components.common import offer_download, plain, say, show_errors, show_table, warn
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
from fairtone.report.notes import (
    content_warning,
    errors_finding,
    note_table,
    notes_finding,
    offsets_warning,
)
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
    key = f"{label.split()[0].lower()}_{model}"
    return controls.slider(
        label, 0.05, 0.95, default, 0.05, key=key, help=advice, width=220, bind="query-params"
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
    st.markdown(f"**{plain(recording.name)}**: {notes_finding(notes, recording.audio.duration_s)}")
    doubt = content_warning(transcription.content, len(notes))
    warn([range_warning_of(recording, model), doubt])
if reference is not None:
    with controls.container(horizontal=True, gap="medium", width="content"):
        for metric, score in reversed(note_scores(reference, notes).items()):
            if score is not None:
                st.metric(metric, f"{score:.1%}", help=METRIC_MEANINGS[metric], width="content")
    warn([offsets_warning(reference)])

show_notes(
    recording.audio,
    notes,
    key="transcribe",
    track=track,
    reference=reference,
    height_px=420,
    identity=recording.digest,
)
if reference is not None:
    say(errors_finding(reference, notes))
if recording.synthetic_notes is not None:
    st.caption("A synthetic voice is easier than a real one. Upload or record your own.")

stem = PurePath(recording.name).stem
with st.container(horizontal=True, vertical_alignment="center"):
    buttons = st.container(horizontal=True, width="content")
    pitch_bend = st.toggle(
        "Pitch bend in MIDI",
        key="transcribe_bend",
        bind="query-params",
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
