from collections.abc import Callable

import streamlit as st

from components.common import inform, show_error
from components.page_parts import show_tabs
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
st.caption(
    "A front-end turns sound into the picture that a model sees. "
    "Compare how much of a voice's pitch each one keeps."
)

banks, problems = build_banks(names, options)
# One container holds any number of messages, so the tabs keep their place and are not redrawn.
with st.container():
    for problem in problems:
        show_error(problem)
if not names:
    inform("Choose a front-end in the sidebar.")
if not banks:
    st.stop()


def on_recordings(show: Callable[[list[Bank], list[Recording]], None]) -> Callable[[], None]:
    if recordings:
        return lambda: show(banks, recordings)
    return lambda: inform("Choose or upload a recording in the sidebar.")


contents = {
    "Spectrograms": on_recordings(frontend_tabs.show_spectrograms),
    "Voices": on_recordings(frontend_tabs.show_voices),
    "Notes": on_recordings(frontend_models.show_transcriptions),
    "Gender gap": frontend_models.show_study,
    "Filter shapes": lambda: frontend_tabs.show_shapes(banks, band),
    "Allocation": lambda: frontend_tabs.show_allocation(banks, band),
    "Resolution": lambda: frontend_tabs.show_resolution(banks, band),
}
show_tabs(contents, key="frontends_tab")
