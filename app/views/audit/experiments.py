"""The buttons that start an experiment on a saved audit."""

from functools import partial
from pathlib import Path

import streamlit as st

from components.common import inform
from components.work import is_going, start_work
from fairtone.auditing import CORPUS_GONE, Result
from fairtone.io import TRANSPOSE
from fairtone.jobs import create_experiment


def offer_experiment(kind: str, result: Result, label: str, key: str) -> None:
    """Show the button that starts it, or say why this audit cannot go further."""
    assert result.origin
    if not result.origin.manifest:
        inform(
            "This result holds scores and no recordings. To experiment, choose a corpus and a "
            "model in the sidebar and press **Run audit**."
        )
        return
    if not result.origin.model:
        inform(
            "These outputs come from another system, which cannot be run here. Wrap it in a "
            f"function for `fairtone {kind}`, or write changed copies of the corpus for it with "
            "`fairtone corpus intervene`."
        )
        return
    if not Path(result.origin.manifest).is_file():
        inform(CORPUS_GONE)
        return
    if kind != TRANSPOSE and not result.grouping.can_be_tested:
        inform(
            "This corpus names no speakers, so a cause or a repair cannot be tested. Add a "
            "`speaker` column, or audit it again with **Every clip is another person's**."
        )
        return
    lacks_groups = kind != TRANSPOSE and not result.options.by
    if st.button(
        label, type="primary", key=key, disabled=is_going(kind, result.title) or lacks_groups
    ):
        start_work((kind, result.title), partial(create_experiment, kind, result))
