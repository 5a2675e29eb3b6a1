"""Each group's transcriptions against the reference."""

from pathlib import Path

import pandas as pd
import streamlit as st

from components.audit_runs import OwnAudit
from components.common import plain, show_errors
from components.note_view import show_notes
from fairtone.audio import Audio, load_audio
from fairtone.audit.examples import ranked_clips
from fairtone.notes.files import read_notes, read_pitch_track
from fairtone.transcription.summary import errors_finding

_GROUPS_AT_FIRST = 2


def show_examples(shown: OwnAudit, by: list[str], metric: str) -> None:
    groups = ranked_clips(shown.audit, by, metric)
    names = list(groups)
    if len(names) > _GROUPS_AT_FIRST:
        names = st.multiselect("Groups to show", names, names[:_GROUPS_AT_FIRST])
    for name in names:
        with st.container(border=True), show_errors():
            _show_group(shown, name, groups[name], metric)


def _show_group(shown: OwnAudit, group: str, scores: pd.Series, metric: str) -> None:
    middle = (len(scores) - 1) // 2
    ranks = {len(scores) - 1: "best, ", 0: "worst, ", middle: "median, "}
    row = st.selectbox(
        f"**{plain(group)}**: clips from worst to best",
        range(len(scores)),
        index=middle,
        format_func=lambda at: (
            f"{scores.index[at]} ({ranks.get(at, '')}{metric} {scores.iloc[at]:.1%})"
        ),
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
