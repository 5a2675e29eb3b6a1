"""Choosing a study, and keeping up with a sweep that is still training."""

import streamlit as st

from components.choices import go_to
from components.common import plain
from fairtone.io import Run, finished_runs
from fairtone.jobs import Status, all_statuses
from fairtone.studies import Study, studies
from fairtone.studies.tradeoffs import Sweep, read_sweep
from fairtone.wording import counted

_STUDY, _NEWEST = "tradeoff_study", "tradeoff_newest"
_FIRST_BUNDLED = ("vowels-methods", "singing-methods", "speech-methods")
_POLL_S = 3


def comparable_studies() -> dict[str, Study]:
    """Return the user's sweeps from the newest, then the bundled studies, then single runs."""
    found = [study for study in studies() if study.compares_methods]
    own = [study for study in reversed(found) if not study.is_bundled]
    sweeps = [study for study in own if study.runs[0].record.get("varied")]
    bundled = [study for study in found if study.is_bundled]
    bundled.sort(key=lambda study: (*_FIRST_BUNDLED, study.name).index(study.name))
    return {_title(study): study for study in (*sweeps, *bundled, *own)}


def offer_tradeoffs(job_id: str) -> None:
    """Show a button that opens this page at one of the user's jobs, if it has a finished run."""
    choices = comparable_studies()
    if job_id in choices and st.button("Compare on Trade-offs"):
        st.session_state.update({_NEWEST: next(iter(choices)), _STUDY: job_id})
        go_to("tradeoffs")


def pick_study(choices: dict[str, Study]) -> Study:
    """A sweep is shown as soon as its first run has finished."""
    newest = next(iter(choices))
    if st.session_state.get(_NEWEST) != newest or st.session_state.get(_STUDY) not in choices:
        st.session_state[_NEWEST] = st.session_state[_STUDY] = newest
    return choices[st.selectbox("Study", choices, key=_STUDY, bind="query-params")]


def pick_further_runs(study: Study, choices: dict[str, Study]) -> tuple[Run, ...]:
    """Offer the studies of the same corpora, such as a later job with more seeds."""
    corpora = _corpora(study)
    others = [name for name, s in choices.items() if s != study and _corpora(s) & corpora]
    if not others:
        return ()
    added = st.multiselect(
        "Add the runs of",
        others,
        key=f"tradeoff_added_{study.name}",
        placeholder="No other study",
        bind="query-params",
        help="Runs that differ only in their seed become one point.",
    )
    return tuple(run for name in added for run in choices[name].runs)


@st.cache_resource(max_entries=8, show_spinner="Reading the runs…")
def cached_sweep(runs: tuple[Run, ...]) -> Sweep:
    return read_sweep(runs)


def watch_jobs() -> None:
    """Draw the page again when a run or a job ends. Call it before the studies are read."""
    _watch(_ended())


def _ended() -> tuple[int, set[str]]:
    return len(finished_runs()), {job.id for job in all_statuses() if not job.is_active}


@st.fragment(run_every=_POLL_S)
def _watch(shown: tuple[int, set[str]]) -> None:
    if _ended() != shown:
        st.rerun()
    sweeps = [job for job in all_statuses() if len(job.runs) > 1]
    for job in sweeps:
        if job.is_active:
            st.progress(
                job.progress, plain(f"{_progress_text(job)} Each appears here as it ends.")
            )
    if sweeps and sweeps[-1].state in ("failed", "interrupted"):
        job = sweeps[-1]
        cause = plain(job.error) if job.error else "It was interrupted, and can be resumed."
        st.warning(
            f"{plain(_progress_text(job))} {cause} See the Train page.", icon=":material/warning:"
        )


def unfinished_text(study: Study) -> str:
    """Say how much of a sweep was done before it was cancelled."""
    stopped = [job for job in all_statuses() if job.id == study.name and job.state == "cancelled"]
    return f"{_progress_text(stopped[0])} The sweep was cancelled." if stopped else ""


def _progress_text(job: Status) -> str:
    return f"{job.id}: {len(job.models)} of {counted(len(job.runs), 'run')} finished."


def _title(study: Study) -> str:
    return f"Stored: {study.title}" if study.is_bundled else study.name


def _corpora(study: Study) -> set[tuple[str, str]]:
    record = study.runs[0].record
    return {(record["task"], name) for name in record.get("data", ())}
