"""``fairtone corpus``: import, check, split, label, change or synthesise a corpus."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from fairtone.cli.options import Manifest, Model, Split, option, split_commas
from fairtone.cli.output import print_table
from fairtone.io.progress import reporter, tell
from fairtone.models.folders import DEFAULT_MODEL

if TYPE_CHECKING:
    from fairtone.corpus.check import Check
    from fairtone.corpus.writing import Written
    from fairtone.interventions.base import Intervention

OutFolder = Annotated[Path, option("DIR", "A new or empty folder.")]

corpus_app = typer.Typer(
    help="Import, check, split, label, change or synthesise a corpus.",
    no_args_is_help=True,
    rich_markup_mode=None,
)


@corpus_app.command("import")
def import_(
    layout: Annotated[
        str, typer.Argument(metavar="LAYOUT", help="One that 'fairtone corpus layouts' lists.")
    ],
    source: Annotated[Path, typer.Argument(metavar="SOURCE", help="The data set's folder.")],
    out: OutFolder,
    attributes: Annotated[
        Path | None,
        option(
            "FILE", "Gender or other groups by clip or speaker: CSV with an id column, or JSON."
        ),
    ] = None,
) -> None:
    """Write a manifest for a public data set, and print its path. No audio is copied."""
    from fairtone.corpus.importers import import_corpus

    _report(import_corpus(layout, source, out, attributes))


@corpus_app.command()
def layouts() -> None:
    """List the layouts that can be imported, and the files that each needs."""
    from fairtone.corpus.importers import LAYOUTS

    for name, layout in LAYOUTS.items():
        print(f"{name:<16}{layout.title}: {layout.files}")


@corpus_app.command()
def check(
    manifest: Manifest,
    by: Annotated[
        str | None, option("COL[,COL]", "Group the totals; by gender if there is one.")
    ] = None,
) -> None:
    """Read every file, list every problem, and print totals."""
    from fairtone.corpus.check import check_corpus
    from fairtone.corpus.manifest import inspect_manifest

    columns = None
    if by is not None:
        # A misspelt column should not wait for every file to be decoded.
        columns = list(map(inspect_manifest(manifest)[0].column, split_commas([by])))
    result = check_corpus(manifest)
    if result.corpus.clips:
        _print_totals(result, columns)
    for warning in result.warnings:
        tell(f"Warning: {warning}")
    for error in result.errors:
        tell(f"Error: {error}")
    print(result.verdict)
    if result.errors:
        raise typer.Exit(2)


@corpus_app.command()
def synth(
    out: OutFolder,
    speakers: Annotated[int, typer.Option(min=1, help="Singers, from bass to child.")] = 21,
    clips_per_speaker: Annotated[int, typer.Option(min=1, help="Clips for each singer.")] = 2,
    seed: Annotated[int, typer.Option(min=0, help="The same seed gives the same corpus.")] = 0,
) -> None:
    """Write synthetic singing with exact notes and pitch tracks, and print its manifest's path."""
    from fairtone.corpus.synthetic.corpus import write_synthetic_corpus
    from fairtone.wording import counted

    manifest = write_synthetic_corpus(
        out, speakers=speakers, clips_per_speaker=clips_per_speaker, seed=seed
    )
    tell(f"Wrote {counted(speakers * clips_per_speaker, 'synthetic clip')}.")
    print(manifest)


@corpus_app.command()
def split(
    manifest: Manifest,
    out: OutFolder,
    by: Annotated[
        str | None,
        option(
            "COL[,COL]",
            "Groups or bins (age:3) to keep in proportion; gender and label if present.",
        ),
    ] = None,
    valid_share: Annotated[float, typer.Option(min=0, help="Fraction of clips for valid.")] = 0.1,
    test_share: Annotated[float, typer.Option(min=0, help="Fraction of clips for test.")] = 0.2,
    test_per_group: Annotated[
        int | None,
        typer.Option(
            min=1, metavar="N", help="Balance test: N clips a group of --by, even across classes."
        ),
    ] = None,
    apart: Annotated[
        str | None,
        option("COL[,COL]", "What no two splits share: speaker, or audio to go by clip."),
    ] = None,
    seed: Annotated[int, typer.Option(min=0, help="The same seed gives the same splits.")] = 0,
    anew: Annotated[bool, typer.Option("--anew", help="Set the given splits aside.")] = False,
) -> None:
    """Make splits that keep speakers apart, and print the new manifest's path."""
    from fairtone.corpus.manifest import read_manifest
    from fairtone.corpus.splits import assign_splits, write_splits

    corpus = read_manifest(manifest)
    groups, units = (None if typed is None else split_commas([typed]) for typed in (by, apart))
    splits = assign_splits(
        corpus, groups, valid_share, test_share, seed, test_per_group, units, anew=anew
    )
    _report(write_splits(corpus, splits, out))


