"""``audit``, ``gaps``, ``explain`` and ``repair``: the public functions that give a `Result`."""

import shlex
import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from fairtone.cli import jobs, results
from fairtone.cli.options import Groups, Manifest, option
from fairtone.errors import InputError, noting
from fairtone.io.files import check_new_folder, check_output
from fairtone.io.folders import home
from fairtone.io.progress import tell
from fairtone.jobs.status import job_status
from fairtone.models.folders import DEFAULT_MODEL

if TYPE_CHECKING:
    from fairtone.auditing.result import Result

ClipsPerGroup = Annotated[int, option("N", "How many of each group's clips to use; 0 for all.")]
Seed = Annotated[int, option("N", "The seed of that sample.")]
# What stands in the header of a file of scores.
_CSV_MARK = b"audio_digest,reference_digest"


@results.with_options(
    results.running, results.scoring, results.grouping, results.judging, results.writing
)
def audit(
    manifest: Manifest,
    by: Groups,
    estimates: Annotated[
        Path | None, option("DIR", "Another system's notes, a CSV or MIDI file a clip.")
    ] = None,
    against: Annotated[
        list[str] | None, option("M|DIR", "The baseline: a model or a folder of notes.")
    ] = None,
    split: results.TestSplit = None,
    transpose: Annotated[
        bool, typer.Option("--transpose", help="Also run the transposition test, which is slow.")
    ] = False,
    onset_tolerance: Annotated[
        float | None, option("SECONDS", "For notes; 0.05 by default.")
    ] = None,
    pitch_tolerance: Annotated[float | None, option("CENTS", "For notes; 50 by default.")] = None,
    any_octave: Annotated[
        bool, typer.Option("--any-octave", help="Score each clip's notes in their best octave.")
    ] = False,
    shards: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help="Run the model as a job, on N parts of the corpus."),
    ] = None,
    slurm: Annotated[
        bool, typer.Option("--slurm", help="Send the shards to Slurm, as an array.")
    ] = False,
    slurm_settings: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="For --slurm, as in partition=gpu."),
    ] = None,
    detach: Annotated[
        bool, typer.Option("--detach", help="Print the job's id, to give to --from-job later.")
    ] = False,
    from_job: Annotated[str | None, option("ID", "Use the estimates that this job made.")] = None,
    csv: Annotated[Path | None, option("F.csv", "Also write each clip's scores.")] = None,
    **options: Any,
) -> None:
    """Score a model on a corpus and compare the groups."""
    options |= locals()
    model = options["model"]
    import fairtone
    from fairtone.auditing.journal import keeping_estimates
    from fairtone.jobs.audits import shard_folders
    from fairtone.models.functions import named_model

    if model is not None and estimates is not None:
        raise InputError("Give --model or --estimates, not both.")
    if estimates is not None and not estimates.is_dir():
        raise InputError(
            f"{estimates} is not a folder. Give the folder that holds the notes files."
        )
    if slurm_settings and not slurm:
        raise InputError("--set is for the settings of Slurm. Add --slurm.")
    check_output(csv, _CSV_MARK)
    inputs = [manifest, manifest / "manifest.csv", *(options["metadata"] or ())]
    if csv and csv.resolve() in map(Path.resolve, inputs):
        raise InputError(f"That would replace {csv}, which this audit reads. Give another name.")
    if shards or slurm or detach:
        if estimates or from_job:
            raise InputError("With --estimates or --from-job no model runs, so no job is needed.")
        from_job = _run_shards(options)
    with keeping_estimates(shard_folders(from_job) if from_job else ()):
        result = results.call(
            fairtone.audit,
            options,
            model=estimates or named_model(model),
            corpus=manifest,
            against=list(map(named_model, against or ())),
        )
        results.deliver(result, options)


def _run_shards(options: dict[str, Any]) -> str:
    """Return the job's id once it is done. If it is detached or stops, end the command."""
    import fairtone
    from fairtone.auditing.audit import Auditor
    from fairtone.jobs.audits import create_shards

    arguments = results.arguments_of(fairtone.audit, options) | {"corpus": options["manifest"]}
    job, lock = create_shards(
        shlex.join(["fairtone", *sys.argv[1:]]),
        Auditor.given(arguments).split(options["split"]).corpus,
        [options["model"] or DEFAULT_MODEL, *(options["against"] or ())],
        options,
        options["shards"] or 1,
        (options["slurm_settings"] or []) if options["slurm"] else None,
    )
    tell(
        f"Job {job.id} makes the estimates. To get its result later, give this command "
        f"--from-job {job.id} in place of the options for a job."
    )
    if exit_code := jobs.start(job, lock, is_detached=options["detach"]):
        tell(jobs.ending(job_status(job)))
        raise typer.Exit(exit_code)
    if options["detach"]:
        print(job.id)
        raise typer.Exit
    return job.id


