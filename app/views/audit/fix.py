"""The third step: a repair, which takes minutes, and retraining."""

from functools import partial

import streamlit as st

from components.choices import choose_model, go_to
from components.page_parts import show_parts
from fairtone.auditing import HELD_OUT, RepairOutcome, Result
from fairtone.io import REPAIR
from fairtone.models import Adapter, model_folders
from fairtone.report.audit import repair_parts
from views.audit.experiments import offer_experiment
from views.audit.listening import offer_listening
from views.audit.retraining import offer_retraining
from views.audit.tabs import name_the_metric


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
