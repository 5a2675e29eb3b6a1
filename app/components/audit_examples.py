"""Each group's transcriptions against the reference."""

from pathlib import Path

import pandas as pd
import streamlit as st

from components.audit_runs import OwnAudit, Shown
from components.common import plain, show_errors
from components.note_view import show_notes
from fairtone.audio import Audio, load_audio
from fairtone.audit.findings import Findings
from fairtone.audit.why import ranked_clips
from fairtone.notes.files import read_notes, read_pitch_track
from fairtone.transcription.summary import errors_finding

_GROUPS_AT_FIRST = 2


def show_examples(found: Findings, shown: Shown, metric: str) -> None:
    if not isinstance(shown, OwnAudit):
        st.info(
            "This result holds scores, and no recordings or labels. "
            "Choose a corpus in the sidebar and press **Run audit** to see and hear each group's.",
            icon=":material/info:",
        )
        return
    groups = ranked_clips(found.audit, found.by, metric)
    names = list(groups)
    if len(names) > _GROUPS_AT_FIRST:
        names = st.multiselect("Groups to show", names, names[:_GROUPS_AT_FIRST])
    for name in names:
        with st.container(border=True), show_errors():
            _show_group(shown, name, groups[name], metric)


def _show_group(shown: OwnAudit, group: str, scores: pd.Series, metric: str) -> None:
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
    clip = next(clip for clip in shown.corpus.clips if clip.name == scores.index[row])
    notes = shown.audit.estimates[clip.name]
    reference = read_notes(clip.notes) if clip.notes else None
    if reference is None:
        st.markdown("This clip has no reference notes. The line is its labelled pitch.")
    else:
        st.markdown(errors_finding(reference, notes))
    show_notes(
        _load(clip.audio, clip.audio.exists() and clip.audio.stat().st_mtime_ns),
        notes,
        key=f"audit_{group}",
        track=read_pitch_track(clip.f0) if clip.f0 and reference is None else None,
        reference=reference,
        height_px=340,
    )


@st.cache_resource(max_entries=8, show_spinner=False)
def _load(path: Path, modified_ns: int) -> Audio:
    return load_audio(path)