@corpus_app.command()
def label(
    manifest: Manifest,
    out: OutFolder,
    model: Model = DEFAULT_MODEL,
    split: Annotated[
        str, option("S[,S]", "The splits to label. Other rows stay as given.")
    ] = "all",
) -> None:
    """Give model-labelled notes to clips that have none, and print the new manifest's path."""
    from fairtone.corpus.check import check_readable
    from fairtone.corpus.manifest import read_manifest
    from fairtone.models.transcription.labelling import label_corpus
    from fairtone.report.notes import describe_labelling

    corpus, splits = read_manifest(manifest), split_commas([split.lower()])
    unlabelled = [clip for name in splits for clip in corpus.split(name).clips if not clip.notes]
    check_readable(unlabelled)
    progress = reporter().stage("Labelling")
    _report(describe_labelling(corpus, label_corpus(corpus, out, model, splits, progress)))


@corpus_app.command()
def transpose(manifest: Manifest, out: OutFolder, split: Split = "all") -> None:
    """Write each clip moved from -12 to +12 semitones, and print the new manifest's path."""
    from fairtone.interventions.transposition import TRANSPOSITION_TEST

    shifts = sorted(TRANSPOSITION_TEST, key=lambda shift: shift.semitones)
    _write_changed(manifest, split, shifts, out)


@corpus_app.command()
def intervene(
    manifest: Manifest,
    out: OutFolder,
    change: Annotated[
        list[str],
        option(
            "NAME=VALUE",
            "Such as pitch=SEMITONES, formants=RATIO, voice=SEMITONES,RATIO, tempo=SPEED, "
            "level=DB, noise=SNR_DB or bandwidth=HZ. Repeat it for a copy with each.",
        ),
    ],
    split: Split = "all",
) -> None:
    """Write each clip changed and as its control, and print the new manifest's path."""
    from fairtone.interventions.catalogue import parse_intervention

    conditions: dict[str, Intervention] = {}
    for parsed in map(parse_intervention, change):
        conditions[parsed.control.label] = parsed.control
        conditions[parsed.label] = parsed
    _write_changed(manifest, split, list(conditions.values()), out)


def _write_changed(
    manifest: Path, split: str, conditions: "Sequence[Intervention]", out: Path
) -> None:
    from fairtone.corpus.check import check_readable
    from fairtone.corpus.manifest import read_manifest
    from fairtone.interventions.changed_corpus import write_changed_corpus

    corpus = read_manifest(manifest).split(split.lower())
    for remark in corpus.remarks:
        tell(remark)
    check_readable(corpus.clips)
    print(write_changed_corpus(corpus, conditions, out, reporter().stage("Changing")))


def _report(written: "Written") -> None:
    for warning in written.warnings:
        tell(f"Warning: {warning}")
    tell(written.summary)
    print(written.manifest)


def _print_totals(result: "Check", columns: list[str] | None) -> None:
    from fairtone.corpus.statistics import group_totals, pitch_histogram
    from fairtone.report.pitch import pitch_finding

    corpus, survey = result.corpus, result.survey
    if columns is None:
        columns = ["gender"] if "gender" in corpus.rows else []
    if corpus.is_synthetic:
        print("This corpus is synthetic.", end="\n\n")
    groupings = [["split"]] if len(corpus.splits) > 1 and columns != ["split"] else []
    for grouping in [*groupings, columns]:
        print_table(group_totals(corpus, grouping, survey).round(1))
        print()
    print(pitch_finding(pitch_histogram(corpus, columns, survey=survey)), flush=True)
