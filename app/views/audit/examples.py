"""Each group's transcriptions against the reference."""

from pathlib import Path

import pandas as pd
import streamlit as st

from components.common import inform, plain, say, show_errors
from components.note_view import show_notes
from fairtone.auditing import Result, ranked_clips
from fairtone.corpus import Clip, files_stamp
from fairtone.io import Audio, load_audio
from fairtone.report.notes import errors_finding
from fairtone.tasks import Melody
from views.audit.results import corpus_of

_GROUPS_AT_FIRST = 2


def show_examples(result: Result, metric: str) -> None:
    if not (result.origin and result.origin.manifest):
        inform(
            "This result holds scores, and no recordings or labels. "
            "Choose a corpus in the sidebar and press **Run audit** to see and hear each group's."
        )
        return
    clips = {clip.name: clip for clip in corpus_of(result).clips}
    groups = ranked_clips(result, metric)
    names = list(groups)
    if len(names) > _GROUPS_AT_FIRST:
        names = st.multiselect("Groups to show", names, names[:_GROUPS_AT_FIRST])
    for name in names:
        with st.container(border=True), show_errors():
            _show_group(result, clips, name, groups[name], metric)


def _show_group(
    result: Result, clips: dict[str, Clip], group: str, scores: pd.Series, metric: str
) -> None:
    rows = {"Worst": 0, "Median": (len(scores) - 1) // 2, "Best": len(scores) - 1}
    controls = st.container(horizontal=True, vertical_alignment="bottom")
    rank = controls.segmented_control(
        f"**{plain(group)}**", list(rows), default="Median", required=True, key=f"rank_{group}"
    )
    row = controls.selectbox(
        f"A clip of {plain(group)}",
        range(len(scores)),
        index=rows[rank],
        format_func=lambda at: f"{scores.index[at]} ({metric} {scores.iloc[at]:.1%})",
        label_visibility="collapsed",
    )
    clip = clips[scores.index[row]]
    estimate, reference = result.estimates[clip.name], clip.load_notes()
    assert isinstance(estimate, Melody) and estimate.notes is not None
    notes = estimate.notes
    if reference is None:
        st.markdown("This clip has no reference notes. The line is its labelled pitch.")
    else:
        say(errors_finding(reference, notes))
    show_notes(
        _load(clip.audio, files_stamp([clip.audio])),
        notes,
        key=f"audit_{group}",
        track=clip.load_track() if reference is None else None,
        reference=reference,
        height_px=340,
        identity=str(clip.audio),
    )


@st.cache_resource(max_entries=8, show_spinner=False)
def _load(path: Path, stamp: int) -> Audio:
    return load_audio(path)
