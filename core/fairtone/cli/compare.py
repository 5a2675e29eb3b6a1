"""``fairtone compare``: recordings through the front-ends."""

from pathlib import Path
from typing import Annotated

import typer

from fairtone.cli.options import AsJson, Matched, Report
from fairtone.cli.output import print_json, print_parts, write_report
from fairtone.errors import warn


def compare(
    audio: Annotated[
        list[Path], typer.Argument(metavar="AUDIO...", help="Recordings, each of one voice.")
    ],
    matched: Matched = False,
    report: Report = None,
    as_json: AsJson = False,
) -> None:
    """Compare how eight front-ends resolve each recording's pitch."""
    from fairtone.report.frontends.voices import report_parts, summary_parts
    from fairtone.studies.frontends.voices import compare_files

    comparison = compare_files(audio, matched=matched, drawn=bool(report))
    if not comparison.files:
        raise typer.Exit(2)
    if report:
        write_report(report, "Front-ends compared", report_parts(comparison))
    if as_json:
        for file in comparison.files:
            for caveat in file.voice.caveats:
                warn(caveat.text)
        print_json(comparison.to_dict())
    else:
        print_parts(summary_parts(comparison))
    if comparison.unreadable:
        raise typer.Exit(2)
