"""The transposition test for one recording."""

import streamlit as st

from components.common import finding_above, show_errors, show_figure, show_table
from components.recordings import Recording
from fairtone.auditing import recording_curve
from fairtone.io import Notes
from fairtone.models import load_model
from fairtone.report.audit import SHIFT_KEY, shift_figure, shift_finding


def offer_transposition_test(recording: Recording, model: str, reference: Notes | None) -> None:
    basis = "its own unshifted notes" if reference is None else "the reference notes"
    st.markdown(
        "Would the model do as well if this voice were lower or higher? The recording is moved "
        f"from -12 to +12 semitones, and scored against {basis} at the model's own thresholds."
    )
    key = (recording.digest, model, id(reference))
    if st.button("Run transposition test"):
        with show_errors(), st.spinner("Transposing…"):
            curve = recording_curve(recording.name, recording.audio, load_model(model), reference)
            st.session_state.transcribe_curve = key, curve
    made_for, curve = st.session_state.get("transcribe_curve", (None, None))
    if made_for == key:
        metric = "Agreement" if reference is None else "COnP"
        with finding_above(shift_finding(curve, metric)):
            show_figure(shift_figure(curve, metric))
        st.caption(SHIFT_KEY)
        show_table(
            curve[["semitones", "round_trip", "score"]].round(4),
            "transposition.csv",
            column_config={"score": st.column_config.NumberColumn(format="percent")},
        )
