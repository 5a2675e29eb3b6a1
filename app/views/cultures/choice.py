"""The tab that opens the Cultures page."""

import pandas as pd
import streamlit as st

from components.common import say, show_table
from components.studies import all_studies
from fairtone.report.cultures import OVERVIEW_KEY, frontend_overview


def show_choice() -> None:
    advice, table = _overview()
    say(advice)
    figures = dict.fromkeys(table.columns[1:], st.column_config.NumberColumn(format="%.1f"))
    show_table(table, "front_ends.csv", height="content", column_config=figures)
    st.caption(
        f"{OVERVIEW_KEY} Intervals are under Trained models, and for low voices under Gender gap "
        "on the Front-ends page."
    )


@st.cache_resource(max_entries=1, show_spinner="Reading the stored studies…")
def _overview() -> tuple[str, pd.DataFrame]:
    return frontend_overview(all_studies())
