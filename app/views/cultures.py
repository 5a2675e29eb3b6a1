import streamlit as st

from components import culture_tabs, probe_tabs

PAPER, MATCHED = "As the paper sets them", "Matched: 40 bands each"


def is_matched() -> bool:
    setting = st.sidebar.radio(
        "Filter banks",
        (PAPER, MATCHED),
        key="cultures_setting",
        persist_state="session",
        help="The paper gives its banks from 24 to 84 bands. Matched banks share one band count, "
        "one range and a logarithm, so that the filters alone differ. Mel + PCEN keeps its PCEN.",
    )
    return setting == MATCHED


# These two tabs build the banks, and so load torch, which the others open without.
def show_resolution(published: bool) -> None:
    from components import probe_resolution

    probe_resolution.show_resolution(is_matched(), published)


def show_claims() -> None:
    from components import culture_claims

    culture_claims.show_claims()


st.title("Cultures", anchor=False)
st.caption(
    "Does the mel front-end fail tonal languages and microtonal music? We measure the tables and "
    "figures of “Cross-Cultural Bias in Mel-Scale Representations”. Its Figure 3 is on Trade-offs."
)
published = st.sidebar.toggle(
    "Show published figures",
    key="cultures_published",
    persist_state="session",
    help="The paper's own figures. They are of other data, so compare rankings and not levels.",
)
contents = {
    "Tones": lambda: probe_tabs.show_abx(is_matched(), published),
    "Intervals": lambda: probe_tabs.show_intervals(is_matched(), published),
    "Resolution": lambda: show_resolution(published),
    "Trained models": lambda: culture_tabs.show_models(published),
    "Languages": lambda: culture_tabs.show_languages(published),
    "Learned filters": lambda: culture_tabs.show_filters(published),
    "Claims": show_claims,
}
tabs = st.tabs(list(contents), key="cultures_tab", on_change="rerun")
for tab, show in zip(tabs, contents.values(), strict=True):
    if tab.open:
        with tab:
            show()
