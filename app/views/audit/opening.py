"""How another page opens this one on the audit of a training run."""

from collections.abc import Sequence

import streamlit as st

from components.choices import choose_groups, metric_key
from fairtone.auditing import result_of_run
from fairtone.io import Run
from fairtone.models import model_folders

MODEL, NOTES, TABLE = "A model", "Another system's notes", "A table of results"
SUBJECT_KEY, SHOWN_KEY, METRIC_KEY = "audit_subject", "audit_shown", "audit_metric"
RUNS_KEY, TAB_KEY = "audit_of_runs", "audit_tab"
FINISHED_KEY = "audit_finished"
"""The job that last finished in this session, and the tab that has its result."""
WANTED_KEY = "audit_wanted"
"""The title to show at the start of the next run, since its box has been drawn in this one."""


def open_run_audit(
    runs: dict[str, Run], corpus: str, split: str, by: Sequence[str], metric: str
) -> None:
    """Go to the audit of the first of these named runs. The others are there to compare with."""
    results = [result_of_run(run, corpus, split, name) for name, run in runs.items()]
    audits = {f"Run: {result.title}": result for result in results}
    st.session_state.update({RUNS_KEY: audits, SHOWN_KEY: next(iter(audits)), SUBJECT_KEY: MODEL})
    st.session_state[metric_key(METRIC_KEY, results[0].scored_metrics)] = metric
    choose_groups(by)
    if (model := next(iter(runs.values())).id) in model_folders():
        st.session_state.model = model
    st.switch_page("views/audit/audit.py")
