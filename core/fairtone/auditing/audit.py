"""`fairtone.audit`: run a model on a corpus, and compare the groups."""

import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from fairtone.auditing.gates import check_fraction_gap
from fairtone.auditing.journal import Journal, journals
from fairtone.auditing.loop import ScoredClips, predict, score_clips
from fairtone.auditing.options import Options, texts
from fairtone.auditing.origin import Origin
from fairtone.auditing.references import LabelledCorpus, read_references, reference_digest
from fairtone.auditing.result import Result
from fairtone.auditing.shifts import stored_shift_scores, with_transposition
from fairtone.auditing.systems import DIGEST_COLUMNS
from fairtone.corpus.groups import column_names
from fairtone.corpus.in_memory import DATAFRAME_NAME, corpus_of_dataframe
from fairtone.corpus.library import corpus_name
from fairtone.corpus.manifest import Corpus, read_manifest
from fairtone.corpus.more_columns import MoreColumns
from fairtone.corpus.unrecorded import read_references_alone, with_unrecorded_clips
from fairtone.errors import InputError
from fairtone.io.progress import SILENT, Reporter
from fairtone.models.base import Model
from fairtone.models.loading import ModelLike, is_folder_of_outputs, load_model
from fairtone.tasks.base import NOTES, PITCH, StringTask, Task
from fairtone.tasks.registry import find_task, labelled_tasks

CorpusLike: TypeAlias = str | os.PathLike[str] | pd.DataFrame | Corpus
Experiment: TypeAlias = Callable[[Result, Model, LabelledCorpus, Journal | None, Reporter], Result]
"""What scores an audit's clips again under changes, and returns the audit with its findings."""

_SCORING_NAMES = {
    "raw_text": "Raw text is for transcripts",
    "normaliser": "A normaliser is for transcripts",
    "class_case": "The case of classes is for classifiers",
    "onset_tolerance_s": "An onset tolerance is for notes",
    "pitch_tolerance_cents": "A pitch tolerance is for notes",
    "any_octave": "Scoring in any octave is for notes",
}


def audit(
    model: ModelLike,
    corpus: CorpusLike,
    by: str | Sequence[str] = "gender",
    split: str | None = None,
    task: str | None = None,
    *,
    against: ModelLike | Sequence[ModelLike] = (),
    metadata: Any = None,
    extract: Any = None,
    onset_tolerance: float | None = None,
    pitch_tolerance: float | None = None,
    any_octave: bool = False,
    raw_text: bool = False,
    normaliser: Any = None,
    class_case: str | None = None,
    min_speakers: int = 1,
    only: str | Sequence[str] | None = None,
    reference_group: str | None = None,
    missing: str | Sequence[str] | None = None,
    skip_unreadable: bool = False,
    resume: bool = False,
) -> Result:
    """Score a model on each clip of a corpus, and compare groups with the speaker as the unit.

    Parameters
    ----------
    model
        A model's name or folder, a speech recogniser's id on the Hugging Face hub, a folder of
        notes files, or a function of one `Audio` (mono, 16 kHz). A function returns a string for
        text and classes. For notes it returns a `Notes`, a DataFrame, or rows of onset and offset
        in seconds and MIDI pitch. For pitch it returns ``(times_s, f0_hz)``, where 0 Hz means
        unvoiced.
    corpus
        The path of a manifest or its folder, or a DataFrame with a manifest's columns, whose
        ``audio`` holds paths or `Audio` objects.
    by
        The column to group by, or several for their intersections. ``age:3`` makes three bins.
    split
        ``train``, ``valid``, ``test`` or ``all``. By default ``test``, if the corpus has one.
    task
        ``notes``, ``pitch``, ``text`` or ``classes``. It is needed only where neither the model
        nor the corpus's labels settle it.
    against
        Other models to compare with, on the same clips.
    onset_tolerance, pitch_tolerance
        For notes, in seconds and in cents as in mir_eval. By default 0.05 and 50.
    any_octave
        Whether to score each clip's notes at their best whole-octave shift.
    metadata, extract, raw_text, min_speakers, only, reference_group, missing
        As in `gaps`.
    skip_unreadable
        Whether to leave out and list the clips whose files cannot be read, instead of stopping.
    resume
        Whether a function is unchanged since its audit was interrupted, so that the estimates made
        then can be used. Other models go on by themselves, if their files have not changed.

    Returns
    -------
    Result
        Each clip's scores, the scores by group, and the gap with its 95% interval and p-value.

    Raises
    ------
    InputError
        If a file cannot be read, or a function fails or returns the wrong type. It names the clip.

    Examples
    --------
    >>> result = audit("fairtone-notes", "demo/manifest.csv", by="gender")  # doctest: +SKIP
    >>> result.metrics["COnP"].gap_low  # doctest: +SKIP
    """
    options = Options(
        by=tuple(column_names(by, "by")),
        min_speakers=min_speakers,
        only=texts(only),
        reference_group=reference_group,
        missing=texts(missing),
    )
    others = against if isinstance(against, list | tuple) else [against]
    return run_audit(
        [model, *others],
        open_corpus(
            corpus,
            MoreColumns.given(metadata, extract),
            allow_missing_files=skip_unreadable,
            needs_audio=not all(map(is_folder_of_outputs, [model, *others])),
        ),
        options,
        split,
        task,
        scoring={
            "raw_text": raw_text,
            "normaliser": normaliser,
            "class_case": class_case,
            "onset_tolerance_s": onset_tolerance,
            "pitch_tolerance_cents": pitch_tolerance,
            "any_octave": any_octave,
        },
        skip_unreadable=skip_unreadable,
        resume=resume,
        reporter=Reporter(),
    )


