"""The comparison as a report: the page's findings, figures and tables, in one column."""

from collections.abc import Sequence

from fairtone.report.document import Block, Heading
from fairtone.report.frontends import findings, glossary, tables
from fairtone.report.frontends.filter_figures import (
    allocation_figure,
    resolution_figure,
    shapes_figure,
)
from fairtone.report.frontends.layout import in_pairs
from fairtone.report.frontends.spectrogram_figures import spectrogram_figure
from fairtone.report.frontends.voice_figures import coverage_figure, shift_figure
from fairtone.studies.frontends.banks import Band, Bank
from fairtone.studies.frontends.files import ComparedFile


def report_blocks(
    banks: list[Bank], band: Band, files: Sequence[ComparedFile], problems: Sequence[str]
) -> list[Block]:
    """``problems`` are the messages of the files that could not be compared."""
    is_matched = all(bank.options.matched for bank in banks)
    blocks: list[Block] = [
        f"These front-ends are {'matched' if is_matched else 'not matched'}. {glossary.MATCHED}",
        *(f"Left out: {problem}" for problem in problems),
    ]
    for pair in in_pairs(files):
        blocks += _voice_blocks(banks, pair)
    return [
        *blocks,
        Heading("Allocation"),
        findings.allocation_finding(banks, band),
        allocation_figure(banks, band),
        tables.allocation_table(banks, band),
        Heading("Filter shapes"),
        findings.shape_finding(banks, band),
        shapes_figure(banks, band),
        Heading("Resolution against the ear"),
        findings.resolution_finding(banks, band),
        resolution_figure(banks, band),
        tables.deficit_table(banks),
        f"{findings.paper_finding()} {glossary.PUBLISHED}",
        tables.paper_table(),
        Heading("How to read this report"),
        *(f"{bank.label}: {glossary.FRONTENDS[bank.name]}." for bank in banks),
        f"Spectrograms. {glossary.SPECTROGRAMS}",
        f"Filters in range. {glossary.COVERAGE}",
        f"Step. {glossary.STEP}",
        f"Quarter tone. {glossary.SHIFT}",
        f"Allocation. {glossary.ALLOCATION}",
        f"Filter shapes. {glossary.SHAPES}",
        f"Resolution. {glossary.RESOLUTION}",
    ]


def _voice_blocks(banks: list[Bank], files: Sequence[ComparedFile]) -> list[Block]:
    voices = [file.voice for file in files]
    measured = [(file.voice, file.shifts) for file in files]
    return [
        Heading(" and ".join(voice.name for voice in voices)),
        findings.spacing_finding(banks, voices),
        spectrogram_figure(banks, [file.excerpt for file in files if file.excerpt]),
        *(findings.coverage_finding(banks, voice) for voice in voices),
        coverage_figure(banks, voices),
        *(findings.shift_finding(banks, voice, shifts) for voice, shifts in measured),
        shift_figure(banks, measured),
        # As HTML, a missing whole number would read "<NA>".
        tables.voice_table(banks, measured).astype(object).fillna("n/a"),
    ]
