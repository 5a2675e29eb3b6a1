"""Choosing recordings. An upload is there on every page, for that person alone."""

import hashlib
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import streamlit as st

from components.common import plain, show_error, warn
from fairtone import limits
from fairtone.corpus import demo_clips
from fairtone.errors import InputError, collecting_warnings
from fairtone.io import Audio, Notes, load_audio, read_notes
from fairtone.models import DEFAULT_MODEL, Transcription, load_transcriber, model_stamp
from fairtone.report.notes import range_warning


@dataclass(frozen=True, eq=False)
class Recording:
    """``digest`` stands for the audio in cache keys."""

    name: str
    digest: str
    audio: Audio
    reference: Notes | None = None


def pick_recordings() -> list[Recording]:
    """Offer uploads, the microphone and the demo. The newest uploads start out chosen."""
    recordings = _offer()
    st.session_state.setdefault("recordings_several", list(_demo())[:2])
    names = st.multiselect(
        "Recordings to show", recordings, key="recordings_several", persist_state="session"
    )
    _offer_to_forget()
    return [recordings[name] for name in names]


def pick_recording() -> Recording:
    recordings = _offer()
    name = st.selectbox("Recording", recordings, key="recordings_one", persist_state="session")
    _offer_to_forget()
    return recordings[name]


def pick_reference(recording: Recording) -> Notes | None:
    """Offer to upload reference notes. They stay with their own recording."""
    references = st.session_state.setdefault("recordings_references", {})
    if recording.digest not in references:
        upload = st.file_uploader(
            "Reference notes (optional)",
            key=f"recordings_reference_{recording.digest}",
            help="To score against: MIDI, or a table with onset_s, offset_s and pitch_midi.",
        )
        if not upload:
            return recording.reference
        notes = read_notes(upload.getvalue(), name=upload.name)
        notes.check_fits(recording.audio.duration_s, upload.name)
        references[recording.digest] = upload.name, notes
        st.rerun()
    name, notes = references[recording.digest]
    st.button(
        f"Remove reference {plain(name)}",
        on_click=references.pop,
        args=(recording.digest,),
        icon=":material/close:",
    )
    return notes


def transcription_of(recording: Recording, model: str = DEFAULT_MODEL) -> Transcription:
    """Run a model on a recording, once however many pages and sliders ask."""
    return _transcription(recording.digest, *model_stamp(model), recording.audio)


def range_warning_of(recording: Recording, model: str) -> str:
    return _range_warning(recording.digest, *model_stamp(model), recording.audio) or ""


@st.cache_resource(max_entries=64, show_spinner="Checking the range of pitch…")
def _range_warning(digest: str, model: Path, modified_ns: int, _audio: Audio) -> str | None:
    return range_warning(_audio, load_transcriber(model).network.config)


@st.cache_resource(max_entries=64, show_spinner="Listening…")
def _transcription(digest: str, model: Path, modified_ns: int, _audio: Audio) -> Transcription:
    return load_transcriber(model).transcription(_audio)


@st.cache_resource(max_entries=1, show_spinner=False)
def _demo() -> dict[str, Recording]:
    return {
        name: Recording(name, name, load_audio(clip.audio), read_notes(clip.notes))
        for name, clip in demo_clips().items()
        if clip.notes
    }


def _own() -> dict[str, Recording]:
    return st.session_state.setdefault("recordings_own", {})


def _offer() -> dict[str, Recording]:
    # New keys empty the widgets once their files are taken, so that each is listed only once.
    turn = st.session_state.setdefault("recordings_turn", 0)
    upload_key, microphone_key = f"recordings_upload_{turn}", f"recordings_microphone_{turn}"
    st.file_uploader(
        "Upload recordings",
        accept_multiple_files=True,
        key=upload_key,
        on_change=lambda: _take([(f.name, f.getvalue()) for f in st.session_state[upload_key]]),
        help="One voice, unaccompanied. WAV, FLAC, MP3, M4A, Ogg or WebM.",
    )
    if problems := st.session_state.get("recordings_problems"):
        for problem in problems:
            show_error(problem)
        st.button("Dismiss", on_click=problems.clear, type="tertiary", icon=":material/close:")
    warn(st.session_state.get("recordings_skips", []))
    st.audio_input(
        "Or sing now",
        key=microphone_key,
        on_change=lambda: _take([("Microphone", st.session_state[microphone_key].getvalue())]),
    )
    return _own() | _demo()


def _take(files: list[tuple[str, bytes]]) -> None:
    names, problems = [], []
    skips: list[str] = []
    for name, data in files:
        try:
            with collecting_warnings(skips):
                names.append(_keep(name, data))
        except InputError as error:
            problems.append(str(error))
    st.session_state.recordings_turn += 1
    st.session_state.recordings_problems = problems
    st.session_state.recordings_skips = skips
    if names:
        # Files that come one by one add up, so that two voices can be put side by side.
        shown = [name for name in st.session_state.get("recordings_several", []) if name in _own()]
        st.session_state.recordings_several = list(dict.fromkeys(shown + names))
        st.session_state.recordings_one = names[0]


def _keep(name: str, data: bytes) -> str:
    """Store a recording under a name that no other has, and return that name."""
    digest, taken = hashlib.sha256(data).hexdigest(), _own() | _demo()
    candidates = (name if number == 1 else f"{name} ({number})" for number in count(1))
    free = next(c for c in candidates if c not in taken or taken[c].digest == digest)
    audio = load_audio(data, name=name)
    held_s = sum(kept.audio.duration_s for kept in _own().values() if kept.name != free)
    if held_s + audio.duration_s > limits.MAX_HELD_S:
        raise InputError(
            f"{name} would take your recordings past {limits.MAX_HELD_S / 3600:g} hours in all. "
            "Remove the others first, or add them all as a corpus."
        )
    _own()[free] = Recording(free, digest, audio)
    return free


def _offer_to_forget() -> None:
    def forget() -> None:
        _own().clear()
        st.session_state.recordings_problems = []
        st.session_state.recordings_skips = []
        st.session_state.pop("recordings_references", None)
        st.session_state.recordings_several = list(_demo())[:2]
        st.session_state.recordings_one = next(iter(_demo()))

    if _own():
        st.button(
            "Remove my recordings", on_click=forget, type="tertiary", icon=":material/delete:"
        )
