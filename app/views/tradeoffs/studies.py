"""Choosing a study, and keeping up with a sweep that is still training."""

from functools import partial

import streamlit as st

from components.address import choose, offer_page, pick, pick_many
from components.common import plain
from fairtone.io import finished_runs
from fairtone.jobs import Status, all_statuses
from fairtone.studies import Study, studies
from fairtone.wording import counted

STUDY_KEY = "tradeoff_study"
_FIRST_BUNDLED = ("vowels-methods", "wav2vec2-singing", "singing-methods")
_POLL_S = 3
# What was picked in one study means something else in the next.
_OF_A_STUDY = dict.fromkeys(
    f"tradeoff_{key}" for key in ("added", "test", "valid", "baseline", "point", "lift", "height")
)


def comparable_studies() -> dict[str, Study]:
    """Return the user's sweeps from the newest, then the bundled studies, then single runs."""
    found = [study for study in studies() if study.compares_methods]
    own = [study for study in reversed(found) if not study.is_bundled]
    sweeps = [study for study in own if study.runs[0].record.get("varied")]
    bundled = [study for study in found if study.is_bundled]
    bundled.sort(key=lambda study: (*_FIRST_BUNDLED, study.name).index(study.name))
    return {study.name: study for study in (*sweeps, *bundled, *own)}


def offer_tradeoffs(job_id: str) -> None:
    """Show a button that opens this page at one of the user's jobs, if it has a finished run."""
    if job_id in comparable_studies():
        choices: dict[str, object] = {**_OF_A_STUDY, STUDY_KEY: job_id, "tradeoff_part": None}
        offer_page("Compare on Trade-offs", "tradeoffs", choices)


def pick_study(titles: dict[str, str]) -> str:
    """The newest sweep is shown as soon as its first run has finished."""
    start_anew = partial(choose, **_OF_A_STUDY)
    return pick("Study", titles, STUDY_KEY, format_func=titles.__getitem__, on_change=start_anew)


def study_title(study: Study) -> str:
    return f"Stored: {study.title}" if study.is_bundled else study.name


def pick_further_studies(study: Study, others: dict[str, Study]) -> list[str]:
    """Offer the studies that scored the same clips, such as a later job with more seeds."""
    if not (names := [name for name, other in others.items() if study.can_be_pooled_with(other)]):
        return []
    about = "Runs that differ only in their seed become one point."
    return pick_many("Add the runs of", names, "tradeoff_added", placeholder="None", help=about)


def watch_jobs() -> None:
    """Draw the page again when a run or a job ends. Call it before the studies are read."""
    is_going = any(job.is_active for job in all_statuses())
    st.fragment(_watch, run_every=_POLL_S if is_going else None)(_ended())


def _ended() -> tuple[int, set[str]]:
    return len(finished_runs()), {job.id for job in all_statuses() if not job.is_active}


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
