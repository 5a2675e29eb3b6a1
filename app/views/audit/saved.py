"""This browser's audits, which are kept on disk until they are removed."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any, Generic, TypeVar

import streamlit as st

from components.common import plain, show_errors, warn
from components.privacy import owner, viewer
from fairtone.auditing.saved import OwnAudit, OwnRecognition, has_same_scores, saved_folders
from fairtone.errors import noting
from fairtone.io.files import remove_folder

_MAX_LISTED = 40

Own = TypeVar("Own", OwnAudit, OwnRecognition)


@dataclass(frozen=True)
class Shelf(Generic[Own]):
    """The audits of one kind, by title."""

    kind: str
    load: Callable[[Path], Own]
    save: Callable[[Own, str], None]

    def audits(self) -> dict[str, Own]:
        """Return them from the newest."""
        return {title: own for title, (_, own) in self._read([]).items()}

    def add(self, own: Own, numbered: Callable[[int], Own]) -> str:
        """Save an audit and return its title. Other scores under one title are both kept."""
        saved = self._read([])
        for number in count(2):
            folder, earlier = saved.get(own.audit.title, (None, own))
            if has_same_scores(earlier.audit, own.audit):
                break
            own = numbered(number)
        self.save(own, owner())
        if folder:
            remove_folder(folder)
        return own.audit.title

    def offer_removal(self, title: str) -> None:
        """Say who sees the shown audit, if it is one of these, and which are not on offer."""
        problems: list[str] = []
        saved = self._read(problems)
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
        if (older := len(saved_folders(self.kind, viewer())) - _MAX_LISTED) > 0:
            st.caption(f"{older:,} older audits are kept. They appear as newer ones are removed.")
        warn([f"A saved audit is left out. {problem}" for problem in problems])

    def _read(self, problems: list[str]) -> dict[str, tuple[Path, Own]]:
        found: dict[str, tuple[Path, Own]] = {}
        for folder in saved_folders(self.kind, viewer())[:_MAX_LISTED]:
            with noting(problems):
                own = _loaded(folder, self.load)
                found.setdefault(own.audit.title, (folder, own))
        return found


@st.cache_resource(max_entries=3 * _MAX_LISTED, show_spinner=False)
def _loaded(folder: Path, _load: Callable[[Path], Any]) -> Any:
    return _load(folder)
