"""``fairtone compare``: recordings through the front-ends."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from fairtone.cli.options import AsJson, Matched, Report
from fairtone.cli.output import print_finding, print_json, print_table, write_report
from fairtone.errors import InputError
from fairtone.io.progress import tell, with_progress

if TYPE_CHECKING:
    from fairtone.studies.frontends.banks import Band, Bank
    from fairtone.studies.frontends.files import ComparedFile


def compare(
    audio: Annotated[
        list[Path], typer.Argument(metavar="AUDIO...", help="Recordings, each of one voice.")
    ],
    matched: Matched = False,
    report: Report = None,
    as_json: AsJson = False,
) -> None:
    """Compare how eight front-ends resolve each recording's pitch."""
    from fairtone.frontends import LABELS
    from fairtone.models.transcription.transcriber import load_transcriber
    from fairtone.studies.frontends.banks import Band, BankOptions, build_bank
    from fairtone.studies.frontends.files import compare_file, names_of, to_dict

    banks, band = [build_bank(name, BankOptions(matched)) for name in LABELS], Band()
    transcriber = load_transcriber()
    files, problems = [], []
    for path, name in with_progress(list(names_of(audio).items()), "Comparing"):
        try:
            files.append(compare_file(path, name, banks, transcriber, drawn=bool(report)))
        except InputError as error:
            problems.append(str(error))
            tell(f"Error: {error}")
    if files:
        if report:
            _write_report(report, banks, band, files, problems)
        if as_json:
            print_json(to_dict(banks, band, files))
        else:
            _print_tables(banks, band, files)
    if problems:
        raise typer.Exit(2)


def _print_tables(banks: "list[Bank]", band: "Band", files: "list[ComparedFile]") -> None:
    from fairtone.report.frontends import findings, tables

    for file in files:
        sentences = [findings.coverage_finding(banks, file.voice)]
        if not file.voice.is_silent:
            sentences.append(findings.shift_finding(banks, file.voice, file.shifts))
        print_finding(" ".join(sentences))
        table = tables.voice_table(banks, [(file.voice, file.shifts)])
        print_table(table.drop(columns="Recording"))
        print()
    print_finding(findings.allocation_finding(banks, band))
    print_table(tables.allocation_table(banks, band))
    print()
    print_finding(findings.resolution_finding(banks, band))
    print_table(tables.deficit_table(banks))


def _write_report(
    report: Path,
    banks: "list[Bank]",
    band: "Band",
    files: "list[ComparedFile]",
    problems: list[str],
) -> None:
    from fairtone.report.frontends.document import report_blocks

    blocks = report_blocks(banks, band, files, problems)
    write_report(report, "Front-ends compared", blocks)
