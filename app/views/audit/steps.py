"""The second and the third step: the causes of a gap, and its repair."""

from functools import partial
from pathlib import Path

import streamlit as st

from components.choices import choose_groups, choose_model, go_to
from components.common import inform, plain
from components.page_parts import show_parts
from components.work import is_going, start_work
from fairtone.auditing import CORPUS_GONE, HELD_OUT, Explanation, RepairOutcome, Result
from fairtone.io import EXPLAIN, REPAIR, TRANSPOSE
from fairtone.jobs import create_experiment
from fairtone.models import Adapter, model_folders
from fairtone.report.audit import cause_parts, error_parts, repair_parts
from views.audit.listening import offer_listening
from views.audit.retraining import offer_retraining
from views.audit.tabs import name_the_metric


def offer_experiment(kind: str, result: Result, label: str, key: str) -> None:
    """Show the button that starts it, or say why this audit cannot go further."""
    assert result.origin
    if not result.origin.manifest:
        inform(
            "This result holds scores and no recordings. To experiment, choose a corpus and a "
            "model in the sidebar and press **Run audit**."
        )
        return
    if not result.origin.model:
        inform(
            "These outputs come from another system, which cannot be run here. Wrap it in a "
            f"function for `fairtone {kind}`, or write changed copies of the corpus for it with "
            "`fairtone corpus intervene`."
        )
        return
    if not Path(result.origin.manifest).is_file():
        inform(CORPUS_GONE)
        return
    if kind != TRANSPOSE and not result.grouping.can_be_tested:
        inform(
            "This corpus names no speakers, so a cause or a repair cannot be tested. Add a "
            "`speaker` column, or audit it again with **Every clip is another person's**."
        )
        return
    lacks_groups = kind != TRANSPOSE and not result.options.by
    if st.button(
        label, type="primary", key=key, disabled=is_going(kind, result.title) or lacks_groups
    ):
        start_work((kind, result.title), partial(create_experiment, kind, result))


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


def offer_reduction(result: Result) -> None:
    explanation = "Repair the model as it is, or train it further."
    if st.button("Reduce this gap", icon=":material/swap_vert:", help=explanation):
        st.session_state.audit_split_copy = None
        _choose_remedy(result)


def show_fix(result: Result, metric: str) -> None:
    name_the_metric(result, metric)
    if found := result.repair:
        show_parts(repair_parts(result), "audit")
        if found.is_repaired and found.record.model:
            _offer_model(found, found.record.model)
    assert result.origin
    is_fitted = found and tuple(found.record.by) == result.options.by
    if not found or (result.origin.manifest and not is_fitted):
        _offer_repair(result, "audit_repair")
    if result.origin.manifest and result.origin.model and result.breakdown:
        st.markdown("To retrain the model instead, press **Reduce this gap**.")


@st.dialog("Reduce this gap", width="medium")
def _choose_remedy(result: Result) -> None:
    assert result.origin
    _offer_repair(result, "audit_repair_in_dialog")
    st.subheader("Or retrain it", anchor=False)
    if result.breakdown and result.origin.manifest and result.origin.model:
        offer_retraining(result.origin, result.origin.model, result.options.by)
    else:
        st.page_link(
            "views/tradeoffs/tradeoffs.py",
            label="See what each training method did for a singing transcriber",
            icon=":material/arrow_forward:",
        )


def _offer_repair(result: Result, key: str) -> None:
    st.subheader("Repair the model as it is", anchor=False)
    st.markdown(
        "An adapter moves each recording into the range that the model serves best, and maps the "
        "output back. It is fitted on the train and valid speakers, needs no group label in use, "
        "and takes minutes."
    )
    if result.origin and result.origin.manifest and result.origin.split not in ("test", HELD_OUT):
        st.markdown("It is scored on the other speakers alone, so its figures will differ.")
    offer_experiment(REPAIR, result, "Start the repair", key)


def _offer_model(found: RepairOutcome, name: str) -> None:
    st.subheader("Use it", anchor=False)
    st.markdown("The repaired model is listed wherever you choose one, under this name:")
    row = st.container(horizontal=True, vertical_alignment="center")
    row.code(name, None, width="content")
    if name in model_folders():
        # The sidebar has drawn the choice of model already, so only a callback can change it.
        choose = partial(choose_model, name)
        if row.button("Try it on Transcribe", icon=":material/music_note:", on_click=choose):
            go_to("transcribe")
    if group := found.before.worst_group:
        adapter = Adapter.from_dict(found.record.adapter)
        offer_listening(found.result, group, adapter, "Through the adapter", "repair")
