"""What each front-end offers a voice, and the whole comparison of some recordings."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import astuple
from functools import partial
from typing import TypeVar

import pandas as pd
import plotly.graph_objects as go

from fairtone.pitch import hz_to_midi, note_name
from fairtone.report import style
from fairtone.report.blocks import Caption, Heading, NamedTable, Part, Plot, with_caveats
from fairtone.report.frontends import filters
from fairtone.report.frontends.filters import joined, value_range
from fairtone.report.frontends.spectrograms import (
    MAX_NAME_CHARS,
    SPECTROGRAM_KEY,
    spectrogram_figure,
)
from fairtone.report.pitch import pitch_text
from fairtone.studies.frontends.banks import Band, Bank
from fairtone.studies.frontends.voices import RANGE_QUANTILES, Comparison, Shifts, Voice

Item = TypeVar("Item")

_COVERAGE_KEY = (
    f"The sung range holds the middle {RANGE_QUANTILES[1] - RANGE_QUANTILES[0]:.0%} of the pitch "
    "that Fairtone's model hears in the whole recording. A filter counts if its centre lies "
    "inside. A wider melody gathers more filters, so compare voices by the step between filters. "
    "Harmonics above the range also carry pitch, and are not counted."
)
_TABLE_KEY = (
    "Filters in range are centred within the sung range. The step is the interval between "
    "neighbouring filter centres, interpolated at the median pitch."
)
_SHIFT_KEY = (
    "The recording is raised by a quarter tone (50 cents), and the mean change of the bands that "
    "carry the voice is measured in dB over its loudest six seconds. A larger change is easier "
    "for a model to see. It is measured before compression, so PCEN makes no difference."
)
# Voices a semitone apart differ by less than this through any bank.
_ALIKE_RATIO = 1.2


def report_parts(comparison: Comparison) -> list[Part]:
    """Return the page's findings, figures and tables, in one column."""
    banks, band = comparison.banks, Band()
    parts: list[Part] = []
    for pair in in_pairs(comparison.files):
        voices, shifts = [file.voice for file in pair], [file.shifts for file in pair]
        excerpts = [file.excerpt for file in pair if file.excerpt]
        parts += [
            Heading(" and ".join(voice.name for voice in voices)),
            spacing_finding(banks, voices),
            Plot(partial(spectrogram_figure, banks, voices, excerpts), SPECTROGRAM_KEY),
            *coverage_parts(banks, voices),
            *shift_parts(banks, voices, shifts),
            *table_parts(banks, voices, shifts),
        ]
    parts += [Heading("Allocation"), *filters.allocation_parts(banks, band)]
    parts += [Heading("Filter shapes"), *filters.shape_parts(banks, band)]
    parts += [Heading("Resolution against the ear"), *filters.resolution_parts(banks, band)]
    parts += [*filters.paper_parts(), Heading("The front-ends")]
    parts += [f"{bank.label}: {filters.DESCRIPTIONS[bank.name]}." for bank in banks]
    return with_caveats([*parts, filters.MATCHED], comparison.caveats)


def summary_parts(comparison: Comparison) -> list[Part]:
    """Return what a terminal shows: a table for each recording, and two of the banks."""
    banks, band = comparison.banks, Band()
    parts: list[Part] = []
    for file in comparison.files:
        finding = _coverage_finding(banks, file.voice)
        if not file.voice.is_silent:
            finding += f" {_shift_finding(banks, file.voice, file.shifts)}"
        table = _voice_table(banks, [file.voice], [file.shifts])
        parts += [finding, NamedTable(table.drop(columns="Recording"), "voice")]
    parts.append(Heading(f"The band from {band.low_hz:g} to {band.high_hz:g} Hz"))
    parts += [*filters.allocation_parts(banks, band), *filters.resolution_parts(banks, band)]
    return with_caveats(parts, comparison.caveats)


def in_pairs(items: Sequence[Item]) -> list[Sequence[Item]]:
    """Split recordings into figures: more than two abreast would be too narrow and too heavy."""
    return [items[first : first + 2] for first in range(0, len(items), 2)]


def coverage_parts(banks: list[Bank], voices: Sequence[Voice]) -> list[Part]:
    findings = [_coverage_finding(banks, voice) for voice in voices]
    counts = [[voice.filters_in_range(bank) for bank in banks] for voice in voices]
    draw = partial(_by_voice, banks, voices, counts, "Filters in range", "{:.0f}")
    return [*findings, Plot(draw, _COVERAGE_KEY, "filters-in-range")]


def shift_parts(
    banks: list[Bank], voices: Sequence[Voice], shifts: Sequence[Shifts]
) -> list[Part]:
    findings = map(partial(_shift_finding, banks), voices, shifts)
    changes_db = [[shift_db[bank.name] for bank in banks] for shift_db in shifts]
    draw = partial(_by_voice, banks, voices, changes_db, "Mean change (dB)", "{:.1f}")
    return [*findings, Plot(draw, _SHIFT_KEY, "quarter-tone")]


