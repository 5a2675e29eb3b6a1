"""``fairtone gaps``: audit any system from a table of its per-clip results."""

from pathlib import Path
from typing import Annotated, Any

import typer

from fairtone.cli import results
from fairtone.cli.options import AsJson, Groups, Report
from fairtone.io.files import check_output


def _column(meaning: str) -> Any:
    return typer.Option(metavar="COL", help=meaning)


def gaps(
    tables: Annotated[
        list[Path],
        typer.Argument(
            metavar="TABLE [NEW_TABLE]",
            help="CSV, Excel, JSON or Parquet, one row a clip. Of two, the first is the baseline.",
        ),
    ],
    by: Groups,
    score: Annotated[
        str | None,
        _column("Column of scores. With --reference or --label, the one metric to keep."),
    ] = None,
    lower_is_better: Annotated[
        bool | None,
        typer.Option(
            "--lower-is-better/--higher-is-better",
            help="Whether the scores measure errors. By default their name says, as wer does.",
        ),
    ] = None,
    unit: Annotated[
        str | None,
        typer.Option(metavar="U", help="The scores' unit, such as s, if their name lacks it."),
    ] = None,
    reference: Annotated[str | None, _column("Column of true text, for WER and CER.")] = None,
    hypothesis: Annotated[str | None, _column("Column of the system's text.")] = None,
    raw_text: results.RawText = False,
    normaliser: results.Normaliser = None,
    class_case: results.ClassCase = None,
    label: Annotated[
        str | None, _column("Column of true classes, for accuracy and macro-F1.")
    ] = None,
    prediction: Annotated[str | None, _column("Column of the system's classes.")] = None,
    speaker: results.Speaker = None,
    system: Annotated[
        str | None, _column("Column that names the system, to compare several.")
    ] = None,
    seed: Annotated[str | None, _column("Column that names a system's training run.")] = None,
    metadata: results.Metadata = None,
    extract: results.Extract = None,
    report: Report = None,
    csv: Annotated[
        Path | None,
        typer.Option(metavar="F.csv", help="Also write the groups and gaps as numbers."),
    ] = None,
    as_json: AsJson = False,
    min_speakers: results.MinSpeakers = 1,
    only: results.Only = None,
    reference_group: results.ReferenceGroup = None,
    missing: results.Missing = None,
    max_gap: results.MaxGap = None,
    min_ratio: results.MinRatio = None,
    worst_score: results.WorstScore = None,
    max_drop: results.MaxDrop = None,
) -> None:
    """Compare any system's per-clip results between groups."""
    options = dict(locals())
    import fairtone

    check_output(csv, b"metric,group,score,low,high")
    result = results.call(fairtone.gaps, options, dataframe=tables, report=None, csv=None)
    results.deliver(result, options)
    if not result.has_passed:
        raise typer.Exit(1)
