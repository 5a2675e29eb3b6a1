"""``fairtone benchmark``: how the front-ends of a speech, music or scene study compare."""

from typing import TYPE_CHECKING, Annotated

import typer

from fairtone.cli.options import (
    AsJson,
)
from fairtone.cli.output import (
    print_caveats,
    print_finding,
    print_json,
    print_table,
)

if TYPE_CHECKING:
    from fairtone.studies.recognition.catalogue import Benchmark
    from fairtone.studies.recognition.results import BenchmarkScores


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
    as_json: AsJson = False,
) -> None:
    """Compare a recognition study's front-ends by group."""
    from fairtone.report.cultures.tables import benchmark_json
    from fairtone.studies.recognition.catalogue import benchmarks, find_benchmarks
    from fairtone.studies.recognition.results import score_benchmark

    if name is None:
        _list(benchmarks(), as_json=as_json)
        return
    found = {
        one.name: score_benchmark(one, by or next(iter(one.groupings), None), metric)
        for one in find_benchmarks(name)
    }
    if as_json:
        print_json({"benchmarks": {name: benchmark_json(one) for name, one in found.items()}})
        return
    for number, result in enumerate(found.values()):
        if number:
            print()
        _print(result)


def _list(found: "list[Benchmark]", *, as_json: bool) -> None:
    import pandas as pd

    rows = {
        one.name: {
            "corpus": one.corpus,
            "runs": len(one.runs),
            "metrics": list(one.metrics),
            "by": one.groupings,
        }
        for one in found
    }
    if as_json:
        print_json({"benchmarks": rows})
        return
    cells = [
        (name, row["corpus"], row["runs"], ", ".join(one.metrics), ", ".join(one.groupings))
        for (name, row), one in zip(rows.items(), found, strict=True)
    ]
    print_table(pd.DataFrame(cells, columns=["Study", "Corpus", "Runs", "--metric", "--by"]))


def _print(result: "BenchmarkScores") -> None:
    from fairtone.report.cultures import findings, tables

    print(findings.title(result.benchmark), end="\n\n")
    if warning := findings.unlearned_warning(result):
        print_finding(f"Warning: {warning}")
    print_finding(findings.finding(result))
    print_table(tables.system_table(result))
    notes = [*findings.notes(result), *filter(None, [result.benchmark.source])]
    if len(result.group_sizes) > 1:
        print()
        print_table(tables.group_table(result))
        if any(one.change for one in result.systems.values()):
            print("\nAgainst mel, within each group:")
            print_table(tables.group_change_table(result))
        print()
        print_table(tables.gap_table(result))
        notes.insert(0, tables.GAP_KEY)
    print(f"\n{result.metric} in percent, and differences in points.")
    print_caveats(notes, as_json=False)
