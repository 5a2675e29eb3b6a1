"""The model that the rule picks, and the way to use it."""

import streamlit as st

from components.choices import choose_model, go_to
from components.common import plain
from fairtone.models import model_folders
from fairtone.report.tradeoffs import findings
from fairtone.studies.tradeoffs import Analysis, Selection
from fairtone.tasks import NOTES


def show_model_to_keep(analysis: Analysis, selection: Selection | None) -> None:
    st.markdown("**Which model to keep**")
    st.markdown(plain(findings.selection_finding(selection)))
    if selection is None:
        return
    run = selection.point.runs[0]
    task = analysis.sweep.records[run]["task"]
    if run.id not in model_folders(task):
        st.caption("A stored study keeps no weights. **How it was made** has its command.")
        return
    st.code(run.id, None, wrap_lines=True)
    pages = {"Try it on Transcribe": "transcribe"} if task == NOTES else {}
    for label, page in (pages | {"Audit it": "audit"}).items():
        if st.button(label, width="stretch"):
            choose_model(run.id, task)
            go_to(page)
