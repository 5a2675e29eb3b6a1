"""What the comparison shows, in sentences. They are plain text, and may hold files' names."""

from collections.abc import Mapping, Sequence
from dataclasses import astuple

import numpy as np

from fairtone.pitch import hz_to_midi, note_name
from fairtone.studies.frontends.banks import Band, Bank
from fairtone.studies.frontends.resolution import (
    PUBLISHED_MEL,
    paper_bank,
    resolution_at,
    resolutions,
)
from fairtone.studies.frontends.voices import Shifts, Voice

# A ratio of spacings nearer to 1 than this would be printed as 1.0.
_ALIKE_RATIO = 1.05


def pitch_text(frequency_hz: float) -> str:
    return f"{note_name(float(hz_to_midi(frequency_hz)))} ({frequency_hz:.0f} Hz)"


def spacing_finding(banks: list[Bank], voices: Sequence[Voice]) -> str:
    """Say how far apart the filters are where each voice sings, contrasting two if possible."""
    contrast = _contrast(banks, *voices) if len(voices) == 2 else None
    sentences = [contrast] if contrast else [_spacing(banks, voice) for voice in voices]
    return " ".join([*sentences, *filter(None, (_unreached(banks, voice) for voice in voices))])


def coverage_finding(banks: list[Bank], voice: Voice) -> str:
    if not voice.pitch:
        return _no_pitch(voice)
    counts = {bank.label: voice.filters_in_range(bank) for bank in banks}
    low, high = (note_name(float(hz_to_midi(hz))) for hz in astuple(voice.pitch.band))
    where = f"the range of {voice.name} ({low if low == high else f'{low} to {high}'})"
    if not any(counts.values()):
        return f"No filter is centred in {where}."
    return f"The number of filters centred in {where} is {_span(counts, '{:.0f}')}."


def shift_finding(banks: list[Bank], voice: Voice, shifts: Shifts) -> str:
    moves = _span({bank.label: shifts[bank.name] for bank in banks}, "{:.1f} dB")
    if not moves:
        return f"{voice.name} has too little sound to measure a shift in pitch."
    return f"Raising {voice.name} by a quarter tone changes the bands by {moves}."


def allocation_finding(banks: list[Bank], band: Band) -> str:
    shares = {bank.label: bank.allocation(band).share for bank in banks}
    where = f"from {band.low_hz:g} to {band.high_hz:g} Hz"
    if not any(shares.values()):
        return f"No filter is centred in the band {where}."
    return f"This band gets {_span(shares, '{:.1%}')} of the filters."


def shape_finding(banks: list[Bank], band: Band) -> str:
    at_hz = band.middle_hz
    widths_hz = {bank.label: _width_hz(bank, at_hz) for bank in banks}
    if not (widths := _span(widths_hz, "{:.0f} Hz")):
        return f"No front-end has filters on both sides of {at_hz:.0f} Hz."
    return f"The filter nearest to {at_hz:.0f} Hz is {widths} wide."


def resolution_finding(banks: list[Bank], band: Band) -> str:
    at_hz = band.middle_hz
    deficits = {bank.label: resolution_at(bank, at_hz).deficit for bank in banks}
    if not (steps := _span(deficits, "{:.1f}")):
        return f"No front-end has filters on both sides of {at_hz:.0f} Hz."
    as_fine = [label for label, deficit in deficits.items() if deficit and deficit <= 1]
    verdict = f"the ear is matched by {_join(as_fine)}" if as_fine else "the ear is finer"
    return (
        f"At {at_hz:.0f} Hz, neighbouring filters are {steps} just-noticeable differences (JNDs) "
        f"apart, so {verdict}."
    )


def paper_finding() -> str:
    ratios = [
        published.spacing_hz / ours.spacing_hz
        for published, ours in zip(PUBLISHED_MEL, resolutions(paper_bank()), strict=True)
        if published.spacing_hz and ours.spacing_hz
    ]
    return (
        f"For 40 mel filters from 0 to 8000 Hz, the paper's spacings are {min(ratios):.2f} to "
        f"{max(ratios):.2f} times those recomputed here."
    )


def _no_pitch(voice: Voice) -> str:
    if voice.is_silent:
        return f"{voice.name} is silent."
    return f"No sung pitch was found in the {round(voice.duration_s, 2):g} s of {voice.name}."


def _spacing(banks: list[Bank], voice: Voice) -> str:
    if not voice.pitch:
        return _no_pitch(voice)
    sings = f"{voice.name} sings around {pitch_text(voice.pitch.median_hz)}"
    spacings = {bank.label: voice.step_semitones(bank) for bank in banks}
    if not (apart := _span(spacings, "{:.1f}")):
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
        f"{lead} {verdict}. Its filters are {steps[lead][0]:.1f} semitones apart around "
        f"{pitch_text(first.pitch.median_hz)} and {steps[lead][1]:.1f} around "
        f"{pitch_text(second.pitch.median_hz)}."
    )
    if ratios[lead] / ratios[even] < _ALIKE_RATIO:
        return sentence
    one_text, other_text = (f"{step:.1f}" for step in steps[even])
    both = f"{one_text} for both" if one_text == other_text else f"{one_text} and {other_text}"
    return f"{sentence} {even} is the most even, with {both}."


def _unreached(banks: list[Bank], voice: Voice) -> str | None:
    beyond = [bank.label for bank in banks if voice.step_semitones(bank) is None]
    if not (voice.pitch and beyond):
        return None
    return f"The median pitch of {voice.name} lies beyond the outermost filter of {_join(beyond)}."


def _width_hz(bank: Bank, at_hz: float) -> float | None:
    if not bank.center_hz[0] <= at_hz <= bank.center_hz[-1]:
        return None
    return float(bank.filters["bandwidth_hz"].iloc[np.abs(bank.center_hz - at_hz).argmin()])


def _span(values: Mapping[str, float | None], template: str) -> str | None:
    """Give the lowest and the highest value, each with every bank that prints the same."""
    known = {label: value for label, value in values.items() if value is not None}
    if not known:
        return None

    def end(value: float) -> str:
        text = template.format(value)
        labels = [label for label in known if template.format(known[label]) == text]
        is_all = len(labels) == len(values) > 2
        return f"{text} ({'every front-end' if is_all else ', '.join(labels)})"

    low, high = end(min(known.values())), end(max(known.values()))
    return low if low == high else f"between {low} and {high}"


def _join(labels: list[str]) -> str:
    return labels[0] if len(labels) == 1 else f"{', '.join(labels[:-1])} and {labels[-1]}"
