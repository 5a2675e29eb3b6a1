"""The sidebar's form for a new audit."""

from pathlib import Path

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from components.choices import model_key, pick_model
from components.common import show_errors
from components.corpus_picker import pick_corpus, suggest_corpus
from components.progress import reporter
from fairtone.auditing import Options, default_split, run_audit
from fairtone.corpus import Corpus, library
from fairtone.models import ModelLike, model_folders, outputs_in_folder, uploaded_outputs
from fairtone.tasks import CLASSES, NOTES, PITCH, TEXT, labelled_tasks
from views.audit import saved
from views.audit.opening import SHOWN_KEY

_KINDS = {NOTES: "Singing", PITCH: "Singing", TEXT: "Speech", CLASSES: "Classes"}
_EXAMPLE = "openai/whisper-tiny"


def offer_new_audit(activity: DeltaGenerator, *, from_notes: bool) -> None:
    """Progress and errors go to ``activity``, where the person is looking."""
    # After a reload the page shows the newest audit, so the form offers the same corpus.
    if (newest := next(iter(saved.audits().values()), None)) and newest.origin:
        suggest_corpus(newest.origin.corpus_name)
    picked = pick_corpus("audit")
    st.page_link("views/corpora/corpora.py", label="Add your own corpus", icon=":material/add:")
    if not picked:
        return
    name, corpus = picked
    splits = [*corpus.splits, "all"]
    split = st.selectbox("Split", splits, splits.index(default_split(corpus)))
    if from_notes:
        uploads = st.file_uploader(
            "The system's notes",
            accept_multiple_files=True,
            help="A CSV or MIDI file for each clip, named as its recording is, or a zip of them. "
            "Where recordings share a name, zip the files in folders named as theirs are.",
        )
        folder = library.typed_path(st.text_input("Or their folder on this machine"))
        chosen = st.text_input("The system's name", "My system").strip() or "My system"
    else:
        chosen = _pick_model(corpus)
    skip_unreadable = st.checkbox("Skip clips that cannot be read")
    is_ready = bool(uploads or folder) if from_notes else bool(chosen)
    if st.button(
        "Run audit",
        type="primary",
        width="stretch",
        icon=":material/play_arrow:",
        disabled=not is_ready,
    ):
        with activity, show_errors(), st.spinner("Running the audit…"):
            model: ModelLike = chosen
            if from_notes and not uploads:
                model = outputs_in_folder(Path(folder).expanduser(), corpus.split(split), chosen)
            elif from_notes:
                files = [(upload.name, upload.getvalue()) for upload in uploads]
                model = uploaded_outputs(chosen, files, corpus.split(split))
            result = run_audit(
                [model],
                corpus,
                Options(),
                split,
                skip_unreadable=skip_unreadable,
                name=name,
                reporter=reporter(),
            )
            st.session_state[SHOWN_KEY] = saved.keep(result)


def _pick_model(corpus: Corpus) -> str:
    """Offer the models that the corpus has labels for."""
    kinds = {_KINDS[task.name]: task.name for task in labelled_tasks(corpus.rows)}
    kind = next(iter(kinds), _KINDS[NOTES])
    if len(kinds) > 1:
        kind = st.selectbox("Labels to score against", kinds)
    if kind == _KINDS[NOTES]:
        return pick_model()
    if kinds[kind] == TEXT:
        models = [*model_folders(TEXT), _EXAMPLE]
        others = "Or type a folder, or the Hugging Face name of Whisper or a CTC recogniser."
    else:
        models = list(model_folders(CLASSES))
        others = "Or type its folder. A function of your own is audited from Python or the shell."
    chosen = st.selectbox(
        "Model",
        models,
        key=model_key(kinds[kind]),
        accept_new_options=True,
        persist_state="session",
        placeholder="Train one, or type its folder",
        help=f"One that you trained. {others}",
    )
    return (chosen or "").strip()
