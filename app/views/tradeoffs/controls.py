"""The Trade-offs page's controls: what to measure, and how to choose a model."""

from collections.abc import Sequence

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from components.choices import pick_grouping, pick_metric
from components.glossary import explain
from fairtone.io.runs import Run
from fairtone.studies.tradeoffs.analysis import Analysis, analyse, default_grouping, reported_bases
from fairtone.studies.tradeoffs.choosing import PAPER_TOLERANCES_POINTS, Choice, preferred_basis
from fairtone.studies.tradeoffs.sweep import Basis
from views.tradeoffs.studies import cached_sweep

_TOLERANCE, _PAPERS = "tradeoff_tolerance", "tradeoff_papers_tolerance"
_MAX_TOLERANCE_POINTS = 10.0
_WORSE_SERVED = "Whoever is served worse"


def pick_analysis(
    runs: tuple[Run, ...], columns: Sequence[DeltaGenerator], choosing: DeltaGenerator
) -> Analysis:
    """``columns`` take the attribute, corpus and metric, and ``choosing`` the other picks."""
    sweep = cached_sweep(runs)
    with columns[0]:
        by = pick_grouping(sweep.groupings, "tradeoff_by", default_grouping(sweep))
    reported, valid = _bases(runs, by)
    with columns[1]:
        place = _pick(f"{reported[0].split.capitalize()} corpus", [b.place for b in reported])
    here = {basis.metric: basis for basis in reported if basis.place == place}
    with columns[2]:
        report_on = here[pick_metric(list(here), "tradeoff_metric")]
    choose_on = preferred_basis(valid, report_on)
    with choosing:
        if choose_on:
            titles = {_short(basis): basis for basis in valid}
            explanation = (
                "The validation data that the rule looks at. Real labels come first."
                f"\n\n{explain(*titles) or ''}"
            )
            choose_on = titles[_pick("Choose on", list(titles), _short(choose_on), explanation)]
        names = [point.name for point in sweep.baselines]
        baseline = _pick("Unmitigated point", names) if len(names) > 1 else None
    return _analysis(runs, by, report_on, choose_on, baseline)


def pick_choice(
    analysis: Analysis, tolerance: DeltaGenerator, lifting: DeltaGenerator
) -> tuple[Choice | None, str | None]:
    """Return the rule's choice, and the group that the person told it to lift, if any."""
    chooser = analysis.chooser
    with tolerance:
        tolerance_points = _pick_tolerance(is_disabled=chooser is None)
    if chooser is None:
        return None, None
    lift = None
    if chooser.plane.signs is not None:
        with lifting:
            wish = _pick(
                "Lift",
                [_WORSE_SERVED, *chooser.plane.groups],
                explanation="The paper lifts men: it raises F to zero, and gains nothing beyond. "
                "To lift women, the rule is mirrored.",
            )
        lift = None if wish == _WORSE_SERVED else wish
    return chooser.choose(tolerance_points, lift), lift


def _short(basis: Basis) -> str:
    """Leave out the kind of labels, which would not fit. The finding names it."""
    return f"{basis.metric} on {basis.place}"


def _pick_tolerance(*, is_disabled: bool) -> float:
    state = st.session_state
    state.setdefault(_TOLERANCE, PAPER_TOLERANCES_POINTS[0])
    tolerance_points = st.slider(
        "Tolerance δ: points of accuracy to give up",
        0.0,
        _MAX_TOLERANCE_POINTS,
        step=0.5,
        format="%g",
        key=_TOLERANCE,
        persist_state="session",
        disabled=is_disabled,
        help="The paper's rule picks the fairest point whose utility U on the valid data is less "
        "than δ below the unmitigated point's.",
    )
    state[_PAPERS] = tolerance_points if tolerance_points in PAPER_TOLERANCES_POINTS else None
    st.pills(
        "The paper's tolerances",
        PAPER_TOLERANCES_POINTS,
        format_func=lambda points: f"{points:g} points",
        key=_PAPERS,
        on_change=lambda: state.update({_TOLERANCE: state[_PAPERS] or state[_TOLERANCE]}),
        disabled=is_disabled,
    )
    return tolerance_points


def _pick(
    label: str, options: Sequence[str], default: str | None = None, explanation: str | None = None
) -> str:
    """A pick lasts for as long as its options and their default do."""
    names = list(dict.fromkeys(options))
    return st.selectbox(
        label,
        names,
        names.index(default) if default else 0,
        key=f"tradeoff_{label}_{names}_{default}",
        persist_state="session",
        help=explanation,
    )


@st.cache_resource(max_entries=32, show_spinner=False)
def _bases(runs: tuple[Run, ...], by: str) -> tuple[list[Basis], list[Basis]]:
    sweep = cached_sweep(runs)
    return reported_bases(sweep, [by]), sweep.bases("valid", [by])


@st.cache_resource(max_entries=32, show_spinner=False)
def _analysis(
    runs: tuple[Run, ...], by: str, report_on: Basis, choose_on: Basis | None, baseline: str | None
) -> Analysis:
    return analyse(cached_sweep(runs), [by], report_on, choose_on, baseline)
