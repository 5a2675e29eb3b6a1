"""This browser's audits, which are kept on disk until they are removed."""

from dataclasses import replace
from itertools import count
from pathlib import Path

import streamlit as st

from components.common import plain, show_errors, warn
from components.privacy import owner, viewer
from fairtone.auditing.result import Result
from fairtone.auditing.store import has_same_scores, read_result, save_result, saved_folders
from fairtone.errors import noting
from fairtone.io.files import remove_folder

_MAX_LISTED = 80


def audits() -> dict[str, Result]:
    """Return them by title, from the newest."""
    return {title: result for title, (_, result) in _read([]).items()}


def keep(result: Result) -> str:
    """Save an audit and return its title. Other scores under one title are both kept."""
    first = result.origin
    assert first
    saved = _read([])
    for number in count(2):
        folder, earlier = saved.get(result.title, (None, result))
        if has_same_scores(earlier, result):
            break
        origin = replace(first, system_name=f"{first.system_name} ({number})")
        result = replace(result, origin=origin, title=origin.title)
    # A transposition test is slow, so the same audit keeps the one that it had.
    save_result(replace(result, details={**earlier.details, **result.details}), owner())
    if folder:
        remove_folder(folder)
    return result.title


def offer_removal(title: str) -> None:
    """Say who sees the shown audit, if it is one of these, and which are not on offer."""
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
            st.caption("This audit is kept on this machine, and only this browser sees it.")
    if (older := len(saved_folders(viewer())) - _MAX_LISTED) > 0:
        st.caption(f"{older:,} older audits are kept. They appear as newer ones are removed.")
    warn([f"A saved audit is left out. {problem}" for problem in problems])


def _read(problems: list[str]) -> dict[str, tuple[Path, Result]]:
    found: dict[str, tuple[Path, Result]] = {}
    for folder in saved_folders(viewer())[:_MAX_LISTED]:
        with noting(problems):
            result = _loaded(folder)
            found.setdefault(result.title, (folder, result))
    return found


@st.cache_resource(max_entries=2 * _MAX_LISTED, show_spinner=False)
def _loaded(folder: Path) -> Result:
    return read_result(folder)
