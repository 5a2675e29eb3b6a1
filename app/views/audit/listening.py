"""One clip before and after a change, beside what the model made of each."""

from pathlib import PurePath

import streamlit as st

from components.common import plain, say, show_errors, show_figure
from fairtone.auditing import Result, audited_model, heard_as, with_groups
from fairtone.corpus import Clip
from fairtone.interventions import Intervention, Unchanged
from fairtone.io import Audio, encode_audio
from fairtone.models import Adapter, Model
from fairtone.report.notes import errors_finding, piano_roll
from fairtone.tasks import Label
from views.audit.results import corpus_of

_SHOWN_S = 20


def offer_listening(
    result: Result, group: str, change: Intervention | Adapter, title: str, key: str
) -> None:
    names = with_groups(result, result.clips[["audio"]]).query("group == @group")["audio"]
    name = st.selectbox(
        f"A clip of {plain(group)}",
        names,
        format_func=lambda name: "/".join(PurePath(name).parts[-2:]),
        key=f"{key}_clip",
        width=480,
    )
    with show_errors():
        clip = next(clip for clip in corpus_of(result).clips if clip.name == name)
        versions = {"As recorded": Unchanged(), title: change}
        for column, (label, version) in zip(st.columns(2), versions.items(), strict=True):
            with column:
                audio, estimate = _heard(id(result), name, repr(version), result, clip, version)[0]
                st.markdown(f"**{plain(label)}**")
                st.audio(encode_audio(audio.excerpt(0, _SHOWN_S)))
                _show_estimate(result, clip, estimate, f"{key}_{label}")
        if result.breakdown:
            st.caption("Both are drawn over the original, so the changed notes are moved back.")


def _show_estimate(result: Result, clip: Clip, estimate: Label, key: str) -> None:
    if result.label_columns:
        reference = result.clips.set_index("audio").loc[clip.name, result.label_columns[0]]
        st.text(f"Model: {estimate}\nReference: {reference}")
        return
    audio, reference = clip.load_audio(), clip.load_notes()
    assert estimate.notes is not None
    if reference is not None:
        say(errors_finding(reference, estimate.notes))
    roll = piano_roll(
        audio,
        estimate.notes,
        (0, min(audio.duration_s, _SHOWN_S)),
        track=clip.load_track() if reference is None else None,
        reference=reference,
        height_px=300,
    )
    show_figure(roll, key=key)


@st.cache_resource(max_entries=16, show_spinner="Running the model…")
def _heard(
    result_id: int,
    name: str,
    version: str,
    _result: Result,
    _clip: Clip,
    _change: Intervention | Adapter,
) -> tuple[tuple[Audio, Label], Result]:
    """The entry holds the result, so no other object can come to have its id."""
    assert _result.origin
    model = _model(_result.origin.model, _result.origin.model_fingerprint, _result)
    return heard_as(_result, model, _clip, _change), _result


@st.cache_resource(max_entries=1, show_spinner=False)
def _model(name: str | None, fingerprint: str | None, _result: Result) -> Model:
    return audited_model(_result, corpus_of(_result))
