"""``fairtone audit``: how well a transcriber serves each group of a corpus."""

from pathlib import Path
from typing import Annotated

import typer

from fairtone.cli.gaps import print_gaps
from fairtone.cli.output import tell, with_progress
from fairtone.errors import InputError
from fairtone.store.files import write_report
from fairtone.store.models import DEFAULT_MODEL


def audit(
    manifest: Annotated[Path, typer.Argument(metavar="MANIFEST", help="A corpus's manifest.")],
    by: Annotated[
        str,
        typer.Option(metavar="COL[,COL]", help="Column to group by; several for intersections."),
    ],
    model: Annotated[
        str | None,
        typer.Option(metavar="M", help=f"A model's name or folder; {DEFAULT_MODEL} by default."),
    ] = None,
    estimates: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Another system's notes, a CSV or MIDI file a clip."),
    ] = None,
    split: Annotated[
        str | None,
        typer.Option(metavar="S", help="train, valid, test or all; test if the corpus has one."),
    ] = None,
    report: Annotated[
        Path | None, typer.Option(metavar="F.html", help="Also write an HTML report.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, not tables.")] = False,
) -> None:
    """Score a transcriber on a corpus, and compare the groups."""
    from fairtone.audit.run import check_groups, default_split, run_audit
    from fairtone.audit.systems import folder_system, model_system
    from fairtone.corpus.manifest import read_manifest

    if model is not None and estimates is not None:
        raise InputError("Give --model or --estimates, not both.")
    corpus = read_manifest(manifest)
    split = split.lower() if split else default_split(corpus)
    chosen = corpus.split(split)
    keys = check_groups(chosen, by.split(","))
    system = (
        folder_system(estimates, chosen) if estimates else model_system(model or DEFAULT_MODEL)
    )
    scored = run_audit(corpus, split, system, progress=lambda c: with_progress(c, "Scoring"))
    result = scored.gaps(keys)

    for remark in scored.remarks:
        tell(remark)
    if as_json:
        tell(scored.title)
    else:
        print(scored.title, end="\n\n")
    print_gaps(result, as_json=as_json, lead_metric=scored.lead_metric)
    if report:
        from fairtone.corpus.statistics import pitch_histogram
        from fairtone.plots.audit import audit_report

        write_report(report, audit_report(scored, result, pitch_histogram(chosen, keys)))
        tell(f"Wrote {report}")
