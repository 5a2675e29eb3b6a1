"""The Front-ends page's Voices tab: recordings through each front-end."""

import math
from collections.abc import Sequence

import streamlit as st

from components.common import finding_above, show_figure, warn
from components.corpora import progress_bar
from components.page_parts import show_parts, show_views
from components.recordings import Recording, cached, transcription_of
from fairtone.io import encode_audio
from fairtone.report import frontends as report
from fairtone.studies import frontends as study
from fairtone.studies.frontends import Bank, Window

_DRAWN_AT_ONCE = 4
_LONG_S = 40
_WINDOW_LENGTHS_S = {"10 s": 10, "30 s": 30, "All": math.inf}


def show_voices(banks: list[Bank], recordings: list[Recording], judged: Recording) -> None:
    """The caveats of the ``judged`` recording already stand above the tabs."""

    def pairs() -> list[Sequence[Recording]]:
        drawn = _pick_drawn(recordings)
        warn_of([recording for recording in drawn if recording is not judged])
        return report.in_pairs(drawn)

    def show_spectrograms() -> None:
        for number, pair in enumerate(pairs(), start=1):
            voices = list(map(_voice, pair))
            with finding_above(report.spacing_finding(banks, voices)):
                excerpts = []
                for column, recording in zip(st.columns(len(pair)), pair, strict=True):
                    with column:
                        excerpts.append(_play_excerpt(recording, banks))
                figure = report.spectrogram_figure(banks, voices, excerpts)
                show_figure(figure, f"frontends-spectrograms-{number}", report.SPECTROGRAM_KEY)

    def show_coverage() -> None:
        for number, pair in enumerate(pairs(), start=1):
            parts = report.coverage_parts(banks, list(map(_voice, pair)), f"coverage-{number}")
            show_parts(parts, "frontends")

    def show_shifts() -> None:
        for number, pair in enumerate(pairs(), start=1):
            show_parts(report.shift_parts(banks, *measure(pair), f"shift-{number}"), "frontends")
        show_parts(report.table_parts(banks, *measure(recordings)), "frontends")

    def measure(chosen: Sequence[Recording]) -> tuple[list[study.Voice], list[study.Shifts]]:
        return list(map(_voice, chosen)), [_shifts(recording, banks) for recording in chosen]

    views = {
        "Spectrograms": show_spectrograms,
        "Filters in the sung range": show_coverage,
        "Response to a quarter tone": show_shifts,
    }
    show_views(views, "voices")


def warn_of(recordings: list[Recording]) -> None:
    # The container is always there, so that what follows keeps its place.
    with st.container():
        warn([caveat.text for recording in recordings for caveat in _voice(recording).caveats])


def pick_window(recording: Recording) -> Window:
    """Offer a part of a long recording. A short one is shown whole."""
    duration_s = recording.audio.duration_s
    if duration_s <= _LONG_S:
        return 0.0, duration_s
    key = recording.name
    with st.container(horizontal=True):
        length = st.segmented_control(
            "Time window",
            _WINDOW_LENGTHS_S,
            default="30 s",
            required=True,
            key=f"frontends_length_{key}",
            bind="query-params",
            help="What is drawn and played. The findings are of the whole recording.",
        )
        length_s = min(_WINDOW_LENGTHS_S[length], duration_s)
        start_s = st.slider(
            "Starting at (s)",
            0,
            math.floor(duration_s - min(_WINDOW_LENGTHS_S.values())) + 1,
            disabled=length_s == duration_s,
            key=f"frontends_start_{key}",
            bind="query-params",
        )
    # Near the end the window stops moving, and keeps its length.
    end_s = min(start_s + length_s, duration_s)
    return end_s - length_s, end_s


def _pick_drawn(recordings: list[Recording]) -> list[Recording]:
    """Draw a few recordings at a time, since each adds many panels to the browser's work."""
    count = len(recordings)
    if count <= _DRAWN_AT_ONCE:
        return recordings
    first = st.selectbox(
        "Recordings drawn",
        range(0, count, _DRAWN_AT_ONCE),
        format_func=lambda at: f"{at + 1} to {min(at + _DRAWN_AT_ONCE, count)} of {count}",
        key="frontends_first_drawn",
        bind="query-params",
        width=220,
    )
    return recordings[first : first + _DRAWN_AT_ONCE]


def _play_excerpt(recording: Recording, banks: list[Bank]) -> study.Excerpt:
    """Show a player, and return the part of the recording that it plays."""
    player = st.empty()
    window_s = pick_window(recording)
    player.audio(_sound(recording, window_s), alt=recording.name)
    spectrograms = {
        bank.name: _spectrogram(recording, bank, window_s)
        for bank in progress_bar("Front-end")(banks)
    }
    track = study.track_within(transcription_of(recording).pitch_track, window_s)
    return study.Excerpt(window_s, spectrograms, track)


@cached()
def _voice(recording: Recording) -> study.Voice:
    transcription = transcription_of(recording)
    return study.measure_voice(recording.name, recording.audio, transcription, recording.damage)


@cached()
def _spectrogram(recording: Recording, bank: Bank, window_s: Window) -> study.Spectrogram:
    return study.spectrogram(bank, recording.audio, window_s)


@cached()
def _shifts(recording: Recording, banks: list[Bank]) -> study.Shifts:
    return study.quarter_tone_shifts(banks, recording.audio)


@cached(max_entries=8)
def _sound(recording: Recording, window_s: Window) -> bytes:
    return encode_audio(recording.audio.excerpt(*window_s))
