"""Fairness against utility by mitigation method: the gender paper's Figure 4."""

from dataclasses import replace

import streamlit as st

from components.common import inform, plain, say
from fairtone.report.tradeoffs import (
    FAR_POINTS,
    View,
    figure_key,
    findings,
    overview_figure,
    overview_key,
    panels_figure,
    tradeoff_figure,
)
from fairtone.studies import Study, repairs_beside
from fairtone.studies.tradeoffs import Tradeoff, published
from views.tradeoffs.controls import pick_analysis, pick_selection
from views.tradeoffs.keeping import show_model_to_keep
from views.tradeoffs.point import settle_point, show_clickable, show_point
from views.tradeoffs.studies import (
    comparable_studies,
    pick_further_runs,
    pick_study,
    unfinished_text,
    watch_jobs,
)
from views.tradeoffs.tabs import show_details

_WORST, _GAP, _PAPERS = "Worst group", "Gap", "The paper's U and F"
_TOGETHER, _PANELS = "Together", "A panel each"
_SCORES, _CHANGES = "Scores", "Changes"
# In a narrow window, columns go below each other before they become too narrow to read.
_WRAPPING = """<style>
.st-key-tradeoffs [data-testid=stColumn] { min-width: 15rem }
.st-key-tradeoff_pickers [data-testid=stColumn] { min-width: 9rem }
.st-key-tradeoffs .st-key-tradeoff_groups [data-testid=stColumn] { min-width: min(31rem, 100%) }
</style>"""


def show_method_tradeoff() -> None:
    watch_jobs()
    choices = comparable_studies()
    if not choices:
        inform(
            "No sweep has finished yet. On the Audit page, audit a model on your corpus and press "
            "**Reduce this gap**."
        )
        return
    st.html(_WRAPPING)
    study_column, *columns = st.container(key="tradeoff_pickers").columns([4, 3, 4, 3])
    with study_column:
        study = pick_study(choices)
    headline, page = st.container(), st.container(key="tradeoffs")
    figure, keeping = page.columns([3, 1], gap="medium")
    advice = keeping.container(border=True)
    rule = keeping.popover("Change the rule", icon=":material/tune:", width="stretch")
    tolerance, choosing = rule.container(), rule.container()
    with rule:
        runs = study.runs + pick_further_runs(study, choices) + repairs_beside(study.runs)
    analysis = pick_analysis(runs, columns, choosing)
    selection, lift = pick_selection(analysis, tolerance, choosing)

    tradeoff, chosen = analysis.reported, selection.point.name if selection else None
    view = View(tradeoff, settle_point(study.name, tradeoff, chosen), chosen, lift)
    with headline:
        finding = findings.headline(tradeoff, selection)
        say(finding, *tradeoff.results, is_synthetic=tradeoff.evaluation.is_synthetic)
        _describe(study, tradeoff)
    with figure:
        view = _show_figure(view)
    with advice:
        show_model_to_keep(analysis, selection)
    with page.container(border=True):
        show_point(analysis, chosen)
    show_details(study.name, analysis, selection, view)


def _describe(study: Study, tradeoff: Tradeoff) -> None:
    notes = [unfinished_text(study)]
    if (baseline := tradeoff.baseline.point.name) != "ERM":
        notes.append(f"The unmitigated point is {baseline}.")
    if any(notes):
        st.caption(plain(" ".join(notes)))


def _show_figure(view: View) -> View:
    """Return the view as the controls under the figure have set it."""
    figure = st.container()
    height = st.segmented_control(
        "Upright axis",
        [_WORST, _GAP, _PAPERS],
        default=_WORST,
        required=True,
        key="tradeoff_height",
        bind="query-params",
        label_visibility="collapsed",
    )
    if height != _PAPERS:
        view, shows_gap = replace(view, is_close_up=True), height == _GAP
        with figure:
            show_clickable(overview_figure(view, shows_gap=shows_gap), "main")
        st.caption(plain(overview_key(view, shows_gap=shows_gap)))
        return view
    view, in_panels = _pick_look(view)
    with figure:
        show_clickable(panels_figure(view) if in_panels else tradeoff_figure(view), "main")
    st.caption(plain(figure_key(view, in_panels=in_panels)))
    if view.with_published:
        st.caption(
            "Open grey marks are published, on other data and with other models. Each square "
            "is an unmitigated model, joined to its mitigated ones."
        )
    return view


def _pick_look(view: View) -> tuple[View, bool]:
    row = st.container(horizontal=True, vertical_alignment="center", gap="medium")
    layout, axes = (
        row.segmented_control(
            label,
            options,
            default=options[0],
            required=True,
            key=f"tradeoff_{label}",
            bind="query-params",
            label_visibility="collapsed",
        )
        for label, options in (("Layout", [_TOGETHER, _PANELS]), ("Axes", [_SCORES, _CHANGES]))
    )
    is_close_up = row.toggle(
        "Close-up",
        value=True,
        key="tradeoff_close_up",
        bind="query-params",
        help=f"Fits the axes to the points that lose at most {FAR_POINTS:g} points of utility. "
        "Drag in the figure to zoom in further, and double-click to go back.",
    )
    tradeoff = view.tradeoff
    fits = tradeoff.evaluation.metric in published.METRICS and tradeoff.genders is not None
    fits &= layout == _TOGETHER
    is_wanted = row.toggle(
        "Published points",
        key="tradeoff_published",
        bind="query-params",
        disabled=not fits,
        help="The paper's own results, on other data. It gives COnP and COnPOff by gender, and "
        "they are drawn when the methods are together.",
    )
    view = replace(view, as_changes=axes == _CHANGES, with_published=fits and is_wanted)
    return replace(view, is_close_up=is_close_up), layout == _PANELS
