"""Going to another page from a button."""

from collections.abc import Callable

import streamlit as st

_WANTED = "wanted_page"


def go_to(page: str) -> None:
    """The switch waits for the next whole run, since a timed fragment can lose it halfway."""
    st.session_state[_WANTED] = page
    st.rerun(scope="app")


def offer_page(label: str, page: str, icon: str, prepare: Callable[[], object]) -> None:
    """Show a button for a timed fragment, which may rerun before it gets to read the click."""

    def remember() -> None:
        prepare()
        st.session_state[_WANTED] = page

    if st.button(label, icon=icon, on_click=remember):
        st.rerun(scope="app")


def follow_links() -> None:
    if page := st.session_state.pop(_WANTED, None):
        st.switch_page(f"views/{page}/{page}.py")
