"""A transcription to look at and to hear."""

import math

import streamlit as st

from components.common import show_figure
from fairtone.io import Audio, Notes, encode_audio, play_notes
from fairtone.pitch import PitchTrack
from fairtone.report.notes import piano_roll

# Past this, notes are too narrow to read and sound is slow to make.
_WINDOW_S = 40


def show_notes(
    audio: Audio,
    notes: Notes,
    *,
    key: str,
    track: PitchTrack | None = None,
    reference: Notes | None = None,
    height_px: int = 480,
    identity: str = "",
) -> None:
    """The roll keeps its zoom for as long as the window and the recording's ``identity`` stay."""
    window_s = _pick_window(audio.duration_s, key)
    roll = piano_roll(
        audio, notes, window_s, track=track, reference=reference, height_px=height_px
    )
    roll.update_layout(uirevision=f"{identity} {window_s}" if identity else None)
    show_figure(roll, key=f"{key}_roll")
    sounds = {"Recording": audio.excerpt(*window_s), "Notes": play_notes(notes, *window_s)}
    if reference is not None:
        sounds["Reference notes"] = play_notes(reference, *window_s)
    players = st.container(horizontal=True)
    for label, sound in sounds.items():
        with players.container(width=320, gap="xsmall"):
            st.caption(label)
            st.audio(encode_audio(sound))


def _pick_window(duration_s: float, key: str) -> tuple[float, float]:
    if duration_s <= 1.5 * _WINDOW_S:
        return 0.0, duration_s
    start_s = st.slider(
        f"Show {_WINDOW_S} seconds from",
        max_value=math.ceil(duration_s - _WINDOW_S),
        format="%d s",
        key=f"{key}_start_{duration_s}",
    )
    return start_s, min(start_s + _WINDOW_S, duration_s)
