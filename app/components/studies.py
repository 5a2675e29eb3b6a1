"""The stored probes and the recognition studies, which Cultures and Trade-offs both show."""

import streamlit as st

from fairtone.corpus import files_stamp
from fairtone.io import RUN_FILE, Run
from fairtone.studies.probes import StoredProbes, bundled_probes
from fairtone.studies.recognition import Benchmark, benchmarks


@st.cache_resource(max_entries=1, show_spinner=False)
def stored_probes() -> StoredProbes:
    return bundled_probes()


def all_studies() -> list[Benchmark]:
    """Return the same objects until a run changes, so that their scores stay cached."""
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


@st.cache_resource(max_entries=64, show_spinner=False)
def _kept(name: str, runs: tuple[Run, ...], stamp: int, _benchmark: Benchmark) -> Benchmark:
    return _benchmark