def run_audit(
    models: Sequence[ModelLike],
    whole: Corpus,
    options: Options,
    split: str | None = None,
    task_name: str | None = None,
    *,
    scoring: Mapping[str, Any] | None = None,
    experiment: Experiment | None = None,
    skip_unreadable: bool = False,
    resume: bool = False,
    shards: Sequence[Path] = (),
    name: str | None = None,
    reporter: Reporter = SILENT,
) -> Result:
    """Audit the first of ``models``, against the rest.

    ``scoring`` has the task's options, and ``name`` is what to call the corpus. ``shards`` are
    folders in which `score_shard` has left estimates.
    """
    check_fraction_gap(options.max_gap)
    split = split.lower() if split else default_split(whole)
    corpus, options = select_clips(whole.split(split), options)
    loaded = _distinct([load_model(model, corpus) for model in models])
    task = choose_task(loaded, corpus, task_name, scoring or {})
    if experiment and not loaded[0].reads_audio:
        raise InputError(
            f"{loaded[0].name} is a set of stored outputs, and cannot hear changed audio. Write "
            "changed copies with 'fairtone corpus transpose' or 'fairtone corpus intervene', run "
            "the system on those, and audit its outputs."
        )
    if experiment is with_transposition and isinstance(task, StringTask):
        raise InputError("The transposition test is for notes and pitch. Leave out --transpose.")
    checking = reporter.stage("Checking")
    labelled = read_references(corpus, task, loaded, checking, skip_unreadable=skip_unreadable)
    results = []
    with journals(loaded, task, resume=resume, shards=shards) as kept:
        for given, model, journal in zip(models, loaded, kept, strict=True):
            scored = score_clips(
                model, labelled, journal=journal, progress=reporter.stage("Scoring")
            )
            origin = _origin(given, model, whole, split, labelled, scored, name)
            results.append(_result(model, labelled, scored, origin, options))
        first, *others = results
        if experiment:
            first = experiment(first, loaded[0], labelled, kept[0], reporter)
    return replace(first, others=tuple(others))


def score_shard(
    models: Sequence[ModelLike],
    corpus: Corpus,
    task_name: str | None,
    folder: Path,
    reporter: Reporter,
) -> None:
    """Leave the models' estimates for these clips in a folder. The audit names any bad clips."""
    loaded = [load_model(model, corpus) for model in models]
    task = choose_task(loaded, corpus, task_name, {})
    if not any(any(corpus.rows.get(column, ())) for column in task.label_columns):
        return
    labelled = read_references(
        corpus, task, loaded, reporter.stage("Checking"), skip_unreadable=True
    )
    for model in loaded:
        journal = Journal(model, task, resume=True, folder=folder)
        score_clips(model, labelled, journal=journal, progress=reporter.stage("Scoring"))


def open_corpus(
    corpus: CorpusLike,
    more: MoreColumns | None = None,
    *,
    allow_missing_files: bool = False,
    needs_audio: bool = True,
) -> Corpus:
    if isinstance(corpus, pd.DataFrame):
        if not needs_audio and "audio" not in corpus and "notes" in corpus:
            corpus = corpus.assign(audio=corpus["notes"])
        corpus = corpus_of_dataframe(corpus)
    elif isinstance(corpus, str | os.PathLike) and needs_audio:
        corpus = read_manifest(os.fspath(corpus), allow_missing_files=allow_missing_files)
    elif isinstance(corpus, str | os.PathLike):
        corpus = read_references_alone(os.fspath(corpus))
    elif not isinstance(corpus, Corpus):
        raise InputError(
            "The corpus must be the path of a manifest or a pandas DataFrame, "
            f"not a value of type {type(corpus).__name__}."
        )
    corpus = corpus if needs_audio else with_unrecorded_clips(corpus)
    return more.added_to_corpus(corpus) if more else corpus


def default_split(corpus: Corpus) -> str:
    """Prefer the clips that a model should not have seen."""
    return "test" if "test" in corpus.splits else "all"


def select_clips(corpus: Corpus, options: Options) -> tuple[Corpus, Options]:
    """Keep the groups that were asked for, and refuse a grouping that cannot work."""
    options = replace(options, by=corpus.grouping_terms(options.by))
    try:
        options.grouping(corpus.rows)
        is_kept, options = options.select(corpus.rows)
    except InputError as error:
        raise InputError(f"{corpus.manifest}: {error}") from error
    return corpus.subset(is_kept), options


