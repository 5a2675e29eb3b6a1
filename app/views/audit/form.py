"""The sidebar's form for a new audit."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from components.choices import pick_model
from components.common import show_errors
from components.corpus_picker import pick_corpus, suggest_corpus
from fairtone.auditing.run import default_split
from fairtone.auditing.systems import model_system, uploaded_system
from fairtone.corpus.manifest import Corpus
from views.audit.runs import SHELF, start_audit


def pick_clips() -> tuple[str, Corpus, str] | None:
    """Return the corpus's name, the corpus and its split, or None if it cannot be opened."""
    picked = pick_corpus("audit")
    st.page_link("views/corpora/corpora.py", label="Add your own corpus", icon=":material/add:")
    if not picked:
        return None
    name, corpus = picked
    splits = [*corpus.splits, "all"]
    return name, corpus, st.selectbox("Split", splits, splits.index(default_split(corpus)))


def offer_new_audit(activity: DeltaGenerator, *, from_notes: bool) -> None:
    """Progress and errors go to ``activity``, where the person is looking."""
    # After a reload the page shows the newest audit, so the form offers the same corpus.
    if newest := next(iter(SHELF.audits().values()), None):
        suggest_corpus(newest.audit.corpus_name)
    if not (picked := pick_clips()):
        return
    name, corpus, split = picked
    if from_notes:
        uploads = st.file_uploader(
            "The system's notes",
            accept_multiple_files=True,
            help="A CSV or MIDI file for each clip, named as its recording is.",
        )
        system_name = st.text_input("The system's name", "My system").strip() or "My system"
    else:
        model = pick_model()
    if st.button(
        "Run audit",
        type="primary",
        width="stretch",
        icon=":material/play_arrow:",
        disabled=from_notes and not uploads,
    ):
        with activity, show_errors(), st.spinner("Running the audit…"):
            if from_notes:
                files = [(upload.name, upload.getvalue()) for upload in uploads]
                system = uploaded_system(system_name, files, corpus.split(split))
            else:
                system = model_system(model, corpus)
            start_audit(name, corpus, split, system, None if from_notes else model)
