"""``fairtone tradeoffs``: what each mitigation method bought, and which model to keep."""

from typing import Annotated

import typer

from fairtone.cli.options import AsJson, Report
from fairtone.cli.output import print_caveats, print_json, print_table, wrap, write_output


def tradeoffs(
    studies: Annotated[
        list[str],
        typer.Argument(metavar="STUDY...", help="Bundled studies or jobs. Their runs are pooled."),
    ],
    by: Annotated[
        str | None,
        typer.Option(metavar="COL[,COL]", help="Column to group by; by default the sweep's own."),
    ] = None,
    on: Annotated[
        str, typer.Option(metavar="[CORPUS][:METRIC]", help="The test data to report on.")
    ] = "",
    choose_on: Annotated[
        str,
        typer.Option(
            metavar="[CORPUS][:METRIC]", help="The valid data to choose on; real labels first."
        ),
    ] = "",
    tolerance: Annotated[
        float, typer.Option(metavar="POINTS", help="δ, the utility that may be given up.")
    ] = 2,
    lift: Annotated[
        str | None,
        typer.Option(
            metavar="GROUP",
            help="Of women and men, whose deficit to close; by default the worse served. "
            "The paper lifts men.",
        ),
    ] = None,
    baseline: Annotated[
        str | None, typer.Option(metavar="POINT", help="The unmitigated point, if several.")
    ] = None,
    report: Report = None,
    as_json: AsJson = False,
) -> None:
    """Show fairness against utility for a sweep, and choose a model on validation data."""
    from fairtone.io.tables import column_key
    from fairtone.report.tradeoffs import findings, tables
    from fairtone.report.tradeoffs.caveats import caveats
    from fairtone.studies.tradeoffs.analysis import (
        analyse,
        default_grouping,
        find_basis,
        reported_bases,
    )
    from fairtone.studies.tradeoffs.sweep import read_sweep, study_runs

    sweep = read_sweep(study_runs(studies))
    terms = [term.partition(":") for term in by.split(",")] if by else []
    groups = [column_key(name) + colon + rule for name, colon, rule in terms]
    groups = groups or [default_grouping(sweep)]
    report_on = find_basis(reported_bases(sweep, groups), on)
    valid = find_basis(sweep.bases("valid", groups), choose_on)
    analysis = analyse(sweep, groups, report_on, valid, baseline)
    choice = analysis.chooser.choose(tolerance, lift) if analysis.chooser else None
    if report:
        from fairtone.report.tradeoffs.document import tradeoff_report

        write_output(report, tradeoff_report(" + ".join(studies), analysis, choice, lift))
    if as_json:
        print_json(tables.to_dict(analysis, choice, lift))
    else:
        print(*map(wrap, findings.summary(analysis, choice)), sep="\n\n", end="\n\n")
        print(f"{analysis.plane.basis.title}, {analysis.plane.basis.split} split:")
        print_table(tables.points_table(analysis, lift))
        print(wrap(f"F is {findings.fairness_meaning(analysis.plane)}. {tables.POINTS_KEY}"))
        if choice and analysis.chooser:
            print(f"\n{analysis.chooser.plane.basis.title}, valid split:")
            print_table(tables.choice_table(analysis.chooser.plane, choice))
    print_caveats(caveats(analysis, choice), as_json=as_json)
