from collections.abc import Callable

import streamlit as st

from components.common import inform, show_error
from components.page_parts import show_tabs, show_views
from components.recordings import Recording, pick_recordings
from fairtone.studies.frontends import Bank, build_banks
from views.frontends import models as frontend_models, tabs as frontend_tabs
from views.frontends.controls import pick_band, pick_frontends, pick_options

with st.sidebar:
    recordings = pick_recordings()
    names = pick_frontends()
    options = pick_options()
    band = pick_band()

st.title("Front-ends", anchor=False)
st.caption("A front-end turns sound into the picture that a model sees. Which one suits a voice?")
banks, problems = build_banks(names, options)
if not names:
    inform("Choose a front-end in the sidebar.")
    st.stop()


def ask() -> None:
    inform("Choose or upload a recording in the sidebar.")


def on_recordings(show: Callable[[list[Bank], list[Recording]], None]) -> Callable[[], None]:
    return (lambda: show(banks, recordings)) if recordings else ask


def show_banks(views: dict[str, Callable[[], None]], key: str) -> None:
    """These views build the banks with the sidebar's options, which some banks may refuse."""
    with st.container():
        for problem in problems:
            show_error(problem)
    if banks:
        show_views(views, key)


# One container, whether or not there is a verdict, so that the tabs keep their place.
with st.container():
    recording = frontend_models.show_verdict(names, recordings) if recordings else None

voices = {
    "Spectrograms": on_recordings(frontend_tabs.show_spectrograms),
    "Filters in the sung range": on_recordings(frontend_tabs.show_coverage),
    "Response to a quarter tone": on_recordings(frontend_tabs.show_shifts),
}
filters = {
    "Shapes": lambda: frontend_tabs.show_shapes(banks, band),
    "Allocation": lambda: frontend_tabs.show_allocation(banks, band),
    "Resolution": lambda: frontend_tabs.show_resolution(banks, band),
}
contents = {
    "Voices": lambda: show_banks(voices, "voices"),
    "Notes": lambda: frontend_models.show_transcriptions(names, recording) if recording else ask(),
    "Filters": lambda: show_banks(filters, "filters"),
    "Gender gap": frontend_models.show_study,
}
show_tabs(contents, key="frontends_tab")
