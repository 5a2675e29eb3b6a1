"""The costly steps of the Front-ends page, each done once for a recording and a bank."""

from dataclasses import astuple

import streamlit as st

from components.progress import progress_bar
from components.recordings import Recording, transcription_of
from fairtone.io import Audio, encode_audio
from fairtone.studies.frontends import (
    Bank,
    Excerpt,
    Shifts,
    Spectrogram,
    Voice,
    Window,
    quarter_tone_shifts,
    spectrogram,
    track_within,
)


def voice_of(recording: Recording) -> Voice:
    return Voice.of(recording.name, recording.audio, transcription_of(recording).pitch_track)


def excerpt_of(recording: Recording, banks: list[Bank], window_s: Window) -> Excerpt:
    spectrograms = {
        bank.name: _spectrogram(recording.digest, _key(bank), window_s, bank, recording.audio)
        for bank in progress_bar("Front-end")(banks)
    }
    track = track_within(transcription_of(recording).pitch_track, window_s)
    return Excerpt(voice_of(recording), window_s, spectrograms, track)


def shifts_of(recording: Recording, banks: list[Bank]) -> Shifts:
    return _shifts(recording.digest, tuple(map(_key, banks)), banks, recording.audio)


def sound_of(recording: Recording, window_s: Window) -> bytes:
    return _sound(recording.digest, window_s, recording.audio)


def _key(bank: Bank) -> tuple[object, ...]:
    return bank.name, *astuple(bank.options)


@st.cache_resource(max_entries=256, show_spinner=False)
def _spectrogram(
    digest: str, bank_key: object, window_s: Window, _bank: Bank, _audio: Audio
) -> Spectrogram:
    return spectrogram(_bank, _audio, window_s)


@st.cache_resource(max_entries=256, show_spinner=False)
def _shifts(digest: str, bank_keys: object, _banks: list[Bank], _audio: Audio) -> Shifts:
    return quarter_tone_shifts(_banks, _audio)


@st.cache_resource(max_entries=8, show_spinner=False)
def _sound(digest: str, window_s: Window, _audio: Audio) -> bytes:
    return encode_audio(_audio.excerpt(*window_s))
