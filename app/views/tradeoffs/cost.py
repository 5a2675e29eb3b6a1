"""Fairness against cost by front-end: the mel-bias paper's Figure 3."""

import streamlit as st

from components.common import (
    finding_above,
    show_confounds,
    show_figure,
    show_small_print,
    show_table,
    warn,
)
from components.studies import front_end_studies, stored_probes
from fairtone.frontends import LABELS
from fairtone.report.cultures import (
    DescribedGap,
    cost_figure,
    cost_finding,
    cost_table,
    probe_gaps,
    trained_gaps,
)
from fairtone.studies.cultures import cost_points, paper
from fairtone.studies.probes import bundled_costs

_NONE = "None"


def show_cost_tradeoff() -> None:
    probed, trained, costs = _probe_gaps(), trained_gaps(front_end_studies()), bundled_costs()
    gap_column, published_column = st.columns([3, 1])
    title = gap_column.selectbox("Gap", [*probed, *trained], key="cost_gap", bind="query-params")
    gap = probed[title] if title in probed else trained[title]()
    domain = published_column.selectbox(
        "Published figures",
        [_NONE, *paper().domains],
        format_func=str.capitalize,
        key="cost_published",
        help="The paper's gaps are between languages, traditions or regions, on other data. "
        "Its costs are on an NVIDIA H100.",
    )
    warn([gap.warning])
    if not (found := cost_points(gap.scores, costs.against_mel)):
        st.info("Mel has no gap here, so there is none to reduce.")
        return
    finding = cost_finding(found, has_one_seed=gap.has_one_seed)
    with finding_above(finding, title, *(LABELS[point.frontend] for point in found)):
        show_figure(cost_figure(found, paper().domains.get(domain)), key="cost_figure")
    show_confounds(gap.confounds)
    columns = {
        "Cost (× mel)": st.column_config.NumberColumn(format="%.2f"),
        "Gap (points)": st.column_config.NumberColumn(format="%.1f"),
    }
    show_table(cost_table(found, gap.metric), "fairness_against_cost.csv", column_config=columns)
    hollow = "A hollow dot levels down: mel's best group loses more than its worst group gains."
    show_small_print(
        [
            hollow if any(point.levels_down for point in found) else "",
            "Bars are 95% intervals of the change in the gap, as a share of mel's gap. They "
            "are not corrected for the number of front-ends.",
            f"{costs.method} No GPU was measured. Measured with: {costs.command}",
            *gap.notes,
        ]
    )


@st.cache_resource(max_entries=1, show_spinner=False)
def _probe_gaps() -> dict[str, DescribedGap]:
    return probe_gaps(stored_probes())