def table_parts(
    banks: list[Bank], voices: Sequence[Voice], shifts: Sequence[Shifts]
) -> list[Part]:
    table = _voice_table(banks, voices, shifts)
    return [NamedTable(table, "by-voice", decimals=1), Caption(_TABLE_KEY)]


def spacing_finding(banks: list[Bank], voices: Sequence[Voice]) -> str:
    """Say how far apart the filters are where each voice sings, contrasting two if possible."""
    contrast = _contrast(banks, *voices) if len(voices) == 2 else None
    sentences = [contrast] if contrast else [_spacing(banks, voice) for voice in voices]
    for voice in voices:
        beyond = [bank.label for bank in banks if voice.step_semitones(bank) is None]
        if voice.pitch and beyond:
            sentences.append(
                f"The median pitch of {voice.name} lies beyond the outermost filter of "
                f"{joined(beyond)}."
            )
    return " ".join(sentences)


def _no_pitch(voice: Voice) -> str:
    if voice.is_silent:
        return f"{voice.name} is silent."
    return f"No sung pitch was found in the {round(voice.duration_s, 2):g} s of {voice.name}."


def _spacing(banks: list[Bank], voice: Voice) -> str:
    if not voice.pitch:
        return _no_pitch(voice)
    sings = f"{voice.name} sings around {_named(voice.pitch.median_hz)}"
    spacings = {bank.label: voice.step_semitones(bank) for bank in banks}
    if not (apart := value_range(spacings, "{:.1f}")):
        return f"{sings}."
    return f"{sings}, where neighbouring filters are {apart} semitones apart."


def _contrast(banks: list[Bank], first: Voice, second: Voice) -> str | None:
    """Compare two voices through the first bank that reaches both, then through the most even."""
    if not (first.pitch and second.pitch):
        return None
    steps = {
        bank.label: (one, other)
        for bank in banks
        if (one := first.step_semitones(bank)) and (other := second.step_semitones(bank))
    }
    if not steps:
        return None
    ratios = {label: max(pair) / min(pair) for label, pair in steps.items()}
    lead, even = next(iter(steps)), min(ratios, key=ratios.__getitem__)
    if steps[lead][0] < steps[lead][1]:
        return _contrast(banks, second, first)
    verdict = f"is {ratios[lead]:.1f} times coarser for {first.name} than for {second.name}"
    if ratios[lead] < _ALIKE_RATIO:
        verdict = f"resolves {first.name} and {second.name} alike"
    sentence = (
        f"{lead} {verdict}. {lead}'s filters are {steps[lead][0]:.1f} semitones apart "
        f"around {_named(first.pitch.median_hz)} and {steps[lead][1]:.1f} around "
        f"{_named(second.pitch.median_hz)}."
    )
    if ratios[lead] / ratios[even] < _ALIKE_RATIO:
        return sentence
    one_text, other_text = (f"{step:.1f}" for step in steps[even])
    both = f"{one_text} for both" if one_text == other_text else f"{one_text} and {other_text}"
    return f"{sentence} {even} is the most even, with {both}."


def _coverage_finding(banks: list[Bank], voice: Voice) -> str:
    if not voice.pitch:
        return _no_pitch(voice)
    counts = {bank.label: voice.filters_in_range(bank) for bank in banks}
    low, high = (note_name(float(hz_to_midi(hz))) for hz in astuple(voice.pitch.band))
    where = f"the range of {voice.name} ({low if low == high else f'{low} to {high}'})"
    if not any(counts.values()):
        return f"No filter is centred in {where}."
    return f"The number of filters centred in {where} is {value_range(counts, '{:.0f}')}."


def _shift_finding(banks: list[Bank], voice: Voice, shifts: Shifts) -> str:
    moves = value_range({bank.label: shifts[bank.name] for bank in banks}, "{:.1f} dB")
    if not moves:
        return f"{voice.name} has too little sound to measure a shift in pitch."
    return f"Raising {voice.name} by a quarter tone changes the bands by {moves}."


def _named(frequency_hz: float) -> str:
    return pitch_text(float(hz_to_midi(frequency_hz)))


def _voice_table(
    banks: list[Bank], voices: Sequence[Voice], shifts: Sequence[Shifts]
) -> pd.DataFrame:
    rows = [
        {
            "Recording": voice.name,
            "Front-end": bank.label,
            "Filters in range": voice.filters_in_range(bank),
            "Step (semitones)": voice.step_semitones(bank),
            "Quarter tone (dB)": shift_db[bank.name],
        }
        for voice, shift_db in zip(voices, shifts, strict=True)
        for bank in banks
    ]
    types = {"Filters in range": "Int64", "Step (semitones)": float, "Quarter tone (dB)": float}
    return pd.DataFrame(rows).astype(types).round(1)


def _by_voice(
    banks: list[Bank],
    voices: Sequence[Voice],
    values: Sequence[Sequence[float | None]],
    measure: str,
    template: str,
) -> go.Figure:
    names = style.distinct_labels([voice.name for voice in voices], MAX_NAME_CHARS)
    titles = [f"{measure}<br><b>{style.literal(name)}</b>" for name in names]
    return filters.banks_figure(banks, dict(zip(titles, values, strict=True)), template)
