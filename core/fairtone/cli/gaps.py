"""``fairtone gaps``: audit any system from a table of its per-clip results."""

from pathlib import Path
from typing import Annotated, Any

import typer

from fairtone.cli import results
from fairtone.cli.options import AsJson, Groups, Report, split_commas
from fairtone.io.files import check_output


def _column(meaning: str) -> Any:
    return typer.Option(metavar="COL", help=meaning)


def gaps(
    table: Annotated[
        Path, typer.Argument(metavar="TABLE", help="CSV, Excel, JSON or Parquet, one row a clip.")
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
    speaker: Annotated[
        str | None, _column("Column of speakers or other independent units; 'speaker' by default.")
    ] = None,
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
) -> None:
    """Compare any system's per-clip results between groups."""
    from fairtone.auditing.options import Options
    from fairtone.auditing.score_columns import ScoreColumns
    from fairtone.auditing.table import gaps_of_file, needed_columns, with_more_columns
    from fairtone.corpus.more_columns import MoreColumns
    from fairtone.io.tables import read_table

    check_output(csv, b"metric,group,score,low,high")
    options = Options(
        by=tuple(split_commas(by)),
        speaker=speaker,
        system=system,
        seed=seed,
        min_speakers=min_speakers,
        only=tuple(only or ()),
        reference_group=reference_group,
        missing=tuple(missing or ()),
        max_gap=max_gap,
        min_ratio=min_ratio,
    )
    scores = ScoreColumns(
        score=() if score is None else (score,),
        lower_is_better=lower_is_better,
        unit=unit,
        reference=reference,
        hypothesis=hypothesis,
        raw_text=raw_text,
        normaliser=results.named_normaliser(normaliser),
        class_case=class_case,
        label=label,
        prediction=prediction,
    )
    more = MoreColumns.given(metadata, extract)
    clips = read_table(table, [] if more else needed_columns(scores, options))
    clips = with_more_columns(clips, more, scores)
    results.show_result(gaps_of_file(clips, scores, options), report, csv, as_json=as_json)
