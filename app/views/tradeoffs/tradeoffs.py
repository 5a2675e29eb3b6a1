from pathlib import Path

import streamlit as st

from components.address import pick
from components.common import say, show_small_print, warn
from components.page_parts import show_parts, show_tabs
from components.studies import show_findings, warn_if_absent
from fairtone.auditing import Result, read_result, repairs_with_strengths
from fairtone.report import cultures
from fairtone.report.audit import repair_headline, strengths_parts
from fairtone.studies import benchmarks, bundled_costs
from views.tradeoffs.studies import (
    STUDY_KEY,
    comparable_studies,
    pick_study,
    study_title,
    watch_jobs,
)
from views.tradeoffs.sweep import show_sweep

# In a narrow window, columns go below each other before they become too narrow to read.
_WRAPPING = """<style>
.st-key-tradeoffs [data-testid=stColumn] { min-width: 15rem }
.st-key-tradeoff_pickers [data-testid=stColumn] { min-width: 9rem }
.st-key-tradeoff_pickers [data-testid=stColumn]:first-child { min-width: min(20rem, 100%) }
</style>"""


def show_methods() -> None:
    """The gender paper's Figure 4."""
    watch_jobs()
    choices, repairs = comparable_studies(), repairs_with_strengths()
    st.html(_WRAPPING)
    study_column, *columns = st.container(key="tradeoff_pickers").columns([5, 3, 4])
    titles = {name: study_title(study) for name, study in choices.items()}
    with study_column:
        name = pick_study(titles | {title: title for title in repairs})
    warn_if_absent(STUDY_KEY, [*choices, *repairs])
    if name in repairs:
        show_strengths(read_repair(*repairs[name]))
    else:
        show_sweep(choices.pop(name), choices, columns)


@st.cache_resource(max_entries=8, show_spinner="Reading the repair…")
def read_repair(folder: Path, by: list[str]) -> Result:
    return read_result(folder).regrouped(by)


def show_strengths(result: Result) -> None:
    """A repair with a low-rank adapter is one run, whose strengths form a curve."""
    assert result.repair and result.origin
    say(repair_headline(result.repair), is_synthetic=result.origin.is_synthetic)
    warn([caveat.text for caveat in result.caveats if caveat.is_serious])
    show_parts(strengths_parts(result.repair), "tradeoff")
    scope = (
        "The first sentence is about the test speakers, who were scored at the chosen strength "
        "alone. The Audit page has the whole repair, under Fix."
    )
    show_small_print([scope, result.origin.source])


def show_costs() -> None:
    """The mel-bias paper's Figure 3."""
    gaps, costs = cultures.gaps_to_close(benchmarks()), bundled_costs()
    scores = gaps[pick("Gap", gaps, "cost_gap")]()
    parts = cultures.cost_parts(scores, costs.against_mel)
    method = f"{costs.method} Measured with: {costs.command}"
    show_findings(parts, scores.caveats, "fairness-against-cost", method)


st.title("Trade-offs", anchor=False)
contents = {
    "Fairness against utility, by method": show_methods,
    "Fairness against cost, by front-end": show_costs,
}
show_tabs(contents, key="tradeoff_part")
