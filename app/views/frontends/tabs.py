"""The tabs of the Front-ends page. Each says its finding, then shows its figure and its table."""

import pandas as pd
import streamlit as st

from components.common import finding_above, plain, show_figure, show_table
from components.glossary import explain
from components.recordings import Recording
from fairtone.report.frontends import (
    allocation_figure,
    coverage_figure,
    findings,
    glossary,
    in_pairs,
    resolution_figure,
    shapes_figure,
    shift_figure,
    spectrogram_figure,
    tables,
)
from fairtone.studies.frontends import Band, Bank, Window
from views.frontends.cache import excerpt_of, shifts_of, sound_of, voice_of
from views.frontends.controls import pick_window

_DRAWN_AT_ONCE = 4
_COLUMN_HELP = {
    tables.FILTERS_IN_RANGE: glossary.COVERAGE,
    tables.STEP: glossary.STEP,
    tables.SHIFT: glossary.SHIFT,
}


def show_spectrograms(banks: list[Bank], recordings: list[Recording]) -> None:
    for number, pair in enumerate(in_pairs(_pick_drawn(recordings))):
        voices = [voice_of(recording) for recording in pair]
        with finding_above(findings.spacing_finding(banks, voices)):
            excerpts = []
            for column, recording in zip(st.columns(len(pair)), pair, strict=True):
                with column:
                    excerpts.append(excerpt_of(recording, banks, _play(recording)))
            key = f"frontends_spectrograms_{number}"
            show_figure(spectrogram_figure(banks, excerpts), key, glossary.SPECTROGRAMS)


def show_coverage(banks: list[Bank], recordings: list[Recording]) -> None:
    for number, pair in enumerate(in_pairs(_pick_drawn(recordings))):
        voices = [voice_of(recording) for recording in pair]
        _say([findings.coverage_finding(banks, voice) for voice in voices], glossary.COVERAGE)
        show_figure(coverage_figure(banks, voices), key=f"frontends_coverage_{number}")


def show_shifts(banks: list[Bank], recordings: list[Recording]) -> None:
    measured = {
        recording: (voice_of(recording), shifts_of(recording, banks)) for recording in recordings
    }
    for number, pair in enumerate(in_pairs([measured[one] for one in _pick_drawn(recordings)])):
        _say([findings.shift_finding(banks, *voice) for voice in pair], glossary.SHIFT)
        show_figure(shift_figure(banks, pair), key=f"frontends_shift_{number}")
    _table(tables.voice_table(banks, list(measured.values())), "frontends_by_voice.csv")


def show_shapes(banks: list[Bank], band: Band) -> None:
    _say([findings.shape_finding(banks, band)], glossary.SHAPES)
    show_figure(shapes_figure(banks, band), key="frontends_shapes")
    _table(tables.filter_table(banks), "frontend_filters.csv")


def show_allocation(banks: list[Bank], band: Band) -> None:
    _say([findings.allocation_finding(banks, band)], glossary.ALLOCATION)
    show_figure(allocation_figure(banks, band), key="frontends_allocation")
    _table(tables.allocation_table(banks, band), "frontend_allocation.csv")


def show_resolution(banks: list[Bank], band: Band) -> None:
    _say([findings.resolution_finding(banks, band)], glossary.RESOLUTION)
    show_figure(resolution_figure(banks, band), key="frontends_resolution")
    _table(tables.deficit_table(banks), "frontend_deficit.csv")
    st.subheader("The published table, recomputed", anchor=False)
    _say([f"{findings.paper_finding()} {glossary.PUBLISHED}"])
    _table(tables.paper_table(), "mel_deficit_recomputed.csv")


def _say(sentences: list[str], explanation: str | None = None) -> None:
    tooltip = "\n\n".join(filter(None, [explanation, explain(*sentences)]))
    st.markdown("  \n".join(map(plain, sentences)), help=tooltip or None)


def _table(table: pd.DataFrame, file_name: str) -> None:
    decimal = set(table.select_dtypes("float"))
    config = {
        name: st.column_config.NumberColumn(
            format="%.1f" if name in decimal else "%d", help=_COLUMN_HELP.get(name)
        )
        for name in table.select_dtypes("number")
    }
    show_table(table, file_name, column_config=config)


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


def _play(recording: Recording) -> Window:
    """Show a player, and return the part of the recording that it plays."""
    player = st.empty()
    window_s = pick_window(recording)
    player.audio(sound_of(recording, window_s), alt=recording.name)
    return window_s
