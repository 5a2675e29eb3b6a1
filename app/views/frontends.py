import streamlit as st

from components import frontend_models, frontend_tabs
from components.common import plain
from components.frontend_controls import pick_band, pick_frontends, pick_options
from components.recordings import pick_recordings
from fairtone.comparison.banks import build_banks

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
messages = st.container()
for problem in problems:
    messages.error(plain(problem), icon=":material/error:")
if not names:
    st.info("Choose a front-end in the sidebar.")
if not banks:
    st.stop()

spectrograms, voices, notes, singers, shapes, allocation, resolution = st.tabs(
    ["Spectrograms", "Voices", "Notes", "Gender gap", "Filter shapes", "Allocation", "Resolution"],
    key="frontends_tab",
    on_change="rerun",
)
for tab, show_recordings in (
    (spectrograms, frontend_tabs.show_spectrograms),
    (voices, frontend_tabs.show_voices),
    (notes, frontend_models.show_transcriptions),
):
    if tab.open:
        with tab:
            if recordings:
                show_recordings(banks, recordings)
            else:
                st.info("Choose or upload a recording in the sidebar.")
if singers.open:
    with singers:
        frontend_models.show_study()
for tab, show_banks in (
    (shapes, frontend_tabs.show_shapes),
    (allocation, frontend_tabs.show_allocation),
    (resolution, frontend_tabs.show_resolution),
):
    if tab.open:
        with tab:
            show_banks(banks, band)
