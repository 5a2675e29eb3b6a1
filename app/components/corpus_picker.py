"""Choosing a corpus from the library. The choice carries from page to page."""

from pathlib import Path

import streamlit as st

from components.common import show_errors, warn
from fairtone.corpus import Corpus, Entry, files_stamp, list_corpora, read_manifest

_CHOSEN = "chosen_corpus"


def pick_corpus(key: str, *, is_shared: bool = True) -> tuple[str, Corpus] | None:
    """Return the chosen corpus and its name, or show why it cannot be opened and return None."""
    entry = pick_entry(key, is_shared=is_shared)
    corpus = open_entry(entry)
    return None if corpus is None else (entry.name, corpus)


def pick_entry(page_key: str, *, is_shared: bool = True) -> Entry:
    """A corpus that is picked for one side task is not ``is_shared`` with the other pages."""
    key = f"{page_key}_corpus"
    entries = {entry.name: entry for entry in list_corpora()}
    if not is_shared:
        return entries[st.selectbox("Corpus", list(entries), key=key, persist_state="session")]
    chosen = st.session_state.get(_CHOSEN, st.query_params.get(key))
    st.session_state[key] = chosen if chosen in entries else next(iter(entries))
    name = st.selectbox(
        "Corpus",
        list(entries),
        key=key,
        bind="query-params",
        on_change=lambda: choose_corpus(st.session_state[key]),
    )
    suggest_corpus(name)
    return entries[name]


def choose_corpus(name: str) -> None:
    st.session_state[_CHOSEN] = name


def suggest_corpus(name: str) -> None:
    """Choose a corpus, unless a page has shown one already."""
    st.session_state.setdefault(_CHOSEN, name)


def open_entry(entry: Entry) -> Corpus | None:
    with show_errors():
        entry.check()
        corpus = open_manifest(entry.manifest)
        warn(corpus.remarks)
        return corpus
    return None


def open_manifest(path: Path) -> Corpus:
    return _read(path, files_stamp([path]))


@st.cache_resource(max_entries=16, show_spinner="Reading the manifest…")
def _read(path: Path, stamp: int) -> Corpus:
    return read_manifest(path)
