"""The point that is looked at: picked by a click or from a list, with each group's change."""

import plotly.graph_objects as go
import streamlit as st

from components.common import plain, say, show_errors, show_figure, show_table
from fairtone.report.tradeoffs.detail_figures import group_changes_figure
from fairtone.report.tradeoffs.findings import change_finding, groups_finding
from fairtone.report.tradeoffs.tables import groups_table
from fairtone.studies.tradeoffs.analysis import Analysis
from fairtone.studies.tradeoffs.effects import LEVELS_DOWN, effect
from fairtone.studies.tradeoffs.plane import Placed, Plane
from fairtone.training.methods import METHODS
from views.audit.opening import open_run_audit

_POINT, _FOLLOWS = "tradeoff_point", "tradeoff_point_follows"


def settle_point(study: str, plane: Plane, chosen: str | None) -> str:
    """Return the point to look at. It moves to the rule's pick whenever that changes."""
    state = st.session_state
    if state.get(_FOLLOWS) != (study, chosen) or state.get(_POINT) not in plane.placed:
        state[_FOLLOWS] = study, chosen
        state[_POINT] = chosen if chosen in plane.placed else plane.points[:2][-1].name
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


def show_point(analysis: Analysis, chosen: str | None) -> None:
    plane = analysis.plane
    row = st.container(horizontal=True, vertical_alignment="bottom")
    name = row.selectbox(
        "Point",
        plane.placed,
        key=_POINT,
        persist_state="session",
        help="Pick one here, or click it in a figure.",
    )
    placed = plane.placed[name]
    with row:
        _offer_audit(analysis, placed)
    if method := METHODS.get(placed.point.method):
        st.caption(
            f"{method.title}: {method.summary}" + " This is the rule's pick." * (name == chosen)
        )
    say(change_finding(plane, placed))
    if placed is plane.baseline:
        show_table(groups_table(plane, placed).iloc[:, :3], "tradeoff-groups.csv")
        return
    if effect(placed).kind == LEVELS_DOWN:
        st.warning(plain(groups_finding(plane, placed)), icon=":material/trending_down:")
    else:
        say(groups_finding(plane, placed))
    _name_paired_seeds(plane, placed)
    figure_column, table_column = st.container(key="tradeoff_groups").columns(2)
    with figure_column:
        show_figure(group_changes_figure(plane, placed))
    with table_column:
        show_table(groups_table(plane, placed), "tradeoff-groups.csv")


def _name_paired_seeds(plane: Plane, placed: Placed) -> None:
    """Say why these changes are not the distances between the figure's marks."""
    seeds, all_seeds = placed.seed_figures.keys(), plane.baseline.seed_figures.keys()
    if seeds < all_seeds:
        st.caption(
            f"Both this point and the unmitigated one are taken with seed{'s' * (len(seeds) > 1)} "
            f"{', '.join(map(str, seeds))} alone here, and under **Changes** above. **Scores** "
            f"draws the mean of all {len(all_seeds)} unmitigated seeds, so its distances differ."
        )


def _offer_audit(analysis: Analysis, placed: Placed) -> None:
    plane, seeds = analysis.plane, list(placed.seed_figures)
    seed = st.selectbox("Seed", seeds, width=110) if len(seeds) > 1 else seeds[0]
    corpora = plane.basis.corpora
    corpus = st.selectbox("Audit on", corpora, width=200) if len(corpora) > 1 else corpora[0]
    if st.button("Open this run's audit", icon=":material/balance:"):
        # The unmitigated run goes along, for the audit to compare with.
        start_seeds = plane.baseline.seed_figures
        start_seed = seed if seed in start_seeds else next(iter(start_seeds))
        runs = {
            f"{point.name}, seed {number}": point.runs[point.seeds.index(number)]
            for point, number in ((placed.point, seed), (plane.baseline.point, start_seed))
        }
        with show_errors():
            open_run_audit(runs, corpus, plane.basis.split, analysis.by, plane.basis.metric)
