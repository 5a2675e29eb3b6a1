"""Going to another page from a button."""

import streamlit as st

_WANTED = "wanted_page"


def go_to(page: str) -> None:
    """The switch waits for the next whole run, since a timed fragment can lose it halfway."""
    st.session_state[_WANTED] = page
    st.rerun(scope="app")


def follow_links() -> None:
    if page := st.session_state.pop(_WANTED, None):
        st.switch_page(f"views/{page}/{page}.py")
