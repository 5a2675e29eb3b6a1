"""All jobs in a table, and one of them in full. It refreshes while any is going."""

from datetime import datetime

import pandas as pd
import streamlit as st

from components.common import show_errors, show_table
from fairtone.jobs import Status, all_statuses, find_job
from fairtone.report.training import activity
from views.train.job_card import show_example, show_job

_CHOSEN, _WANTED = "train_job", "train_job_wanted"
_REFRESH_S = 2
_MAX_ROWS_SHOWN = 6


def choose_job(job_id: str) -> None:
    st.session_state[_WANTED] = job_id


def show_jobs() -> None:
    st.subheader("Jobs", anchor=False)
    statuses = _training_jobs()
    if not statuses:
        show_example()
        return
    going = _going(statuses)
    st.fragment(_show_board, run_every=_REFRESH_S if going else None)(going)


def _training_jobs() -> list[Status]:
    """Audits and probes are followed above every page instead."""
    return [status for status in all_statuses() if status.makes_models]


def _going(statuses: list[Status]) -> set[str]:
    return {status.id for status in statuses if status.is_active}


def _show_board(going: set[str]) -> None:
    statuses = _training_jobs()[::-1]
    if not statuses or _going(statuses) != going:
        # The form must offer a new model, and the refreshing must start or stop.
        st.rerun()
    by_id = {status.id: status for status in statuses}
    chosen = st.session_state.pop(_WANTED, None) or st.session_state.get(_CHOSEN)
    if chosen not in by_id:
        chosen = next((s.id for s in statuses if s.state == "running"), statuses[0].id)
    if st.session_state.get(_CHOSEN) != chosen:
        st.session_state[_CHOSEN] = chosen
    if len(statuses) > 1:
        _show_queue(statuses)
    with st.container(border=True), show_errors():
        row = st.container(horizontal=True, vertical_alignment="center")
        job_id = row.selectbox(
            "Job",
            by_id,
            key=_CHOSEN,
            label_visibility="collapsed",
            width=280,
            bind="query-params",
        )
        show_job(find_job(job_id), by_id[job_id], row)


def _show_queue(statuses: list[Status]) -> None:
    table = pd.DataFrame(
        {
            "Job": status.id,
            "State": status.state,
            "Progress (%)": round(100 * status.progress),
            "Detail": (status.state == "failed" and status.error) or activity(status),
            "Created": status.created_at and _local_time(status.created_at),
        }
        for status in statuses
    )
    bar = st.column_config.ProgressColumn("Progress", format="%d%%", min_value=0, max_value=100)
    height = "content" if len(table) <= _MAX_ROWS_SHOWN else 35 * (_MAX_ROWS_SHOWN + 1)
    show_table(table, "jobs.csv", column_config={"Progress (%)": bar}, height=height)


def _local_time(moment: str) -> str:
    return f"{datetime.fromisoformat(moment).astimezone():%Y-%m-%d %H:%M}"
