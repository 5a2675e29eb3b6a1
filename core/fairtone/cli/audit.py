"""``fairtone audit``: how well a model serves each group of a corpus."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from fairtone.cli.gaps import print_gaps
from fairtone.cli.gates import MaxGap, MinRatio, check_fraction_gap, enforce_gates
from fairtone.cli.options import AsJson, Groups, Manifest, Report, split_commas
from fairtone.cli.output import print_json, print_table, tell, with_progress, wrap, write_output
from fairtone.errors import InputError
from fairtone.io.files import check_output
from fairtone.models.folders import DEFAULT_MODEL

if TYPE_CHECKING:
    from fairtone.auditing.findings import Findings
    from fairtone.auditing.systems import System
    from fairtone.corpus.manifest import Corpus


def audit(
    manifest: Manifest,
    by: Groups,
    model: Annotated[
        str | None,
        typer.Option(
            metavar="M",
            help=f"A model's name or folder, {DEFAULT_MODEL} by default; or a speech recogniser "
            "from the Hugging Face hub, such as openai/whisper-tiny.",
        ),
    ] = None,
    estimates: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Another system's notes, a CSV or MIDI file a clip."),
    ] = None,
    against: Annotated[
        list[str] | None,
        typer.Option(metavar="M|DIR", help="A model or a folder of notes to compare with."),
    ] = None,
    split: Annotated[
        str | None,
        typer.Option(metavar="S", help="train, valid, test or all; test if the corpus has one."),
    ] = None,
    transpose: Annotated[
        bool, typer.Option("--transpose", help="Also run the transposition test, which is slow.")
    ] = False,
    max_gap: MaxGap = None,
    min_ratio: MinRatio = None,
    report: Report = None,
    csv: Annotated[
        Path | None, typer.Option(metavar="F.csv", help="Also write each clip's scores.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Score a model on a corpus and compare the groups. For notes, also say why they differ."""
    from fairtone.auditing.findings import findings
    from fairtone.auditing.recognition import recognition_model
    from fairtone.auditing.references import read_references
    from fairtone.auditing.run import check_groups, default_split, score_system
    from fairtone.auditing.shifts import with_shifts
    from fairtone.corpus.manifest import read_manifest
    from fairtone.tasks.note_scores import METRICS

    check_fraction_gap(max_gap)
    corpus = read_manifest(manifest)
    split = split.lower() if split else default_split(corpus)
    chosen, terms = corpus.split(split), split_commas(by)
    check_groups(chosen, terms)
    if model is not None and estimates is not None:
        raise InputError("Give --model or --estimates, not both.")
    if recogniser := model and recognition_model(model, corpus):
        from fairtone.cli.audit_recognition import audit_recognition

        if transpose:
            raise InputError("The transposition test is for notes. Leave out --transpose.")
        gaps = audit_recognition(
            corpus, split, terms, recogniser, against or [], report, csv, as_json=as_json
        )
        enforce_gates(gaps, next(iter(gaps.metrics)), max_gap, min_ratio)
        return

    check_output(csv, ",".join(METRICS).encode())
    systems = _systems(chosen, model, estimates, against or [])

    references = read_references(chosen, systems, partial(with_progress, description="Checking"))
    scoring = partial(with_progress, description="Scoring")
    first, *others = (
        score_system(corpus, split, system, references, progress=scoring) for system in systems
    )
    if transpose:
        first = with_shifts(
            first, chosen, systems[0], partial(with_progress, description="Moving")
        )
    found = findings(first, terms, others)
    _print(found, as_json=as_json)
    _write(found, report, csv)
    enforce_gates(found.gaps, first.lead_metric, max_gap, min_ratio)
    if first.unanswered_clips and (max_gap, min_ratio) != (None, None):
        tell("Failed: a gate cannot pass while clips have no estimate, as they may be the worst.")
        raise typer.Exit(1)


def _systems(
    corpus: "Corpus", model: str | None, estimates: Path | None, against: list[str]
) -> list["System"]:
    from fairtone.auditing.record import check_distinct
    from fairtone.auditing.systems import folder_system, model_system, named_system

    first = (
        folder_system(estimates, corpus)
        if estimates
        else model_system(model or DEFAULT_MODEL, corpus)
    )
    systems = [first, *(named_system(name, corpus) for name in against)]
    check_distinct([system.name for system in systems])
    return systems


def _print(found: "Findings", *, as_json: bool) -> None:
    for remark in found.remarks:
        tell(remark)
    if as_json:
        tell(found.audit.title)
        for caveat in found.caveats:
            tell(caveat)
        print_json(found.to_dict())
        return
    print(found.audit.title, end="\n\n")
    print_gaps(found.gaps, as_json=False, lead_metric=found.audit.lead_metric)
    for paragraph in found.paragraphs:
        print("", wrap(paragraph), sep="\n")
    if len(found.reasons.error_rates):
        print()
        print_table(found.reasons.error_table)


def _write(found: "Findings", report: Path | None, csv: Path | None) -> None:
    from fairtone.io.tables import spreadsheet_csv

    if csv:
        write_output(csv, spreadsheet_csv(found.clip_table))
    if report:
        from fairtone.report.audit.document import audit_report

        write_output(report, audit_report(found))
