"""The transposition test for one recording."""

from pathlib import Path

import pandas as pd
import streamlit as st

from components.common import finding_above, show_errors, show_figure, show_table
from components.recordings import Recording
from fairtone.auditing import recording_curve
from fairtone.io import Notes
from fairtone.models import load_model, model_stamp
from fairtone.report.audit import SHIFT_KEY, shift_figure, shift_finding


def offer_transposition_test(recording: Recording, model: str, reference: Notes | None) -> None:
    basis = "its own unshifted notes" if reference is None else "the reference notes"
    st.markdown(
        "Would the model do as well if this voice were lower or higher? The recording is moved "
        f"from -12 to +12 semitones, and scored against {basis} at the model's own thresholds."
    )
    # The request is in the address and the curve in a cache, so no click or reload loses it.
    request = f"{model} {recording.digest[:20]}"
    if st.button("Run transposition test"):
        st.query_params["transposed"] = request
    if st.query_params.get("transposed") != request:
        return
    with show_errors():
        notes = None if reference is None else reference.to_dataframe()
        curve = _curve(recording.digest, *model_stamp(model), notes, recording)
        metric = "Agreement" if reference is None else "COnP"
        with finding_above(shift_finding(curve, metric)):
            show_figure(shift_figure(curve, metric))
        st.caption(SHIFT_KEY)
        show_table(
            curve[["semitones", "round_trip", "score"]].round(4),
            "transposition.csv",
            column_config={"score": st.column_config.NumberColumn(format="percent")},
        )


@st.cache_data(max_entries=16, show_spinner="Transposing…")
def _curve(
    digest: str,
    model: Path,
    modified_ns: int,
    reference: pd.DataFrame | None,
    _recording: Recording,
) -> pd.DataFrame:
    return recording_curve(
        _recording.name, _recording.audio, load_model(model), _recording.reference
    )
