"""Choosing recordings. An upload is there on every page, until removed."""

import hashlib
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import count
from operator import attrgetter
from pathlib import Path, PurePath

import streamlit as st

from components.common import plain, show_error
from fairtone import limits
from fairtone.corpus import demo_clips
from fairtone.errors import InputError, collecting_warnings, noting
from fairtone.io import Audio, KeptFiles, Notes, load_audio, read_notes
from fairtone.models import (
    DEFAULT_MODEL,
    Transcription,
    load_transcriber,
    model_stamp,
    range_warning,
)
from fairtone.studies.frontends import Bank, is_silent

_ONE, _SEVERAL = "recording", "recordings"


@dataclass(frozen=True, eq=False)
class Recording:
    """``damage`` has the warnings that decoding it gave."""

    name: str
    digest: str
    path: Path
    synthetic_notes: Notes | None = None
    damage: tuple[str, ...] = ()

    @cached_property
    def audio(self) -> Audio:
        with collecting_warnings([]):
            return load_audio(self.path, name=self.name)

    @property
    def reference(self) -> Notes | None:
        """The reference that was uploaded for it, or else a synthetic voice's own notes."""
        kept = KeptFiles("references").by_name().get(self.digest)
        return _notes(kept.path, kept.about["file_name"]) if kept else self.synthetic_notes


# A cache that knows a recording by its name and content, and holds on to neither it nor a bank.
cached = partial(
    st.cache_resource,
    max_entries=256,
    show_spinner=False,
    hash_funcs={Recording: attrgetter("name", "digest"), Bank: repr},
)


def pick_recordings() -> list[Recording]:
    """Offer uploads, the microphone and the demo. The newest uploads start out chosen."""
    recordings = _offer()
    first = list(_uploads())[-2:] or list(_demo())[:2]
    names = st.multiselect(
        "Recordings to show", recordings, first, key=_SEVERAL, bind="query-params"
    )
    _offer_to_forget()
    return [recordings[name] for name in names]


def pick_recording() -> Recording:
    recordings = _offer()
    newest = max(len(_uploads()) - 1, 0)
    name = st.selectbox("Recording", recordings, newest, key=_ONE, bind="query-params")
    _offer_to_forget()
    return recordings[name]


def pick_reference(recording: Recording) -> Notes | None:
    """Offer to upload reference notes. They stay with their own recording, on every page."""
    references = KeptFiles("references")
    if kept := references.by_name().get(recording.digest):
        label = f"Remove reference {plain(kept.about['file_name'])}"
        st.button(label, on_click=kept.remove, icon=":material/close:")
    elif upload := st.file_uploader(
        "Reference notes (optional)",
        key=f"recordings_reference_{recording.digest}",
        help="To score against: MIDI, or a table with onset_s, offset_s and pitch_midi.",
    ):
        notes = read_notes(upload.getvalue(), name=upload.name)
        if not len(notes):
            raise InputError(f"{upload.name} has no notes, so there is nothing to score against.")
        notes.check_fits(recording.audio.duration_s, upload.name)
        references.keep(recording.digest, upload.getvalue(), file_name=upload.name)
        st.rerun()
    return recording.reference


def transcription_of(recording: Recording, model: str = DEFAULT_MODEL) -> Transcription:
    """Run a model on a recording, once however many pages and sliders ask."""
    return _transcription(recording, *model_stamp(model))


def range_warning_of(recording: Recording, model: str) -> str:
    return _range_warning(recording, *model_stamp(model))


@cached(max_entries=64, show_spinner="Listening…")
def _transcription(recording: Recording, model: Path, modified_ns: int) -> Transcription:
    return load_transcriber(model).transcription(recording.audio)


@cached(show_spinner="Checking the range of pitch…")
def _range_warning(recording: Recording, model: Path, modified_ns: int) -> str:
    return range_warning(recording.audio, load_transcriber(model).network.config)


@cached()
def _demo() -> dict[str, Recording]:
    return {
        name: Recording(name, name, clip.audio, read_notes(clip.notes))
        for name, clip in demo_clips().items()
        if clip.notes
    }


@cached()
def _notes(path: Path, name: str) -> Notes:
    return read_notes(path.read_bytes(), name=name)


