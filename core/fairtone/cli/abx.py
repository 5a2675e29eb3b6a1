"""``fairtone abx``: how well untrained front-ends keep tones, vowels and consonants apart."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import typer

from fairtone.cli.output import print_caveats, print_json, print_table, tell, with_progress, wrap
from fairtone.errors import InputError, suggest
from fairtone.frontends import LABELS

FrontendNames = Annotated[
    list[str] | None,
    typer.Option(metavar="NAME", help=f"Repeat it for several; by default {', '.join(LABELS)}."),
]
Matched = Annotated[
    bool, typer.Option("--matched", help="Give every front-end 40 bands over one range.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON, not tables.")]


def abx(
    manifest: Annotated[
        Path,
        typer.Argument(
            metavar="MANIFEST", help="A syllable a clip, with initial, final and tone."
        ),
    ],
    on: Annotated[str, typer.Option(metavar="tone|final|initial", help="What A and B differ in.")],
    frontend: FrontendNames = None,
    by: Annotated[
        list[str] | None,
        typer.Option(metavar="COL[,COL]", help="Column to group by; speaker by default."),
    ] = None,
    across: Annotated[
        bool, typer.Option("--across", help="Take X from another speaker than A and B.")
    ] = False,
    matched: Matched = False,
    split: Annotated[str, typer.Option(metavar="S", help="train, valid, test or all.")] = "all",
    as_json: AsJson = False,
) -> None:
    """Test how well front-ends tell syllables apart, with no training."""
    from fairtone.corpus.manifest import read_manifest
    from fairtone.probes.abx import Task
    from fairtone.probes.summary import AbxFindings, group_table
    from fairtone.probes.triples import find_contrast

    names, task = frontend_names(frontend), Task(find_contrast(on).on, across)
    corpus, terms = read_manifest(manifest).split(split.lower()), split_commas(by or ["speaker"])

    from fairtone.probes.syllables import check_corpus, run_abx

    check_corpus(corpus, terms)
    [run] = run_abx(corpus, [task], names, matched=matched, progress=with_progress)
    found = AbxFindings.of(run, terms)
    for remark in run.remarks:
        tell(remark)
    if as_json:
        print_json(run.to_dict(terms))
    else:
        print_finding(found.headline)
        print_table(found.table)
        if len(found.by_group[names[0]].groups) > 1:
            print()
            print_table(group_table(found.by_group))
    print_caveats(found.caveats, as_json=as_json)


def frontend_names(given: list[str] | None) -> list[str]:
    """Return them once each, in the usual order, which starts with mel."""
    names = [name.lower() for name in split_commas(given or LABELS)]
    for name in names:
        if name not in LABELS:
            raise InputError(f"There is no front-end named '{name}'. {suggest(name, LABELS)}")
    return [name for name in LABELS if name in names]


def split_commas(values: Iterable[str]) -> list[str]:
    return [value.strip() for value in ",".join(values).split(",")]


def print_finding(text: str) -> None:
    print(wrap(text), end="\n\n")
