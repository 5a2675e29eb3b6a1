"""What the pages of results share: tabs, scores by group and download buttons."""

import json
from collections.abc import Callable, Mapping, Sequence

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from components.common import offer_download, show_errors, show_figure, show_points, show_table
from fairtone.report.audit.gap_figures import figure_key, group_scores_figure
from fairtone.report.audit.gaps import caveats, gap_table, group_table
from fairtone.stats import Gaps


def show_tabs(contents: Mapping[str, Callable[[], object]], key: str) -> None:
    """Draw the open tab alone, since Streamlit would compute the hidden ones too."""
    tabs = st.tabs(list(contents), key=key, on_change="rerun")
    for tab, show in zip(tabs, contents.values(), strict=True):
        if tab.open:
            with tab, show_errors():
                show()


def choice_columns(widths: Sequence[int] = (5, 3, 2)) -> Sequence[DeltaGenerator]:
    """In a narrow window the first column gets a row of its own, by a rule in main.py."""
    return st.container(key="choices").columns(widths)


def show_scores(gaps: Gaps, metric: str, stem: str, *, only_that: bool = False) -> None:
    """Show the groups' scores: the figure, what the data can support, and the tables."""
    show_figure(group_scores_figure(gaps, [metric] if only_that else None))
    st.caption(figure_key(gaps))
    show_points(caveats(gaps, metric))
    show_table(group_table(gaps), f"{stem}-groups.csv")
    st.caption(
        "Gap is the highest group score minus the lowest, and Ratio the lowest over the highest. "
        "p tests whether all groups are alike."
        + " F is men's score minus women's."
        * (gaps.metrics[metric].signed_gap is not None)
    )
    show_table(gap_table(gaps), f"{stem}-gaps.csv")


def offer_downloads(stem: str, report: Callable[[], str], record: Callable[[], object]) -> None:
    with st.container(horizontal=True, width="content"):
        offer_download("Download report", f"{stem}.html", report)
        offer_download("Download JSON", f"{stem}.json", lambda: json.dumps(record(), indent=2))