def _uploads() -> dict[str, Recording]:
    """The session holds each one that it has listed, so that it is decoded once."""
    earlier, held = st.session_state.get("recordings_held", {}), {}
    for file in KeptFiles("recordings").by_name().values():
        damage = tuple(file.about.get("damage", ()))
        recording = Recording(file.name, file.digest, file.path, damage=damage)
        held[file.path] = earlier.get(file.path, recording)
    st.session_state.recordings_held = held
    return {recording.name: recording for recording in held.values()}


def _offer() -> dict[str, Recording]:
    state = st.session_state
    # The uploader keeps its list, since only that names the files that the browser turned down.
    upload_key = f"recordings_upload_{state.setdefault('recordings_removals', 0)}"
    microphone_key = f"recordings_microphone_{state.setdefault('recordings_takes', 0)}"

    def take_uploads() -> None:
        taken = state.setdefault("recordings_taken", set())
        if new := [file for file in state[upload_key] or () if file.file_id not in taken]:
            taken.update(file.file_id for file in new)
            _take([(file.name, file.getvalue()) for file in new])

    def take_microphone() -> None:
        state.recordings_takes += 1
        _take([("Microphone", state[microphone_key].getvalue())])

    st.file_uploader(
        "Upload recordings",
        accept_multiple_files=True,
        key=upload_key,
        on_change=take_uploads,
        help="One singer, with or without backing. WAV, FLAC, MP3, M4A, Ogg or WebM. "
        f"They are kept on this machine, up to {limits.MAX_HELD_S / 3600:g} hours and "
        f"{limits.MAX_HELD_BYTES / 1e9:g} GB, until you remove them.",
    )
    if problems := state.get("recordings_problems"):
        for problem in problems:
            show_error(problem)
        st.button("Dismiss", on_click=problems.clear, type="tertiary", icon=":material/close:")
    st.audio_input("Or sing now", key=microphone_key, on_change=take_microphone)
    return _uploads() | _demo()


def _take(files: list[tuple[str, bytes]]) -> None:
    state, names = st.session_state, []
    state.recordings_problems = []
    for name, data in files:
        with noting(state.recordings_problems):
            names.append(_keep(name, data))
    if names:
        uploads = _uploads()
        # Files that come one by one add up, so that two voices can be put side by side.
        shown = [name for name in state.get(_SEVERAL, []) if name in uploads]
        shown = list(dict.fromkeys(shown + names))
        shown.sort(key=lambda name: is_silent(uploads[name].audio))
        state[_SEVERAL], state[_ONE] = shown, next(name for name in shown if name in names)


def _keep(name: str, data: bytes) -> str:
    """Store a recording under a stem that no other has, since its downloads are named after it."""
    files, path = KeptFiles("recordings"), PurePath(name)
    digest = hashlib.sha256(data).hexdigest()
    taken = {PurePath(one.name).stem.casefold(): one for one in (_uploads() | _demo()).values()}
    stem, numbers = path.stem, count(2)
    while namesake := taken.get(stem.casefold()):
        if namesake.digest == digest:
            return namesake.name
        stem = f"{path.stem} ({next(numbers)})"
    damage: list[str] = []
    with collecting_warnings(damage):
        audio = load_audio(data, name=name)
    held_s = sum(kept.about["duration_s"] for kept in files.by_name().values())
    if held_s + audio.duration_s > limits.MAX_HELD_S:
        raise InputError(
            f"{name} would take your recordings past {limits.MAX_HELD_S / 3600:g} hours in all. "
            "Remove the others first, or add them all as a corpus."
        )
    kept = files.keep(stem + path.suffix, data, duration_s=audio.duration_s, damage=damage)
    # It has just been decoded.
    vars(_uploads()[kept.name])["audio"] = audio
    return kept.name


def _offer_to_forget() -> None:
    def forget() -> None:
        for kind in "recordings", "references":
            KeptFiles(kind).remove_all()
        state = st.session_state
        state.recordings_removals += 1
        state.recordings_problems = []
        state[_SEVERAL], state[_ONE] = list(_demo())[:2], next(iter(_demo()))

    if _uploads():
        st.button(
            "Remove my recordings", on_click=forget, type="tertiary", icon=":material/delete:"
        )
