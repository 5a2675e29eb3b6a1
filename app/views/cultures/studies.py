"""The recognition studies that the Cultures page shows: the stored ones, then the user's."""

import streamlit as st

from fairtone.corpus.manifest import files_stamp
from fairtone.io.runs import RUN_FILE, Run
from fairtone.studies.cultures.trained import title_of
from fairtone.studies.recognition.benchmarks import Benchmark, benchmarks

STUDY_KEY, TAB_KEY, MODELS_TAB = "cultures_study", "cultures_tab", "Trained models"


def all_studies() -> list[Benchmark]:
    """A study keeps its identity, and so its computed figures, until one of its runs changes."""
    return [
        _kept(one.name, one.runs, files_stamp(run.folder / RUN_FILE for run in one.runs), one)
        for one in benchmarks()
    ]


def front_end_studies() -> list[Benchmark]:
    """Tonal speech by group comes first, since it is what the paper is chiefly about."""
    trained = [one for one in all_studies() if one.is_trained]
    return sorted(
        trained, key=lambda one: (not one.is_bundled, not one.is_tonal, not one.groupings)
    )


def studies_of_job(job_id: str) -> list[Benchmark]:
    own = (one for one in benchmarks() if not one.is_bundled)
    return [one for one in own if one.name.partition(" (")[0] == job_id]


def open_study(study: Benchmark) -> None:
    st.session_state[TAB_KEY], st.session_state[STUDY_KEY] = MODELS_TAB, title_of(study)
    st.switch_page("views/cultures/cultures.py")


@st.cache_resource(max_entries=64, show_spinner=False)
def _kept(name: str, runs: tuple[Run, ...], stamp: int, _benchmark: Benchmark) -> Benchmark:
    return _benchmark
