"""Choosing a corpus from the library. The choice carries from page to page."""

import streamlit as st

from components.common import plain, show_errors
from fairtone.corpus.library import Entry, list_corpora
from fairtone.corpus.manifest import Corpus, files_stamp

_CHOSEN = "chosen_corpus"


def pick_corpus(key: str) -> tuple[str, Corpus] | None:
    """Return the chosen corpus and its name, or show why it cannot be opened and return None."""
    entry = pick_entry(key)
    corpus = open_entry(entry)
    return None if corpus is None else (entry.name, corpus)


def pick_entry(page_key: str) -> Entry:
    key = f"{page_key}_corpus"
    entries = {entry.name: entry for entry in list_corpora()}
    chosen = st.session_state.get(_CHOSEN)
    st.session_state[key] = chosen if chosen in entries else next(iter(entries))
    name = st.selectbox(
        "Corpus", list(entries), key=key, on_change=lambda: choose_corpus(st.session_state[key])
    )
    return entries[name]


def choose_corpus(name: str) -> None:
    st.session_state[_CHOSEN] = name


def open_entry(entry: Entry) -> Corpus | None:
    with show_errors():
        corpus = _open(entry, files_stamp([entry.manifest]))
        if corpus.remarks:
            st.warning("\n\n".join(map(plain, corpus.remarks[:5])), icon=":material/warning:")
        return corpus
    return None


@st.cache_resource(max_entries=16, show_spinner="Reading the manifest…")
def _open(entry: Entry, stamp: int) -> Corpus:
    return entry.open()
