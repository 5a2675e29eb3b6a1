"""Audits as jobs: the app's, the experiments on a saved one, and a large one in shards.

The app's leave their findings with the saved audits. A repair's run is also a model and has
scores, like a run that trains one.
"""

import os
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import tomli_w

from fairtone.auditing.audit import Auditor, score_shard
from fairtone.auditing.comparisons import matching_rows
from fairtone.auditing.explain import check_explainable, with_explanation
from fairtone.auditing.journal import keeping_estimates
from fairtone.auditing.measured import MEASURED, with_measurements
from fairtone.auditing.options import Options
from fairtone.auditing.reopening import scorer_of
from fairtone.auditing.result import Result
from fairtone.auditing.runs import write_repair_scores
from fairtone.auditing.store import keep_result, saved_results
from fairtone.auditing.transposition import with_transposition
from fairtone.corpus.manifest import Corpus, read_manifest
from fairtone.corpus.writing import rows_with_paths
from fairtone.errors import InputError
from fairtone.io.runs import AUDIT, EXPLAIN, REPAIR, Run
from fairtone.jobs.control import create_job
from fairtone.jobs.job import Job, find_job
from fairtone.jobs.training import placement
from fairtone.models.devices import DEVICE_VARIABLE
from fairtone.models.functions import named_model
from fairtone.models.loading import ModelLike, is_folder_of_outputs
from fairtone.models.stored_outputs import outputs_in_folder, uploaded_outputs
from fairtone.repairing.repair import AUTO, divide, run_repair, with_tables
from fairtone.stats.table import SYSTEM
from fairtone.training.plan import assign, parse_setting
from fairtone.training.settings import Compute, validated
from fairtone.wording import joined_by_commas

_CLIPS_FILE, _ESTIMATES_FOLDER = "clips.csv", "estimates"


def create_audit(
    manifest: Path,
    corpus_name: str,
    split: str,
    system: str,
    *,
    folder: str = "",
    uploads: Sequence[tuple[str, bytes]] = (),
    **options: Any,
) -> tuple[Job, BinaryIO]:
    """Create the job that audits the model ``system``, or its notes in a folder or in uploads.

    ``options`` are an audit's ``skip_unreadable``, ``speaker`` and ``language``. With
    ``is_measured``, the clips get a column for each property that Fairtone can measure.
    """
    settings = {
        "manifest": str(manifest.absolute()),
        "corpus_name": corpus_name,
        "split": split,
        "system": system,
        "folder": folder,
        "uploads": [name for name, _ in uploads],
        **options,
    }
    source = ["--estimates", folder or "DIR"] if folder or uploads else ["--model", system]
    if language := options.get("language"):
        source += ["--language", language]
    command = shlex.join(["fairtone", AUDIT, str(manifest), "--split", split, *source])
    subject = f"{system} on {corpus_name}"
    files: dict[str, str | bytes] = {f"uploads/{at}": data for at, (_, data) in enumerate(uploads)}
    return create_job(_audit, command, [settings], kind=AUDIT, subject=subject, files=files)


def create_experiment(
    kind: str, audit: Result, *, method: str = AUTO, protect: Path | None = None
) -> tuple[Job, BinaryIO]:
    """Create the job that explains, repairs or transposes a saved audit, under its grouping.

    ``method`` and the manifest ``protect`` are for a repair.
    """
    origin, by = audit.origin, list(audit.options.by)
    assert origin and origin.manifest and origin.model and audit.task
    recipe: dict[str, Any] = {"name": kind, "task": kind, "seed": 0, "init": origin.model}
    recipe |= {"method": {"name": kind, "by": by}}
    words = [origin.manifest, "--by", joined_by_commas(by), "--model", origin.model]
    if audit.options.language:
        words += ["--language", audit.options.language]
    settings = {}
    if kind == REPAIR:
        settings["method"] = method
        if protect:
            settings["protect"] = str(Path(protect).absolute())
        for name, value in settings.items():
            words += [f"--{name}", value]
        recipe |= {"name": f"{Path(origin.model).name} repaired", "task": audit.task.name}
        words = [kind, *words, "--out", "DIR"]
    elif kind == EXPLAIN:
        words = [kind, *words, "--split", origin.split]
    else:
        words = [AUDIT, "--transpose", *words, "--split", origin.split]
    command = shlex.join(["fairtone", *words])
    recipes = [tomli_w.dumps(recipe)]
    return create_job(
        _experiment, command, [settings], kind=kind, subject=audit.title, recipes=recipes
    )


def check_experiment(kind: str, audit: Result) -> None:
    """Raise the `InputError` that `create_experiment`'s job would soon meet. No model is run."""
    if kind == EXPLAIN:
        check_explainable(audit)
    # Groups of a measured property would have to be measured first, which is slow.
    is_measured = any(term.partition(":")[0] in MEASURED for term in audit.options.by)
    if kind == REPAIR and not is_measured:
        divide(_auditor_of(audit))


