"""Starting long work as a job, and keeping its progress in sight on every page."""

import threading
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import BinaryIO, NamedTuple

import streamlit as st

from components.common import plain, show_error, show_errors
from fairtone.errors import InputError
from fairtone.io import AUDIT, EXPLAIN, REPAIR, TRANSPOSE
from fairtone.jobs import Job, Status, all_jobs, control, job_status
from fairtone.report.training import activity
from fairtone.studies.probes import ABX, PITCH_SURVEY

_ACTIONS = {
    AUDIT: "Auditing",
    EXPLAIN: "Explaining",
    REPAIR: "Repairing",
    TRANSPOSE: "Transposing",
    ABX: "Running ABX on",
    PITCH_SURVEY: "Measuring the pitch of",
}
_FINISHED, _WATCHED, _STARTED = "work_finished", "work_watched", "work_started"
_REFRESH_S = 1
_DOUBLE_CLICK = timedelta(seconds=5)
# A second click starts a second run of the script, which may overlap the first.
_STARTING = threading.Lock()


class Finished(NamedTuple):
    kind: str
    title: str


def start_job(request: object, create: Callable[[], tuple[Job, BinaryIO]]) -> Job:
    """Start a job, unless this session has just started one for the same ``request``."""
    started = st.session_state.setdefault(_STARTED, {})
    with _STARTING:
        if started.get("request") != request or datetime.now(UTC) > started["until"]:
            job, lock = create()
            control.detach(job, lock)
            started.update(request=request, job=job, until=datetime.now(UTC) + _DOUBLE_CLICK)
        return started["job"]


def start_work(request: object, create: Callable[[], tuple[Job, BinaryIO]]) -> None:
    with show_errors():
        st.session_state.setdefault(_WATCHED, set()).add(start_job(request, create).id)
        st.rerun(scope="app")


def is_going(kind: str, subject: str) -> bool:
    wanted = {"experiment": kind, "subject": subject}.items()
    return any(
        wanted <= job.record.items() and job_status(job).is_active for job in _followed_jobs()
    )


def take_finished(*kinds: str) -> Finished | None:
    """Return the newest of these kinds of work, if it has ended since the last call."""
    finished = st.session_state.get(_FINISHED, [])
    found = [one for one in finished if one.kind in kinds]
    st.session_state[_FINISHED] = [one for one in finished if one not in found]
    return found[-1] if found else None


def show_work() -> None:
    watched = st.session_state.setdefault(_WATCHED, set())
    # One container holds any number of jobs, so the page below keeps its place.
    with st.container(key="work"):
        for job in _followed_jobs():
            status = job_status(job)
            if status.is_active:
                watched.add(job.id)
                _follow(job)
            elif status.state in ("failed", "interrupted"):
                _offer_another_try(job, status)
            else:
                _collect(job, status, is_watched=job.id in watched)
                watched.discard(job.id)


def _followed_jobs() -> list[Job]:
    """Return the jobs that have a subject, from the oldest."""
    created_at = {}
    for job in all_jobs():
        with suppress(InputError):
            if (record := job.record).get("subject"):
                created_at[job] = record["created_at"]
    return sorted(created_at, key=created_at.__getitem__)


@st.fragment(run_every=_REFRESH_S)
def _follow(job: Job) -> None:
    if not (status := job_status(job)).is_active:
        st.rerun(scope="app")
    with st.container(border=True):
        row = st.container(horizontal=True, vertical_alignment="center")
        row.progress(status.progress, plain(f"{_title(job)}: {activity(status)}"))
        if row.button("Cancel", icon=":material/stop:", key=f"cancel_work_{job.id}"):
            with show_errors():
                control.cancel(job)
            st.session_state.pop(_STARTED, None)
            st.rerun(scope="app")
        message = job.runs[0].record.get("latest_message", "")
        st.caption(plain(f"{message} It goes on if you leave this page or close the app."))


def _offer_another_try(job: Job, status: Status) -> None:
    show_error(f"{_title(job)} stopped. {status.error or 'It was interrupted.'}")
    with st.container(horizontal=True):
        if st.button("Try again", key=f"retry_{job.id}", icon=":material/resume:"):
            control.detach(job, control.reopen(job))
            st.rerun()
        if st.button("Dismiss", key=f"dismiss_{job.id}", type="tertiary", icon=":material/close:"):
            control.delete(job)
            st.session_state.pop(_STARTED, None)
            st.rerun()


def _collect(job: Job, status: Status, *, is_watched: bool) -> None:
    """Its result is kept elsewhere, so only a job that is also a model stays."""
    if is_watched and status.state == "done":
        record = job.runs[0].record
        st.session_state.setdefault(_FINISHED, []).append(
            Finished(record["experiment"], record["result"])
        )
        st.session_state.pop(_STARTED, None)
    if not status.models:
        # Another window may be removing it too.
        with suppress(InputError, OSError):
            control.delete(job)


def _title(job: Job) -> str:
    record = job.record
    return f"{_ACTIONS[record['experiment']]} {record.get('subject', '')}"
