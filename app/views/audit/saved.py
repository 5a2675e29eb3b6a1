"""The user's audits, which are kept on disk until they are removed."""

from pathlib import Path

import streamlit as st

from components.common import plain, show_errors, warn
from fairtone.auditing import (
    MOST_LISTED,
    Result,
    read_result,
    saved_folders,
    saved_results,
)
from fairtone.io import remove_folder


def audits() -> dict[str, Result]:
    """Return them by title, from the newest."""
    return {title: result for title, (_, result) in _read([]).items()}


def offer_removal(title: str) -> None:
    """Offer to remove the shown audit, if it is one of these, and say which are not on offer."""
    problems: list[str] = []
    saved = _read(problems)
    if title in saved:
        with st.container(horizontal=True, vertical_alignment="center"):
            folder = saved[title][0]
            with st.popover("Remove", icon=":material/delete:", key=f"remove_{folder}"):
                st.markdown(plain(f"This deletes the audit of {title}. The corpus stays."))
                if st.button("Remove this audit", type="primary"):
                    with show_errors():
                        remove_folder(folder)
                        st.rerun()
            st.caption("This audit is kept on this machine until you remove it.")
    if (older := len(saved_folders()) - MOST_LISTED) > 0:
        st.caption(f"{older:,} older audits are kept. They appear as newer ones are removed.")
    warn([f"A saved audit is left out. {problem}" for problem in problems])


def _read(problems: list[str]) -> dict[str, tuple[Path, Result]]:
    return saved_results(problems, _loaded)


@st.cache_resource(max_entries=2 * MOST_LISTED, show_spinner=False)
def _loaded(folder: Path) -> Result:
    return read_result(folder)
