"""``fairtone tradeoffs``: what each mitigation method bought, and which model to keep."""

from typing import Annotated

import typer

from fairtone.cli.options import AsJson, Report
from fairtone.cli.output import print_parts, write_report
from fairtone.cli.studies import Speaker, print_record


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
    speaker: Speaker = None,
    report: Report = None,
    as_json: AsJson = False,
) -> None:
    """Show fairness against utility for a sweep, and choose a model on validation data."""
    from fairtone.io.tables import column_key
    from fairtone.report.tradeoffs.parts import tradeoff_json, tradeoff_parts
    from fairtone.studies.tradeoffs.analysis import (
        analyse,
        default_grouping,
        find_evaluation,
        reported_evaluations,
    )
    from fairtone.studies.tradeoffs.selection import select_model
    from fairtone.studies.tradeoffs.sweep import read_sweep, study_runs

    sweep = read_sweep(study_runs(studies))
    terms = [term.partition(":") for term in by.split(",")] if by else []
    groups = [column_key(name) + colon + rule for name, colon, rule in terms]
    groups = groups or [default_grouping(sweep)]
    report_on = find_evaluation(reported_evaluations(sweep, groups), on)
    valid = find_evaluation(sweep.evaluations("valid", groups), choose_on)
    analysis = analyse(sweep, groups, report_on, valid, baseline, speaker and column_key(speaker))
    selection = select_model(analysis.valid, tolerance, lift) if analysis.valid else None
    if report:
        parts = tradeoff_parts(analysis, selection, lift, with_figures=True)
        write_report(report, f"Trade-offs in {' + '.join(studies)}", parts)
    if as_json:
        print_record(tradeoff_json(analysis, selection, lift))
    else:
        print_parts(tradeoff_parts(analysis, selection, lift, with_figures=False))
