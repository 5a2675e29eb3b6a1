"""Starting an explanation or a repair as a job, and following it."""

import streamlit as st

from components.common import inform, plain, show_error, show_errors
from components.privacy import owner
from fairtone.auditing import Result
from fairtone.io import EXPLAIN, REPAIR
from fairtone.jobs import Job, control, create_experiment, job_status, newest_experiment
from fairtone.report.training import activity
from views.audit.opening import FINISHED_KEY, WANTED_KEY

_ACTIONS = {EXPLAIN: ("Explaining", "Why"), REPAIR: ("Repairing", "Fix")}
_REFRESH_S = 1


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
    job = newest_experiment(kind, result.title, owner())
    status = job and job_status(job)
    is_busy = bool(status and status.is_active)
    if status and status.error:
        show_error(status.error)
    elif status and status.state == "interrupted":
        inform("The last try was interrupted. It goes on from the scores that it kept.")
    if st.button(label, type="primary", key=key, disabled=is_busy or not result.options.by):
        with show_errors():
            if not is_busy:
                control.detach(*create_experiment(kind, result, owner()))
            st.rerun()


def show_running(result: Result) -> None:
    for kind in _ACTIONS:
        job = newest_experiment(kind, result.title, owner())
        if job and job_status(job).is_active:
            _follow(job, kind)


@st.fragment(run_every=_REFRESH_S)
def _follow(job: Job, kind: str) -> None:
    status, (action, tab) = job_status(job), _ACTIONS[kind]
    record = job.runs[0].record
    if not status.is_active:
        if "result" in record:
            st.session_state.update({WANTED_KEY: record["result"], FINISHED_KEY: (job.id, tab)})
        st.rerun()
    with st.container(border=True):
        row = st.container(horizontal=True, vertical_alignment="center")
        row.progress(status.progress, plain(f"{action}: {activity(status)}"))
        if row.button("Cancel", icon=":material/stop:", key=f"cancel_{kind}"):
            control.cancel(job)
            st.rerun()
        st.caption(plain(f"{record.get('latest_message', '')} You can leave this page meanwhile."))
