"""``fairtone gaps``: audit any system from a table of its per-clip results."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from fairtone.cli.gates import MaxGap, MinRatio, enforce_gates
from fairtone.cli.options import (
    AsJson,
    Groups,
    Report,
    split_commas,
)
from fairtone.cli.output import (
    print_caveats,
    print_finding,
    print_json,
    print_table,
    tell,
    wrap,
    write_output,
)
from fairtone.io.files import check_output

if TYPE_CHECKING:
    from fairtone.auditing.table_audit import TableAudit
    from fairtone.stats import Gaps
    from fairtone.stats.systems import SystemComparison


def _column(meaning: str) -> Any:
    return typer.Option(metavar="COL", help=meaning)


def gaps(
    table: Annotated[
        Path, typer.Argument(metavar="TABLE", help="A CSV or Excel file, one row a clip.")
    ],
    by: Groups,
    score: Annotated[
        str | None,
        _column("Column of scores. With --reference or --label, the one metric to keep."),
    ] = None,
    lower_is_better: Annotated[
        bool, typer.Option("--lower-is-better", help="The scores measure errors.")
    ] = False,
    reference: Annotated[str | None, _column("Column of true text, for WER and CER.")] = None,
    hypothesis: Annotated[str | None, _column("Column of the system's text.")] = None,
    label: Annotated[
        str | None, _column("Column of true classes, for accuracy and macro-F1.")
    ] = None,
    prediction: Annotated[str | None, _column("Column of the system's classes.")] = None,
    speaker: Annotated[
        str | None, _column("Column that names the speaker; 'speaker' if there is one.")
    ] = None,
    system: Annotated[
        str | None, _column("Column that names the system, to compare several.")
    ] = None,
    seed: Annotated[str | None, _column("Column that names a system's training run.")] = None,
    report: Report = None,
    csv: Annotated[
        Path | None,
        typer.Option(metavar="F.csv", help="Also write the groups and gaps as numbers."),
    ] = None,
    as_json: AsJson = False,
    max_gap: MaxGap = None,
    min_ratio: MinRatio = None,
) -> None:
    """Compare any system's per-clip results between groups."""
    from fairtone.auditing.table_audit import Roles, audit_table
    from fairtone.io.tables import read_table, spreadsheet_csv
    from fairtone.report.audit.gaps import results_table

    check_output(csv, b"metric,group,score,low,high")
    roles = Roles(
        by=tuple(split_commas(by)),
        score=score,
        speaker=speaker,
        lower_is_better=lower_is_better,
        reference=reference,
        hypothesis=hypothesis,
        label=label,
        prediction=prediction,
        system=system,
        seed=seed,
    )
    clips = read_table(table, roles.required_columns)
    for remark in clips.remarks:
        tell(remark)
    audit = audit_table(clips, roles)
    if csv:
        write_output(csv, spreadsheet_csv(results_table(audit.gaps)))
    if report:
        from fairtone.report.audit.system_figures import table_report

        write_output(report, table_report(table.name, audit))
    if audit.comparison:
        _print_systems(audit, audit.comparison, as_json=as_json)
    else:
        print_gaps(audit.gaps, as_json=as_json, lead_metric=audit.lead_metric)
    enforce_gates(audit.gaps, audit.gated_metrics, max_gap, min_ratio)


def print_gaps(result: "Gaps", *, as_json: bool, lead_metric: str) -> None:
    """Print the finding, the tables and the caveats; or JSON, with caveats on standard error."""
    from fairtone.report.audit.gaps import caveats, finding, gap_table, group_table

    if as_json:
        print_json(result.to_dict())
    else:
        print_finding(finding(result, lead_metric))
        print_table(group_table(result))
        print("In brackets: 95% intervals.", end="\n\n")
        print_table(gap_table(result))
    print_caveats(caveats(result, lead_metric), as_json=as_json)


def _print_systems(audit: "TableAudit", comparison: "SystemComparison", *, as_json: bool) -> None:
    from fairtone.report.audit import systems as words

    if as_json:
        print_json(audit.to_dict())
    else:
        print(*map(wrap, words.comparison_findings(comparison)), sep="\n\n", end="\n\n")
        print_table(words.groups_table(comparison))
        print(f"{comparison.metric} of each system. In brackets: 95% intervals.", end="\n\n")
        print_table(words.systems_table(comparison))
        print()
        print_table(words.comparison_table(comparison))
    print_caveats(words.comparison_caveats(comparison), as_json=as_json)
