"""``fairtone abx`` and ``probe``: what untrained front-ends keep apart."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from fairtone.cli.options import (
    AsJson,
    FrontendNames,
    Matched,
    Split,
    frontend_names,
    split_commas,
)
from fairtone.cli.output import print_parts
from fairtone.cli.studies import print_record
from fairtone.errors import InputError, caveats_json
from fairtone.io.progress import tell

if TYPE_CHECKING:
    from fairtone.corpus.statistics import PitchHistogram
    from fairtone.errors import Caveat
    from fairtone.report.blocks import Part

_NYQUIST_HZ = 8000

probe_app = typer.Typer(
    help="Test untrained front-ends on intervals and resolution.",
    no_args_is_help=True,
    rich_markup_mode=None,
)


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
    from fairtone.studies.probes.abx import AbxTask, check_corpus, run_abx

    names, task = frontend_names(frontend), AbxTask(on, across)
    corpus = read_manifest(manifest).split(split.lower())
    terms = corpus.grouping_terms(split_commas(by)) if by else ("speaker",)
    check_corpus(corpus, terms)
    [run] = run_abx(corpus, [task], names, matched=matched)
    if as_json:
        print_record(abx_json(run, terms))
    else:
        _print(abx_parts(run, terms), run.by_group(terms).caveats)


@probe_app.command()
def intervals(
    frontend: FrontendNames = None,
    matched: Matched = False,
    trials: Annotated[
        int, typer.Option(metavar="N", min=2, max=5000, help="Trials a register.")
    ] = 600,
    seed: Annotated[int, typer.Option(metavar="N", min=0, help="Seed of the tones.")] = 0,
    as_json: AsJson = False,
) -> None:
    """Tell synthetic tones a semitone, a quarter tone or a shruti apart, by register."""
    names = frontend_names(frontend)

    from fairtone.report.cultures.probes import interval_parts, intervals_json
    from fairtone.studies.probes.intervals import interval_scores, run_intervals

    answers = run_intervals(names, matched=matched, trials_per_register=trials, seed=seed)
    tests = interval_scores(answers)
    if as_json:
        print_record(intervals_json(tests, matched))
    else:
        parts = [part for test in tests.items() for part in interval_parts(*test)]
        _print(parts, next(iter(tests.values())).caveats)


@probe_app.command()
def deficit(
    manifest: Annotated[
        Path | None,
        typer.Argument(metavar="[MANIFEST]", help="Weight by this corpus's pitch, not evenly."),
    ] = None,
    by: Annotated[
        list[str] | None, typer.Option(metavar="COL[,COL]", help="Column to group by.")
    ] = None,
    frontend: FrontendNames = None,
    matched: Matched = False,
    bands: Annotated[
        int | None, typer.Option(metavar="N", help="Give every front-end this many bands.")
    ] = None,
    fmin: Annotated[float | None, typer.Option(metavar="HZ", help="Where banks start.")] = None,
    fmax: Annotated[float | None, typer.Option(metavar="HZ", help="Where banks end.")] = None,
    pitch_hz: Annotated[
        tuple[float, float],
        typer.Option("--pitch", metavar="LOW HIGH", help="Range of pitch, in Hz."),
    ] = (200, 500),
    threshold: Annotated[
        float, typer.Option(metavar="X", help="Step to resolve; 0.01 is 1% of the frequency.")
    ] = 0.01,
    as_json: AsJson = False,
) -> None:
    """Weigh each bank's filter spacing by where voices lie (Corollary 1 and Theorem 1)."""
    names = frontend_names(frontend)
    if not 0 < pitch_hz[0] < pitch_hz[1] <= _NYQUIST_HZ:
        raise InputError(
            f"--pitch needs two rising frequencies above 0 and up to {_NYQUIST_HZ} Hz, not "
            f"{pitch_hz[0]:g} and {pitch_hz[1]:g}. Write --pitch 80 500."
        )
    if not 1e-6 <= threshold < 1:
        raise InputError(
            f"--threshold must be a fraction above 0 and below 1, not {threshold:g}. "
            "Write 0.01 for 1%."
        )
    if by and manifest is None:
        raise InputError("--by groups the clips of a corpus. Give its manifest too.")

    from fairtone.frontends import create
    from fairtone.report.cultures.deficits import deficit_caveats, deficit_parts
    from fairtone.studies.frontends.banks import Band
    from fairtone.studies.probes.deficit import measure_deficits

    options = {"matched": matched, "bands": bands, "fmin_hz": fmin, "fmax_hz": fmax}
    banks = {name: create(name, **options) for name in names}
    pitch = _pitch(manifest, split_commas(by) if by else []) if manifest else None
    deficits = measure_deficits(banks, Band(*pitch_hz), pitch, threshold)
    caveats = deficit_caveats(deficits)
    if as_json:
        print_record(deficits.to_dict() | {"caveats": caveats_json(caveats)})
    else:
        _print(deficit_parts(deficits), caveats)


def _print(parts: "Sequence[Part]", caveats: "Sequence[Caveat]") -> None:
    from fairtone.report.blocks import with_caveats

    print_parts(with_caveats(parts, caveats))


def _pitch(manifest: Path, by: list[str]) -> "PitchHistogram":
    from fairtone.corpus.manifest import read_manifest
    from fairtone.studies.probes.deficit import voiced_seconds

    corpus = read_manifest(manifest)
    columns = [corpus.column(name) for name in by]
    for remark in corpus.remarks:
        tell(remark)
    return voiced_seconds(corpus, {"": columns})[""]