def choose_task(
    models: Sequence[Model], corpus: Corpus, name: str | None, scoring: Mapping[str, Any]
) -> Task:
    """Return the task that was named, or else the one that the models or the labels leave."""
    known = next((model.task for model in models if model.task), None)
    task = find_task(name or known or _task_of_function(models[0], corpus))
    for model in models:
        # A transcriber also tracks pitch.
        if model.task not in (None, task.name) and (model.task, task.name) != (NOTES, PITCH):
            raise InputError(
                f"{model.name} is a model for the task '{model.task}', and this audit is of "
                f"'{task.name}'. Choose another model."
            )
    given = {
        key: value for key, value in scoring.items() if value is not None and value is not False
    }
    if odd := [key for key in given if not hasattr(task, key)]:
        raise InputError(
            f"{_SCORING_NAMES[odd[0]]}, and this audit is of '{task.name}'. Leave that option out."
        )
    return type(task)(**given)


def is_new_corpus(model: Model, corpus: Corpus) -> bool | None:
    """Say whether the model was trained on none of the corpus, if that can be known."""
    if not model.training_record:
        return None
    files = [clip.audio for clip in corpus.clips if os.path.isfile(clip.audio)]  # noqa: PTH113
    return not model.training_record.count(files) if files else None


def _task_of_function(model: Model, corpus: Corpus) -> str:
    tasks = labelled_tasks(corpus.rows)
    if not tasks:
        raise InputError(
            f"{corpus.manifest}: none of these clips has a reference to score {model.name} "
            "against. Add a column called 'notes', 'f0', 'text' or 'label'."
        )
    if not all(isinstance(task, StringTask) for task in tasks) and len(tasks) > 1:
        # What the function returns for one clip may settle it.
        output = predict(model, [next(filter(_is_readable, corpus.clips), corpus.clips[0])], {})[0]
        tasks = [task for task in tasks if _fits(task, output)] or tasks[:1]
    if len(tasks) > 1:
        raise InputError(
            f"{corpus.manifest} has labels for {' and '.join(task.name for task in tasks)}, and "
            f"{model.name} could be for either. Name the task: --task {tasks[0].name}, or in "
            f"Python task='{tasks[0].name}'."
        )
    return tasks[0].name


def _is_readable(clip: Any) -> bool:
    with suppress(InputError):
        return bool(clip.load_audio())
    return False


def _fits(task: Task, output: object) -> bool:
    with suppress(ValueError):
        return task.read_estimate(output) is not None
    return False


def _distinct(models: list[Model]) -> list[Model]:
    if len({model.name for model in models}) < len(models):
        raise InputError("Two systems to compare have one name. Rename a folder or a function.")
    return models


def _result(
    model: Model, labelled: LabelledCorpus, scored: ScoredClips, origin: Origin, options: Options
) -> Result:
    task, rows = labelled.task, labelled.corpus.rows
    attributes = rows.drop(
        columns=["notes", "f0", *DIGEST_COLUMNS, *scored.scores], errors="ignore"
    )
    # A text or a class that is missing cannot stand in the table as a missing score does.
    clips = attributes.join(scored.scores, how="inner" if isinstance(task, StringTask) else "left")
    references = {name: reference_digest(label) for name, label in labelled.references.items()}
    for column, digests in zip(DIGEST_COLUMNS, (labelled.audio_digests, references), strict=True):
        clips[column] = [digests.get(name, "") for name in clips["audio"]]
    details = task.details(scored.references, scored.estimates, model.range_midi)
    result = Result.of_audit(
        clips.reset_index(drop=True), task, origin, options=options, estimates=scored.estimates
    )
    return replace(result, details=details | stored_shift_scores(result))


def _origin(
    given: ModelLike,
    model: Model,
    whole: Corpus,
    split: str,
    labelled: LabelledCorpus,
    scored: ScoredClips,
    name: str | None,
) -> Origin:
    corpus, record = labelled.corpus, model.training_record
    is_file = whole.manifest.name != DATAFRAME_NAME
    digests = labelled.audio_digests.values()
    return Origin(
        system_name=model.name,
        corpus_name=name or (corpus_name(whole.manifest.resolve()) if is_file else "a DataFrame"),
        split=split,
        is_synthetic=corpus.is_synthetic,
        is_new_corpus=is_new_corpus(model, whole),
        manifest=str(whole.manifest.absolute()) if is_file else None,
        model=os.fspath(given)
        if model.reads_audio and isinstance(given, str | os.PathLike)
        else None,
        model_fingerprint=model.fingerprint(),
        remarks=(*corpus.remarks, *model.remarks(corpus.rows.loc[scored.scores.index])),
        trained_on_clips=sum(digest in record.sizes for digest in digests) if record else 0,
        train_split_clips=list(corpus.rows.get("split", ())).count("train"),
        unlabelled_clips=len(corpus.clips) - len(labelled.references),
        unanswered_clips=len(labelled.references) - len(scored.estimates),
        unreadable=labelled.unreadable,
    )