@results.with_options(results.scoring, results.grouping, results.judging, results.writing)
def gaps(
    tables: Annotated[
        list[Path],
        typer.Argument(
            metavar="TABLE [NEW_TABLE]",
            help="CSV, Excel, JSON or Parquet, one row a clip. Of two, the first is the baseline.",
        ),
    ],
    by: Groups,
    score: Annotated[
        str | None,
        option("COL", "Column of scores. With --reference or --label, the one metric to keep."),
    ] = None,
    unit: Annotated[
        str | None, option("U", "The scores' unit, such as s, if their name lacks it.")
    ] = None,
    reference: Annotated[
        str | None, option("COL", "Column of true text, for WER and CER.")
    ] = None,
    hypothesis: Annotated[str | None, option("COL", "Column of the system's text.")] = None,
    label: Annotated[
        str | None, option("COL", "Column of true classes, for accuracy and macro-F1.")
    ] = None,
    prediction: Annotated[str | None, option("COL", "Column of the system's classes.")] = None,
    detection_score: Annotated[
        str | None, option("COL", "With a --label of 1 or 0, the scores for EER, AUC and minDCF.")
    ] = None,
    threshold: Annotated[
        float | None, option("X", "The least score that FPR and FNR accept; by default the EER's.")
    ] = None,
    system: Annotated[
        str | None, option("COL", "Column that names the system, to compare several.")
    ] = None,
    seed: Annotated[
        str | None, option("COL", "Column that names a system's training run.")
    ] = None,
    csv: Annotated[
        Path | None, option("F.csv", "Also write the groups and gaps as numbers.")
    ] = None,
    **options: Any,
) -> None:
    """Compare any system's per-clip results between groups."""
    options |= locals()
    import fairtone
    from fairtone.auditing.table import CSV_MARK

    check_output(csv, CSV_MARK)
    result = results.call(fairtone.gaps, options, dataframe=tables, report=None, csv=None)
    results.deliver(result, options)


@results.with_options(results.running, results.scoring, results.grouping, results.writing)
def explain(
    manifest: Manifest,
    by: Groups,
    split: results.TestSplit = None,
    clips_per_group: ClipsPerGroup = 100,
    seed: Seed = 0,
    **options: Any,
) -> None:
    """Test which properties of the audio cause a model's gap."""
    options |= locals()
    import fairtone
    from fairtone.auditing.journal import keeping_estimates

    with keeping_estimates():
        results.deliver(results.call(fairtone.explain, options, **_arguments(options)), options)


@results.with_options(results.running, results.scoring, results.grouping, results.writing)
def repair(
    manifest: Manifest,
    by: Groups,
    out: Annotated[Path, option("DIR", "A new folder for the repaired model.")],
    method: Annotated[
        str,
        option(
            "auto|input|lora",
            "input changes what the model hears, and lora trains a small adapter in Whisper "
            "or a CTC model. auto chooses.",
        ),
    ] = "auto",
    protect: Annotated[
        Path | None, option("MANIFEST", "Other speech that may lose only the tolerance.")
    ] = None,
    tolerance: Annotated[
        float, option("X", "The most that a group may lose; 0.01 is one point.")
    ] = 0.01,
    clips_per_group: ClipsPerGroup = 100,
    seed: Seed = 0,
    **options: Any,
) -> None:
    """Raise a model's worst group with an adapter, around the model or inside it."""
    options |= locals()
    import fairtone
    from fairtone.auditing.journal import keeping_estimates

    check_new_folder(out)
    with keeping_estimates():
        result = results.call(fairtone.repair, options, **_arguments(options))
        problems: list[str] = []
        if result.repair and result.repair.is_repaired:
            _save(result, out, problems)
        else:
            tell(f"No repair was found, so nothing was written to {out}.")
        results.deliver(result, options, problems)


def _save(result: "Result", out: Path, problems: list[str]) -> None:
    """Fairtone's own folder, which may be on another disk, is the second choice."""
    assert result.repaired_model
    for folder in out, home() / "repairs" / f"repair-{time.time_ns()}":
        with noting(problems):
            result.save(folder)
            use = f"--model {shlex.quote(str(folder))}"
            if language := result.options.language:
                use += f" --language {shlex.quote(language)}"
            if result.repaired_model.is_function:
                use = f"fairtone.load_repair({str(folder)!r}, model=function)"
            tell(f"Wrote {folder}. Use it with {use}.")
            return


def _arguments(options: dict[str, Any]) -> dict[str, Any]:
    from fairtone.models.functions import named_model

    return {
        "model": named_model(options["model"]),
        "corpus": options["manifest"],
        "clips_per_group": options["clips_per_group"] or None,
    }
