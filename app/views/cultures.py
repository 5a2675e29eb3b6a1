import streamlit as st

from components import probe_tabs
from components.culture_cost import show_cost_tradeoff

PAPER, MATCHED = "As the paper sets them", "Matched: 40 bands each"


def show_resolution(matched: bool, published: bool) -> None:
    # It builds the banks, and so loads torch, which no other tab needs.
    from components import probe_resolution

    probe_resolution.show_resolution(matched, published)


st.title("Cultures", anchor=False)
st.caption(
    "Does the mel front-end fail tonal languages and microtonal music? These are the tables and "
    "figures of “Cross-Cultural Bias in Mel-Scale Representations”, from our own measurements."
)
setting = st.sidebar.radio(
    "Filter banks",
    (PAPER, MATCHED),
    key="cultures_setting",
    persist_state="session",
    help="The paper gives its banks from 24 to 84 bands. Matched banks share one band count, one "
    "range and a logarithm, so that the filters alone differ. Mel + PCEN keeps its PCEN.",
)
published = st.sidebar.toggle(
    "Show published figures",
    key="cultures_published",
    persist_state="session",
    help="The paper's own figures. They are of other data, so compare rankings and not levels.",
)
contents = {
    "Tones (Table 3)": probe_tabs.show_abx,
    "Intervals (Table 3)": probe_tabs.show_intervals,
    "Resolution (Table 1)": show_resolution,
    "Cost (Figure 3)": lambda *_: show_cost_tradeoff(),
}
tabs = st.tabs(list(contents), key="cultures_tab", on_change="rerun")
for tab, show in zip(tabs, contents.values(), strict=True):
    if tab.open:
        with tab:
            show(setting == MATCHED, published)
