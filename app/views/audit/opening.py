"""How another page opens this one on the audit of a training run."""

from collections.abc import Sequence

import streamlit as st

from components.choices import choose_groups, go_to, metric_key
from fairtone.auditing import result_of_run
from fairtone.io import Run
from fairtone.models import model_folders

SHOWN_KEY, METRIC_KEY = "audit_shown", "audit_metric"
RUNS_KEY, TAB_KEY = "audit_of_runs", "audit_tab"


def open_run_audit(
    runs: dict[str, Run], corpus: str, split: str, by: Sequence[str], metric: str
) -> None:
    """Go to the audit of the first of these named runs. The others are there to compare with."""
    results = [result_of_run(run, corpus, split, name) for name, run in runs.items()]
    audits = {f"Run: {result.title}": result for result in results}
    st.session_state.update({RUNS_KEY: audits, SHOWN_KEY: next(iter(audits))})
    st.session_state[metric_key(METRIC_KEY, results[0].scored_metrics)] = metric
    choose_groups(by)
    if (model := next(iter(runs.values())).id) in model_folders():
        st.session_state.model = model
    go_to("audit")
