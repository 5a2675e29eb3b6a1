"""What the commands that give a `Result` share: their options, and the output."""

import inspect
import sys
from collections.abc import Callable, Mapping
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from fairtone.cli.options import split_commas
from fairtone.cli.output import print_json, print_parts, write_output
from fairtone.errors import collecting_warnings, noting, refuse_if_any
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
        help="Go on where a function was interrupted, if it has not changed. "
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
WorstScore = Annotated[
    float | None,
    typer.Option(metavar="X", help="Exit with 1 unless the worst group is at least this good."),
]
MaxDrop = Annotated[
    float | None,
    typer.Option(metavar="X", help="Exit with 1 if a group loses more against the baseline."),
]
Speaker = Annotated[
    str | None,
    typer.Option(
        metavar="COL",
        help="Column of speakers or other independent units, if it has no usual name. 'clip' "
        "declares that every clip is another person's.",
    ),
]
MinRatio = Annotated[
    float | None,
    typer.Option(
        metavar="X",
        help="Exit with 1 if the lowest group score over the highest is smaller, such as 0.8.",
    ),
]


def call(function: Callable[..., "Result"], options: Mapping[str, Any], **own: Any) -> "Result":
    """Call a public function with those of a command's options that have its arguments' names."""
    names = inspect.signature(function).parameters
    arguments = {name: value for name, value in options.items() if name in names}
    arguments["by"] = split_commas(options["by"])
    warnings: list[str] = []
    result = None
    try:
        # What a user's function prints must not end up in the JSON.
        with redirect_stdout(sys.stderr), collecting_warnings(warnings):
            if (normaliser := options["normaliser"]) and ".py" in normaliser:
                from fairtone.models.functions import function_from_file

                arguments["normaliser"] = function_from_file(normaliser)
            result = function(**(arguments | own))
    finally:
        shown = [caveat.text for caveat in result.caveats] if result else []
        for warning in warnings:
            if warning not in shown:
                tell(f"Warning: {warning}")
    return result


def deliver(
    result: "Result", options: Mapping[str, Any], problems: list[str] | None = None
) -> None:
    """Write the files and print the result. A file that cannot be written costs nothing else."""
    from fairtone.report.audit.sections import caveats_part, findings_parts

    problems = problems or []
    if csv := options.get("csv"):
        with noting(problems):
            write_output(csv, result.to_csv())
    if report := options["report"]:
        with noting(problems):
            result.report(report)
            tell(f"Wrote {report}")
    title, serious = [result.title] if result.origin else [], caveats_part(result, serious=True)
    if options["as_json"]:
        print_json(result.to_dict())
        messages = [*title, *(caveat.text for caveat in result.caveats)]
    else:
        print_parts([*title, serious, *findings_parts(result)])
        # Whoever sends the result to a file still sees these.
        messages = [] if sys.stdout.isatty() else serious.notes
    for message in *messages, *(gate.text for gate in result.gates):
        tell(message)
    refuse_if_any(problems)
