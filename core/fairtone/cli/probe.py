"""``fairtone probe``: musical intervals, and each bank's deficit in resolution."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from fairtone.cli.options import (
    AsJson,
    FrontendNames,
    Matched,
    frontend_names,
    split_commas,
)
from fairtone.cli.studies import print_findings, print_record
from fairtone.errors import InputError
from fairtone.io.progress import tell, with_progress

if TYPE_CHECKING:
    from fairtone.corpus.statistics import PitchHistogram

_NYQUIST_HZ = 8000

probe_app = typer.Typer(
    help="Test untrained front-ends on intervals and resolution.",
    no_args_is_help=True,
    rich_markup_mode=None,
)


@probe_app.command()
def intervals(
    frontend: FrontendNames = None,
    matched: Matched = False,
    trials: Annotated[
        int | None,
        typer.Option(metavar="N", min=2, max=5000, help="Trials a register; 600 by default."),
    ] = None,
    seed: Annotated[int, typer.Option(metavar="N", min=0, help="Seed of the tones.")] = 0,
    as_json: AsJson = False,
) -> None:
    """Tell synthetic tones a semitone, a quarter tone or a shruti apart, by register."""
    names = frontend_names(frontend)

    from fairtone.report.cultures.probes import interval_parts, intervals_json
    from fairtone.studies.probes.intervals import CAVEATS, TRIALS_PER_REGISTER
    from fairtone.studies.probes.tones import run_intervals

    count = trials or TRIALS_PER_REGISTER
    test = run_intervals(
        names, matched=matched, trials_per_register=count, seed=seed, progress=with_progress
    )
    if as_json:
        print_record(intervals_json(test))
    else:
        parts = [part for tested in test.scores.items() for part in interval_parts(*tested)]
        print_findings(parts, CAVEATS)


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
    from fairtone.report.cultures.probes import deficit_caveats, deficit_parts
    from fairtone.report.studies import caveats_json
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
        print_findings(deficit_parts(deficits), caveats)


def _pitch(manifest: Path, by: list[str]) -> "PitchHistogram":
    from fairtone.corpus.manifest import read_manifest
    from fairtone.studies.probes.voices import survey_pitch, voiced_seconds

    corpus = read_manifest(manifest)
    columns = [corpus.column(name) for name in by]
    for remark in corpus.remarks:
        tell(remark)
    return voiced_seconds(corpus, columns, survey_pitch(corpus, with_progress))
