"""``fairtone tradeoffs`` and ``benchmark``: what the runs of a study show."""

from typing import Annotated, Any

import typer

from fairtone.cli.options import AsJson, Report, split_commas
from fairtone.cli.output import print_json, print_parts, print_table, write_report
from fairtone.io.progress import tell

Speaker = Annotated[
    str | None,
    typer.Option(
        metavar="COL|clip",
        help="Column that names the speakers; 'clip' if every clip is another person's.",
    ),
]


def print_record(record: dict[str, Any]) -> None:
    """Print JSON, and tell its caveats on standard error too."""
    print_json(record)
    for caveat in record["caveats"]:
        tell(caveat["text"])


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
    from fairtone.studies.tradeoffs import analyse, read_sweep, select_model, study_runs

    sweep = read_sweep(study_runs(studies))
    terms = [term.partition(":") for term in split_commas([by])] if by else []
    groups = [column_key(name) + colon + rule for name, colon, rule in terms]
    speaker = speaker and column_key(speaker)
    analysis = analyse(sweep, groups, on, choose_on, baseline, speaker, lift)
    selection = select_model(analysis.valid, tolerance) if analysis.valid else None
    if report:
        title = f"Trade-offs in {' + '.join(studies)}"
        write_report(report, title, tradeoff_parts(analysis, selection))
    if as_json:
        print_record(tradeoff_json(analysis, selection))
    else:
        print_parts(tradeoff_parts(analysis, selection))


def benchmark(
    name: Annotated[
        str | None,
        typer.Argument(
            metavar="[STUDY]", help="A bundled study or a job. Without one, list them."
        ),
    ] = None,
    by: Annotated[
        str | None,
        typer.Option(
            metavar="COL",
            help="Column to group by. tonality, tradition and region pool languages, "
            "collections and cities.",
        ),
    ] = None,
    metric: Annotated[
        str | None, typer.Option(metavar="NAME", help="Such as CER, 'tone error' or macro-F1.")
    ] = None,
    speaker: Speaker = None,
    as_json: AsJson = False,
) -> None:
    """Compare a recognition study's front-ends by group."""
    from fairtone.io.tables import column_key
    from fairtone.report.blocks import Heading, Part, with_caveats
    from fairtone.report.cultures.benchmarks import benchmark_json, benchmark_parts, title
    from fairtone.studies.benchmark import find_benchmarks, score_benchmark

    if name is None:
        _list(as_json=as_json)
        return
    speaker = speaker and column_key(speaker)
    results = {
        one: score_benchmark(one, by or next(iter(one.groupings), None), metric, speaker)
        for one in find_benchmarks(name)
    }
    if as_json:
        print_json({"benchmarks": {one.name: benchmark_json(results[one]) for one in results}})
        return
    parts: list[Part] = []
    for one, scores in results.items():
        parts += [Heading(title(one)), *with_caveats(benchmark_parts(scores), scores.caveats)]
    print_parts(parts)


def _list(*, as_json: bool) -> None:
    import pandas as pd

    from fairtone.studies.benchmark import benchmarks

    rows = {
        one.name: {
            "corpus": ", ".join(one.corpora),
            "runs": len(one.runs),
            "metrics": list(one.metrics),
            "by": one.groupings,
        }
        for one in benchmarks()
    }
    if as_json:
        print_json({"benchmarks": rows})
        return
    table = pd.DataFrame.from_dict(rows, orient="index")
    table[["metrics", "by"]] = table[["metrics", "by"]].map(", ".join)
    columns = ["Study", "Corpus", "Runs", "--metric", "--by"]
    print_table(table.reset_index().set_axis(columns, axis="columns"))
