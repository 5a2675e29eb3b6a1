"""Tabs and download buttons, as the pages of results have them."""

from collections.abc import Callable, Mapping

import streamlit as st

from components.common import show_errors


def show_tabs(contents: Mapping[str, Callable[[], object]], key: str) -> None:
    """Draw the open tab alone, since Streamlit would compute the hidden ones too."""
    tabs = st.tabs(list(contents), key=key, on_change="rerun")
    for tab, show in zip(tabs, contents.values(), strict=True):
        if tab.open:
            with tab, show_errors():
                show()


def offer_downloads(stem: str, report: Callable[[], str], json_text: Callable[[], str]) -> None:
    with st.container(horizontal=True):
        for label, suffix, content in ("report", "html", report), ("JSON", "json", json_text):
            st.download_button(
                f"Download {label}",
                content,
                f"{stem}.{suffix}",
                on_click="ignore",
                icon=":material/download:",
            )
