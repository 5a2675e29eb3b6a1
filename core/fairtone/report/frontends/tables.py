"""The comparison as tables for people: rounded numbers, with units in the headings."""

from collections.abc import Sequence

import pandas as pd

from fairtone.studies.frontends.banks import Band, Bank
from fairtone.studies.frontends.resolution import PUBLISHED_MEL, paper_bank, resolutions
from fairtone.studies.frontends.voices import Shifts, Voice

FILTERS_IN_RANGE = "Filters in range"
STEP = "Step (semitones)"
SHIFT = "Quarter tone (dB)"


def voice_table(banks: list[Bank], measured: Sequence[tuple[Voice, Shifts]]) -> pd.DataFrame:
    rows = [
        {
            "Recording": voice.name,
            "Front-end": bank.label,
            FILTERS_IN_RANGE: voice.filters_in_range(bank),
            STEP: voice.step_semitones(bank),
            SHIFT: shifts[bank.name],
        }
        for voice, shifts in measured
        for bank in banks
    ]
    table = pd.DataFrame(rows).astype({FILTERS_IN_RANGE: "Int64", STEP: float, SHIFT: float})
    return table.round(1)


def allocation_table(banks: list[Bank], band: Band) -> pd.DataFrame:
    rows = [
        {
            "Front-end": bank.label,
            "Filters": found.total,
            f"In {band.low_hz:g}–{band.high_hz:g} Hz": found.count,
            "Share (%)": 100 * found.share,
            "Lowest centre (Hz)": bank.center_hz[0],
            "Highest centre (Hz)": bank.center_hz[-1],
        }
        for bank in banks
        for found in [bank.allocation(band)]
    ]
    return pd.DataFrame(rows).round(1)


def filter_table(banks: list[Bank]) -> pd.DataFrame:
    rows = [
        (bank.label, number, row.center_hz, row.bandwidth_hz)
        for bank in banks
        for number, row in enumerate(bank.filters.itertuples(), start=1)
    ]
    columns = ["Front-end", "Filter", "Centre (Hz)", "Width (Hz)"]
    return pd.DataFrame(rows, columns=columns).round(1)


def deficit_table(banks: list[Bank]) -> pd.DataFrame:
    """Return each bank's deficit, in just-noticeable differences, at the paper's frequencies."""
    table = pd.DataFrame(
        [[row.deficit for row in resolutions(bank)] for bank in banks],
        columns=[f"{row.frequency_hz:g} Hz" for row in PUBLISHED_MEL],
        dtype=float,
    )
    table.insert(0, "Deficit (JNDs)", [bank.label for bank in banks])
    return table.round(1)


def paper_table() -> pd.DataFrame:
    rows = [
        {
            "Frequency (Hz)": ours.frequency_hz,
            "JND (Hz)": ours.jnd_hz,
            "Spacing (Hz)": ours.spacing_hz,
            "Published spacing (Hz)": published.spacing_hz,
            "Deficit (JNDs)": ours.deficit,
            "Published deficit (JNDs)": published.deficit,
        }
        for ours, published in zip(resolutions(paper_bank()), PUBLISHED_MEL, strict=True)
    ]
    return pd.DataFrame(rows).round(1)
