"""``fairtone gaps``: audit any system from a table of its per-clip scores."""

import shutil
import textwrap
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from fairtone.cli.gates import MaxGap, MinRatio, enforce_gates
from fairtone.cli.output import print_json, print_table, tell
from fairtone.errors import InputError

if TYPE_CHECKING:
    from fairtone.fairness import Gaps

CsvFile = Annotated[
    Path | None,
    typer.Option("--csv", metavar="F.csv", help="Also write the groups and gaps as numbers."),
]


def gaps(
    table: Annotated[Path, typer.Argument(metavar="TABLE", help="A CSV file, one row a clip.")],
    by: Annotated[
        str,
        typer.Option(metavar="COL[,COL]", help="Column to group by; several for intersections."),
    ],
    score: Annotated[str, typer.Option(metavar="COL", help="Column of scores; higher is better.")],
    speaker: Annotated[
        str | None,
        typer.Option(
            metavar="COL", help="Column that names the speaker; 'speaker' if there is one."
        ),
    ] = None,
    report: Annotated[
        Path | None, typer.Option(metavar="F.html", help="Also write an HTML report.")
    ] = None,
    csv: CsvFile = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, not tables.")] = False,
    max_gap: MaxGap = None,
    min_ratio: MinRatio = None,
) -> None:
    """Compare any system's per-clip scores between groups."""
    result = _measure(table, [name.strip() for name in by.split(",")], score, speaker)
    if report:
        _write_report(result, table, report)
    if csv:
        write_csv(csv, result, inputs=[table])
    print_gaps(result, as_json=as_json, lead_metric=score)
    enforce_gates(result, score, max_gap, min_ratio)


def write_csv(path: Path, result: "Gaps", inputs: Iterable[Path]) -> None:
    """Write the groups and gaps as numbers, but never over an input or another kind of file."""
    from fairtone.fairness.summary import results_table
    from fairtone.store.files import write_file
    from fairtone.tables import spreadsheet_csv

    if path.is_file():
        is_input = any(source.exists() and path.samefile(source) for source in inputs)
        if is_input or path.suffix.lower() != ".csv":
            raise InputError(f"--csv would replace {path}. Give it a new name that ends in .csv.")
    write_file(path, spreadsheet_csv(results_table(result)))
    tell(f"Wrote {path}")


def print_gaps(result: "Gaps", *, as_json: bool, lead_metric: str) -> None:
    """Print the finding, the tables and the caveats; or JSON, with caveats on standard error."""
    from fairtone.fairness.summary import caveats, finding, gap_table, group_table

    notes = caveats(result, lead_metric)
    if as_json:
        print_json(result.to_dict())
        for note in notes:
            tell(note)
        return
    print(_wrap(finding(result, lead_metric)), end="\n\n")
    print_table(group_table(result))
    print("In brackets: 95% intervals.", end="\n\n")
    print_table(gap_table(result))
    if notes:
        print("", *(_wrap(note, bullet="- ") for note in notes), sep="\n")


def _measure(path: Path, by: list[str], score: str, speaker: str | None) -> "Gaps":
    from fairtone import fairness
    from fairtone.tables import column_key, read_table

    labels = by if speaker is None else [*by, speaker]
    if not all(name.strip() for name in [*labels, score]):
        raise InputError("A column's name is empty. Write, for example, --by gender,age.")
    if column_key(score) in map(column_key, labels):
        raise InputError(f"'{score}' is the score, so it cannot also name groups or speakers.")
    table = read_table(path, [name for name in labels if ":" not in name] + [score])
    for remark in table.remarks:
        tell(remark)
    scores = table.numbers(column_key(score), allow_empty=True)
    # Results carry the columns' names as the user typed them.
    typed = {column_key(name): name for name in labels}
    clips = table.cells.drop(columns=column_key(score)).rename(columns=typed)
    clips[score] = scores
    try:
        result = fairness.gaps(
            clips,
            by=[typed[column_key(name)] for name in by],
            score=score,
            speaker=speaker and typed[column_key(speaker)],
        )
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    if result.metrics[score].overall is None:
        raise InputError(f"{path}: the '{score}' column is empty. Fill it in, or choose another.")
    return result


def _write_report(result: "Gaps", table: Path, report: Path) -> None:
    from fairtone.plots.gaps import report_blocks
    from fairtone.plots.report import html_report
    from fairtone.store.files import write_report

    write_report(report, html_report(f"Gaps in {table.name}", report_blocks(result)))
    tell(f"Wrote {report}")


def _wrap(text: str, bullet: str = "") -> str:
    width = min(shutil.get_terminal_size().columns, 100)
    return textwrap.fill(text, width, initial_indent=bullet, subsequent_indent=" " * len(bullet))
