"""The second step: the causes of a gap, and the kinds of error."""

import streamlit as st

from components.choices import choose_groups
from components.common import plain
from components.page_parts import show_parts
from fairtone.auditing import Explanation, Result
from fairtone.io import EXPLAIN, TRANSPOSE
from fairtone.report.audit import cause_parts, error_parts
from views.audit.experiments import offer_experiment
from views.audit.listening import offer_listening
from views.audit.tabs import name_the_metric


def show_why(result: Result, audit: Result, metric: str) -> None:
    """``result`` is ``audit`` under the grouping that is shown."""
    assert audit.origin
    name_the_metric(result, metric)
    can_run = bool(audit.origin.manifest and audit.origin.model)
    if result.explanation:
        show_parts(cause_parts(result), "audit")
        if can_run:
            _offer_listening(result.explanation)
    else:
        _offer_explanation(result)
    show_parts(error_parts(result), "audit")
    if result.breakdown and can_run and result.breakdown.shift_curves is None:
        _offer_transposition(audit)


def _offer_explanation(result: Result) -> None:
    st.subheader("Causes", anchor=False)
    st.markdown(
        "Find the cause by experiment. One group's pitch, formants, tempo, level, noise and "
        "bandwidth are each moved to the other group's, and its clips are scored again."
    )
    for by in result.explained_by:
        label = plain(f"Show the explanation by {', '.join(by)}")
        st.button(label, on_click=choose_groups, args=(by,))
    offer_experiment(EXPLAIN, result, "Explain this gap", "audit_explain")


def _offer_listening(found: Explanation) -> None:
    if causes := {c.name: c for c in found.causes if c.was_tried}:
        st.subheader("Hear the change", anchor=False)
        name = st.segmented_control("Change", causes, default=next(iter(causes)), required=True)
        group, change = causes[name].group, causes[name].change
        assert change
        offer_listening(found.result, group, change, f"With {change.words}", "cause")


def _offer_transposition(audit: Result) -> None:
    st.subheader("Transposition test", anchor=False)
    st.markdown(
        "Move the same recordings from -12 to +12 semitones, and score each copy. That takes "
        "about 15 times as long as the audit."
    )
    offer_experiment(TRANSPOSE, audit, "Run transposition test", "audit_transpose")
