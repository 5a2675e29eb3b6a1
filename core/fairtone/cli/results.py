"""What the commands that give a `Result` share: their options, and the output."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from fairtone.cli.output import print_json, print_parts, write_output
from fairtone.io.progress import tell
from fairtone.models.folders import DEFAULT_MODEL

if TYPE_CHECKING:
    from fairtone.auditing.result import Result

AnyModel = Annotated[
    str | None,
    typer.Option(
        metavar="M",
        help=f"A model's name or folder, {DEFAULT_MODEL} by default; a speech recogniser from "
        "the Hugging Face hub, such as openai/whisper-tiny; or FILE.py:FUNCTION.",
    ),
]
TestSplit = Annotated[
    str | None,
    typer.Option(metavar="S", help="train, valid, test or all; test if the corpus has one."),
]
TaskName = Annotated[
    str | None,
    typer.Option(
        metavar="T", help="notes, pitch, text or classes, if the model and labels leave it open."
    ),
]
SkipUnreadable = Annotated[
    bool, typer.Option("--skip-unreadable", help="Leave out and list clips with bad files.")
]
Resume = Annotated[
    bool,
    typer.Option(
        "--resume",
        help="Go on with an interrupted audit of a function, which must not have changed. "
        "Other models go on by themselves.",
    ),
]
MinSpeakers = Annotated[
    int, typer.Option(metavar="N", help="List smaller groups, but keep them out of the gap.")
]
Only = Annotated[
    list[str] | None,
    typer.Option(metavar="GROUP", help="Keep this group's clips. Repeat it for each group."),
]
ReferenceGroup = Annotated[
    str | None, typer.Option(metavar="GROUP", help="Compare every other group with this one.")
]
Missing = Annotated[
    list[str] | None,
    typer.Option(metavar="VALUE", help="A value, such as NA, that means 'not known'."),
]
Metadata = Annotated[
    list[Path] | None,
    typer.Option(metavar="FILE", help="A table of speakers or clips, joined on a shared column."),
]
Extract = Annotated[
    list[str] | None,
    typer.Option(
        metavar="COL=PATTERN", help="Make columns from an id, as in 'id={scene}-{city}-{clip}'."
    ),
]
RawText = Annotated[
    bool, typer.Option("--raw-text", help="Score texts with their letter case and punctuation.")
]
Normaliser = Annotated[
    str | None,
    typer.Option(metavar="N", help="whisper or FILE.py:FUNCTION, in place of Fairtone's own."),
]
ClassCase = Annotated[
    str | None,
    typer.Option(metavar="keep|ignore", help="For classes that differ only in letter case."),
]
MaxGap = Annotated[
    float | None,
    typer.Option(metavar="X", help="Exit with 1 if the gap is larger; 0.05 is 5 points."),
]
MinRatio = Annotated[
    float | None,
    typer.Option(
        metavar="X",
        help="Exit with 1 if the lowest group score over the highest is smaller, such as 0.8.",
    ),
]


def named_normaliser(name: str | None) -> Any:
    from fairtone.models.functions import function_from_file, names_function

    return function_from_file(name) if name and names_function(name) else name


def show_result(result: "Result", report: Path | None, csv: Path | None, *, as_json: bool) -> None:
    """Write the files, print the result, and exit with 1 if it fails a gate."""
    from fairtone.report.audit.caveats import remarks
    from fairtone.report.audit.findings import gate_verdict
    from fairtone.report.audit.sections import findings_parts
    from fairtone.report.blocks import Caveats

    # The slow part is kept first, whatever comes of the rest.
    if csv:
        write_output(csv, result.to_csv())
    if report:
        result.report(report)
        tell(f"Wrote {report}")
    for remark in remarks(result):
        tell(remark)
    title, parts = [result.title] if result.origin else [], findings_parts(result)
    if as_json:
        notes = [note for part in parts if isinstance(part, Caveats) for note in part.notes]
        obstacles = [result.compared] if isinstance(result.compared, str) else []
        for line in dict.fromkeys([*title, *notes, *obstacles]):
            tell(line)
        print_json(result.to_dict())
    else:
        print_parts([*title, *parts])
    for gate in result.gates:
        tell(gate_verdict(gate))
    if result.gates and result.origin and result.origin.unanswered_clips:
        tell("Failed: a gate cannot pass while clips have no estimate, as they may be the worst.")
    if not result.has_passed:
        raise typer.Exit(1)
