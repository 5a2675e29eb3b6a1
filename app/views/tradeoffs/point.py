"""The point that is looked at: picked by a click or from a list, with each group's change."""

import plotly.graph_objects as go
import streamlit as st

from components.common import offer_figure, plain, say, show_errors, show_figure, show_table
from fairtone.report.tradeoffs import (
    change_finding,
    group_changes_figure,
    groups_finding,
    groups_table,
)
from fairtone.stats import LEVELS_DOWN
from fairtone.studies.tradeoffs import ERROR_RATES, Analysis, PointScores, Tradeoff
from fairtone.training import METHODS
from views.audit.opening import open_run_audit

_POINT, _FOLLOWS = "tradeoff_point", "tradeoff_point_follows"


def settle_point(study: str, tradeoff: Tradeoff, chosen: str | None) -> str:
    """Return the point to look at. It moves to the rule's pick whenever that changes."""
    state = st.session_state
    if state.get(_FOLLOWS) != (study, chosen) or state.get(_POINT) not in tradeoff.results:
        state[_FOLLOWS] = study, chosen
        state[_POINT] = chosen if chosen in tradeoff.results else tradeoff.points[:2][-1].name
    return state[_POINT]


def show_clickable(figure: go.Figure, name: str) -> None:
    state, key = st.session_state, f"tradeoff_figure_{name}"

    def follow_click() -> None:
        for point in state[key].selection.points:
            if names := point.get("customdata"):
                state[_POINT] = names[0]

    config = {"displaylogo": False, "modeBarButtonsToRemove": ["select2d", "lasso2d"]}
    st.plotly_chart(
        figure, key=key, on_select=follow_click, selection_mode="points", config=config
    )
    offer_figure(figure, f"tradeoff_{name}")


def show_point(analysis: Analysis, chosen: str | None) -> None:
    tradeoff = analysis.reported
    row = st.container(horizontal=True, vertical_alignment="bottom")
    name = row.selectbox(
        "Point",
        tradeoff.results,
        key=_POINT,
        bind="query-params",
        help="Pick one here, or click it in a figure.",
    )
    result = tradeoff.results[name]
    with row:
        _offer_audit(analysis, result)
    if method := METHODS.get(result.point.method):
        pick = " This is the rule's pick." if name == chosen else ""
        st.caption(f"{method.title}: {method.summary}{pick}")
    elif result.point.runs[0].is_repair:
        st.caption("An unmitigated model, frozen, inside an adapter that changes its input.")
    say(change_finding(tradeoff, result))
    if result.is_baseline:
        show_table(groups_table(tradeoff, result), "tradeoff-groups.csv")
        return
    if result.effect == LEVELS_DOWN:
        st.warning(plain(groups_finding(result)), icon=":material/trending_down:")
    else:
        say(groups_finding(result))
    figure_column, table_column = st.container(key="tradeoff_groups").columns(2)
    with figure_column:
        show_figure(group_changes_figure(tradeoff, result))
    with table_column:
        show_table(groups_table(tradeoff, result), "tradeoff-groups.csv")


def _offer_audit(analysis: Analysis, result: PointScores) -> None:
    tradeoff, seeds = analysis.reported, list(result.by_seed)
    seed = st.selectbox("Seed", seeds, width=110) if len(seeds) > 1 else seeds[0]
    corpora = tradeoff.evaluation.corpora
    corpus = st.selectbox("Audit on", corpora, width=200) if len(corpora) > 1 else corpora[0]
    if st.button("Open this run's audit", icon=":material/balance:"):
        # The unmitigated run goes along, for the audit to compare with.
        baseline_seeds = tradeoff.baseline.by_seed
        baseline_seed = seed if seed in baseline_seeds else next(iter(baseline_seeds))
        runs = {
            f"{point.name}, seed {number}": point.run_of(number)
            for point, number in ((result.point, seed), (tradeoff.baseline.point, baseline_seed))
        }
        with show_errors():
            metric = ERROR_RATES.get(tradeoff.evaluation.metric, tradeoff.evaluation.metric)
            open_run_audit(runs, corpus, tradeoff.evaluation.split, analysis.by, metric)
