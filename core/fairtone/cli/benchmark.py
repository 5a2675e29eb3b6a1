"""``fairtone benchmark``: how the front-ends of a speech, music or scene study compare."""

from typing import Annotated

import typer

from fairtone.cli.options import AsJson
from fairtone.cli.output import print_json, print_parts, print_table
from fairtone.cli.studies import Speaker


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
    from fairtone.report.blocks import Heading, Part
    from fairtone.report.cultures.benchmarks import benchmark_json, title
    from fairtone.report.studies import scores_parts, with_caveats
    from fairtone.studies.benchmark import find_benchmarks, score_benchmark

    if name is None:
        _list(as_json=as_json)
        return
    results = {
        one: score_benchmark(one, by or next(iter(one.groupings), None), metric, speaker)
        for one in find_benchmarks(name)
    }
    if as_json:
        print_json({"benchmarks": {one.name: benchmark_json(results[one]) for one in results}})
        return
    parts: list[Part] = []
    for one, scores in results.items():
        parts += [Heading(title(one)), *with_caveats(scores_parts(scores), scores.caveats)]
    print_parts(parts)


def _list(*, as_json: bool) -> None:
    import pandas as pd

    from fairtone.studies.benchmark import benchmarks

    rows = {
        one.name: {
            "corpus": one.corpus,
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
