"""Telling browsers apart, so that each sees its own uploads and audits, also after a reload."""

import hashlib
import os
import re
import secrets

import streamlit as st

from fairtone.corpus import SHOW_PRIVATE_VARIABLE, Entry, library

_COOKIE = "fairtone_browser"
# The longest that browsers allow. Each visit starts it anew.
_COOKIE_LIFE_S = 400 * 24 * 3600


def remember_browser() -> None:
    cookie = f"{_COOKIE}={_secret()}; max-age={_COOKIE_LIFE_S}; path=/; samesite=strict"
    with st.container(key="unseen"):
        st.html(f"<script>document.cookie = '{cookie}'</script>", unsafe_allow_javascript=True)


def owner() -> str:
    """Return this browser's name on disk. Its cookie cannot be worked out from it."""
    return hashlib.sha256(_secret().encode()).hexdigest()[:24]


def viewer() -> str | None:
    """Return whose private things are shown, or None for everyone's."""
    return None if os.environ.get(SHOW_PRIVATE_VARIABLE) else owner()


def visible_corpora() -> list[Entry]:
    return [entry for entry in library.list_corpora() if entry.is_visible_to(viewer())]


def _secret() -> str:
    if _COOKIE not in st.session_state:
        sent = str(st.context.cookies.get(_COOKIE, ""))
        is_ours = re.fullmatch("[0-9a-f]{32}", sent)
        st.session_state[_COOKIE] = sent if is_ours else secrets.token_hex(16)
    return st.session_state[_COOKIE]