def create_shards(
    command: str,
    corpus: Corpus,
    models: Sequence[str],
    options: Mapping[str, Any],
    count: int,
    slurm_settings: Sequence[str] | None,
) -> tuple[Job, BinaryIO]:
    """Create the job whose runs each make the estimates for every Nth clip.

    The audit itself then finds those, and so gives the result that one process would. With
    ``slurm_settings``, even none, the shards are a Slurm array. ``options`` are the command's.
    """
    models = [name for name in models if not is_folder_of_outputs(name)]
    if not models:
        raise InputError("These are stored outputs. No model runs, so no job is needed.")
    compute: dict[str, Any] = {"device": os.environ.get(DEVICE_VARIABLE) or "auto"}
    if slurm_settings is not None:
        compute["launcher"] = "slurm"
        for setting in slurm_settings:
            assign(compute, *parse_setting(f"slurm.{setting}"))
    place = placement(validated(Compute, compute, "--set"))
    count = min(count, len(corpus.clips))
    shared = {"shards": count, "models": models, "scored_task": options["task"]}
    shared["language"] = options["language"]
    # These settle the task and its classes. No shard calls a metric, so its name will do.
    shared["scoring"] = {key: options[key] or None for key in ("class_case", "metric")}
    settings = [{"shard": number, **shared} for number in range(count)]
    rows = rows_with_paths(corpus).to_csv(index=False)
    return create_job(
        _shard, command, settings, kind=AUDIT, place=place, files={_CLIPS_FILE: rows}
    )


def shard_folders(job_id: str) -> list[Path]:
    runs = find_job(job_id).runs
    if not all("shard" in run.record for run in runs):
        raise InputError(f"Job {job_id} is no audit in shards. 'fairtone jobs list' shows them.")
    if unfinished := sum(not run.is_finished for run in runs):
        raise InputError(
            f"{unfinished} of the {len(runs)} shards of {job_id} have not finished. "
            f"See 'fairtone jobs show {job_id}'."
        )
    return [run.folder / _ESTIMATES_FOLDER for run in runs]


def _audit(run: Run) -> str:
    record = run.record
    split, name = record["split"], record["system"]
    is_lenient = record.get("skip_unreadable", False)
    corpus = read_manifest(record["manifest"], allow_missing_files=is_lenient)
    model: ModelLike = name
    if names := record["uploads"]:
        uploads = find_job(record["job"]).folder / "uploads"
        files = [(n, (uploads / str(at)).read_bytes()) for at, n in enumerate(names)]
        model = uploaded_outputs(name, files, corpus.split(split))
    elif record["folder"]:
        model = outputs_in_folder(Path(record["folder"]).expanduser(), corpus.split(split), name)
    options = Options(speaker=record.get("speaker"), language=record.get("language"))
    auditor = Auditor(
        corpus, options, skip_unreadable=is_lenient, corpus_name=record["corpus_name"]
    )
    clips = auditor.split(split)
    if record.get("is_measured"):
        clips = replace(clips, corpus=with_measurements(clips.corpus, MEASURED))
    with keeping_estimates():
        result, _ = auditor.audit(model, clips)
        return keep_result(result)


def _experiment(run: Run) -> str:
    kind, title = run.record["experiment"], run.record["subject"]
    if (saved := saved_results([]).get(title)) is None:
        raise InputError(f"The audit of {title} has been removed. Run it again.")
    audit = saved[1].regrouped(run.recipe["method"]["by"])
    with keeping_estimates():
        if kind == REPAIR:
            return keep_result(_repair(run, audit))
        experiment = with_explanation if kind == EXPLAIN else with_transposition
        return keep_result(experiment(audit, scorer_of(audit)))


def _repair(run: Run, audit: Result) -> Result:
    """Add the repair to the audit if that holds its test clips. Otherwise it is a new result."""
    origin, settings = audit.origin, run.record
    assert origin and origin.model
    method, protect = settings.get("method", AUTO), settings.get("protect")
    result = run_repair(_auditor_of(audit), origin.model, method, protect)
    assert result.repaired_model and result.repair and result.origin
    record = result.repair.record
    if result.repair.is_repaired:
        result.repaired_model.write(run.folder)
        write_repair_scores(run, [result])
        record = replace(record, model=run.id)
    tables = {name: result.details[name] for name in record.tables}
    is_same_model = result.origin.model_fingerprint == origin.model_fingerprint
    if is_same_model and matching_rows(audit, result)["audio"].equals(result.clips["audio"]):
        record = replace(record, by=list(audit.options.by))
        result = audit.with_rows(result.rescored.assign(**{SYSTEM: record.system}))
    return with_tables(result, record, tables)


def _auditor_of(audit: Result) -> Auditor:
    origin = audit.origin
    assert origin and origin.manifest and audit.task
    return Auditor(
        read_manifest(origin.manifest, allow_missing_files=bool(origin.unreadable)),
        audit.options,
        audit.task.name,
        audit.task.options(),
        skip_unreadable=bool(origin.unreadable),
        corpus_name=origin.corpus_name,
    )


def _shard(run: Run) -> None:
    record = run.record
    corpus = read_manifest(find_job(record["job"]).folder / _CLIPS_FILE, allow_missing_files=True)
    shard = corpus.subset(np.arange(len(corpus.clips)) % record["shards"] == record["shard"])
    models = list(map(named_model, record["models"]))
    task, scoring = record["scored_task"], record.get("scoring", {})
    score_shard(
        models, shard, task, scoring, record.get("language"), run.folder / _ESTIMATES_FOLDER
    )
