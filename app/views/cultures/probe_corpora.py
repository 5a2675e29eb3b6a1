"""The stored probes, and those of the user's own corpora."""

from functools import partial
from pathlib import Path

import streamlit as st

from components.common import plain
from components.corpus_picker import pick_corpus
from components.studies import stored_probes
from components.work import is_going, start_work, take_finished
from fairtone.io import remove_folder
from fairtone.studies.probes import (
    ABX,
    PITCH_SURVEY,
    StoredCorpus,
    create_probe,
    own_probes,
    read_own_probe,
)

_YOURS = "Yours: "


def probed_corpora() -> dict[str, StoredCorpus]:
    stored = {f"Stored: {name}": corpus for name, corpus in stored_probes().corpora.items()}
    return stored | {_YOURS + name: _read(folder) for name, folder in own_probes().items()}


def offer_abx(matched: bool) -> None:
    """Let people run every ABX task that a corpus of theirs allows, in the chosen setting."""
    st.caption(
        "ABX needs one syllable a clip, and the columns initial, final and tone: m, a and 3 for "
        "ma3. Add a corpus on the Corpora page. A thousand clips take under a minute."
    )
    _offer(ABX, "Run ABX", matched)


def offer_pitch() -> None:
    st.caption("Clips without notes or a pitch track get the bundled model's pitch.")
    _offer(PITCH_SURVEY, "Measure its pitch", False)


def pick_probed(titles: list[str], kind: str) -> str:
    key = f"cultures_{kind}_result"
    if (finished := take_finished(kind)) and _YOURS + finished.title in titles:
        st.session_state[key] = _YOURS + finished.title
    return st.selectbox("Measured on", titles, key=key, bind="query-params")


def _offer(kind: str, label: str, matched: bool) -> None:
    if not (chosen := pick_corpus(f"cultures_own_{kind}", is_shared=False)):
        return
    name, corpus = chosen
    if st.button(label, type="primary", disabled=is_going(kind, name)):
        create = partial(create_probe, kind, name, corpus.manifest, matched=matched)
        start_work((kind, name, matched), create)
    for probed, folder in own_probes().items():
        st.button(
            f"Remove the results of {plain(probed)}",
            key=f"cultures_remove_{folder.name}",
            on_click=remove_folder,
            args=(folder,),
            type="tertiary",
            icon=":material/delete:",
        )


@st.cache_resource(max_entries=64, show_spinner=False)
def _read(folder: Path) -> StoredCorpus:
    return read_own_probe(folder)
