"""Keeping the Train page's form on disk. A sweep has too many settings for an address."""

import json

import streamlit as st

from components.corpus_picker import suggest_corpus
from fairtone.io import KeptFiles

_NAME, _RESTORED, _CORPUS = "train", "train_restored", "train_corpus"


def restore_form() -> None:
    """Fill a new session's form as it was last left."""
    if st.session_state.get(_RESTORED):
        return
    st.session_state[_RESTORED] = True
    if kept := KeptFiles("forms").by_name().get(_NAME):
        values = json.loads(kept.read())
        suggest_corpus(st.query_params.get(_CORPUS, values.pop(_CORPUS)))
        for key, value in values.items():
            st.session_state.setdefault(key, value)


def keep_form(*keys: str, prefix: str) -> None:
    state = st.session_state
    kept = [
        key for key in map(str, state) if key in (*keys, _CORPUS) or key.startswith(f"{prefix}_")
    ]
    KeptFiles("forms").keep(_NAME, json.dumps({key: state[key] for key in sorted(kept)}).encode())
