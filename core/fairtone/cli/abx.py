"""``fairtone abx``: how well untrained front-ends keep tones, vowels and consonants apart."""

from pathlib import Path
from typing import Annotated

import typer

from fairtone.cli.options import (
    AsJson,
    FrontendNames,
    Matched,
    Split,
    frontend_names,
    split_commas,
)
from fairtone.cli.studies import print_findings, print_record
from fairtone.io.progress import with_progress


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
    split: Split = "all",
    as_json: AsJson = False,
) -> None:
    """Test how well untrained front-ends tell syllables apart."""
    from fairtone.corpus.manifest import read_manifest
    from fairtone.report.cultures.probes import abx_json, abx_parts
    from fairtone.studies.probes.abx import AbxTask
    from fairtone.studies.probes.triples import find_contrast

    names, task = frontend_names(frontend), AbxTask(find_contrast(on).on, across)
    corpus = read_manifest(manifest).split(split.lower())
    terms = corpus.grouping_terms(split_commas(by)) if by else ("speaker",)

    from fairtone.studies.probes.syllables import check_corpus, run_abx

    check_corpus(corpus, terms)
    [run] = run_abx(corpus, [task], names, matched=matched, progress=with_progress)
    if as_json:
        print_record(abx_json(run, terms))
    else:
        print_findings(abx_parts(run, terms), run.by_group(terms).caveats)
