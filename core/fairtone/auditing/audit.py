"""`fairtone.audit`: run a model on a corpus, and compare the groups."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from fairtone.auditing.caveats import warn_of_caveats
from fairtone.auditing.comparisons import DIGEST_COLUMNS, with_baselines
from fairtone.auditing.gates import check_limits
from fairtone.auditing.journal import Journal, journal_name, keeping_estimates, open_journal
from fairtone.auditing.loop import Scorer, predict, read_references, reference_digest
from fairtone.auditing.measured import with_measurements
from fairtone.auditing.options import Options
from fairtone.auditing.origin import Origin
from fairtone.auditing.parallel import decoded_once
from fairtone.auditing.result import Result
from fairtone.auditing.transposition import with_transposition
from fairtone.corpus.datasets import corpus_of_dataset, is_dataset
from fairtone.corpus.groups import LANGUAGE_COLUMNS, read_texts
from fairtone.corpus.library import corpus_name
from fairtone.corpus.manifest import (
    DATAFRAME_NAME,
    Corpus,
    corpus_of_dataframe,
    read_manifest,
    read_references_alone,
    with_unrecorded_clips,
)
from fairtone.corpus.more_columns import MoreColumns
from fairtone.errors import InputError, suggest
from fairtone.io.progress import reporter
from fairtone.models.base import Model
from fairtone.models.loading import ModelLike, is_folder_of_outputs, load_model
from fairtone.stats.gaps import POWER
from fairtone.stats.grouping import EACH_CLIP
from fairtone.tasks.base import CLASSES, Task
from fairtone.tasks.melody import NOTES, PITCH
from fairtone.tasks.numbers import NUMBERS, are_numbers
from fairtone.tasks.registry import find_task, labelled_tasks

CorpusLike: TypeAlias = str | os.PathLike[str] | pd.DataFrame | Corpus

# The arguments that say how to score, and the task's field for each.
_SCORING = {
    "raw_text": "raw_text",
    "normaliser": "normaliser",
    "class_case": "class_case",
    "metric": "metric",
    "lower_is_better": "lower_is_better",
    "onset_tolerance": "onset_tolerance_s",
    "pitch_tolerance": "pitch_tolerance_cents",
    "any_octave": "any_octave",
}
# With those, the arguments of `audit` that `explain` and `repair` take too.
_SHARED = {"speaker", "metadata", "extract", "min_speakers", "only", "missing"}
_SHARED |= {"skip_unreadable", "resume", "adjust", "language", *_SCORING}


def audit(
    model: ModelLike,
    corpus: CorpusLike,
    by: str | Sequence[str] = "gender",
    split: str | None = None,
    task: str | None = None,
    *,
    speaker: str | Sequence[str] | None = None,
    adjust: str | Sequence[str] | None = None,
    language: str | None = None,
    against: ModelLike | Sequence[ModelLike] = (),
    transpose: bool = False,
    metadata: Any = None,
    extract: Any = None,
    onset_tolerance: float | None = None,
    pitch_tolerance: float | None = None,
    any_octave: bool = False,
    raw_text: bool = False,
    normaliser: Any = None,
    class_case: str | None = None,
    metric: Any = None,
    lower_is_better: bool | Mapping[str, bool] | None = None,
    min_speakers: int = 1,
    only: str | Sequence[str] | None = None,
    reference_group: str | None = None,
    missing: str | Sequence[str] | None = None,
    max_gap: float | None = None,
    min_ratio: float | None = None,
    worst_score: float | None = None,
    max_drop: float | None = None,
    speakers_needed: float | None = None,
    power: float = POWER,
    skip_unreadable: bool = False,
    resume: bool = False,
) -> Result:
    """Score a model on each clip of a corpus, and compare groups with the speaker as the unit.

    Parameters
    ----------
    model
        A model's name or folder, a speech recogniser's id on the Hugging Face hub, a folder of
        notes files, a transformers pipeline, or a function of one `Audio` (mono, 16 kHz).
        A function returns a string for text, a string or an integer for a class, or a number.
        For notes it returns a `Notes`, a DataFrame, or rows of onset and offset in seconds and
        MIDI pitch. For pitch it returns ``(times_s, f0_hz)``, where 0 Hz means unvoiced.
    corpus
        The path of a manifest or its folder, or a DataFrame with a manifest's columns, whose
        ``audio`` holds paths or `Audio` objects, or a ``datasets.Dataset``.
    by
        The column to group by, or several for their intersections. ``age:3`` makes three bins.
    split
        ``train``, ``valid``, ``test`` or ``all``. By default ``test``, if the corpus has one.
    task
        ``notes``, ``pitch``, ``text``, ``classes`` or ``numbers``. It is needed only where
        neither the model nor the corpus's labels settle it. For ``numbers`` a function returns a
        number, and ``label`` holds the true one. It gets the MAE, unless a ``metric`` is given.
    adjust
        Columns to hold equal, as in `gaps`. Here they and ``by`` may name what Fairtone measures
        of the audio, such as ``snr_db``, ``pitch_midi``, ``duration_s`` or ``words``.
    language
        The language that a recogniser is told for every clip, by name or code. By default it is
        told each clip's ``language``.
    metric, lower_is_better
        Your own function of labels and predictions, as in `gaps`, for text, classes or numbers.
    against
        A baseline, or several, scored on the same clips. Every change runs from a baseline to
        ``model``.
    transpose
        Whether to run the transposition test too, which is for notes and pitch.
    onset_tolerance, pitch_tolerance
        For notes, in seconds and in cents as in mir_eval. By default 0.05 and 50.
    any_octave
        Whether to score each clip's notes at their best whole-octave shift.
    speaker, metadata, extract, min_speakers, only, reference_group, missing
        As in `gaps`.
    raw_text, normaliser, class_case, max_gap, min_ratio, worst_score, max_drop
        As in `gaps`.
    speakers_needed, power
        As in `gaps`.
    skip_unreadable
        Whether to leave out and list the clips whose files cannot be read, instead of stopping.
    resume
        Whether a function gives the same outputs as when its audit was interrupted, so that the
        estimates made then can be used. They never are if its file has changed. Other models go
        on by themselves, if their files have not changed.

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
    baselines: list[Any] = list(against) if isinstance(against, list | tuple) else [against]
    needs_audio = not all(map(is_folder_of_outputs, [model, *baselines]))
    auditor = Auditor.given(locals(), needs_audio=needs_audio)
    check_limits(
        auditor.options, 1 if auditor.has_fractions else None, has_baseline=bool(baselines)
    )
    with keeping_estimates():
        result, scorer = auditor.audit(model, auditor.split(split), baselines, reruns=transpose)
        if transpose:
            result = with_transposition(result, scorer)
    warn_of_caveats(result)
    return result


@dataclass(frozen=True, eq=False)
class Selection:
    """Some clips of a corpus, the name of their split, and options that group them."""

    corpus: Corpus
    split: str
    options: Options


@dataclass(frozen=True, eq=False)
class Auditor:
    """What `audit`, `explain` and `repair` are all given: a corpus, and how to score it."""

    corpus: Corpus
    options: Options = field(default_factory=Options)
    task_name: str | None = None
    scoring: Mapping[str, Any] = field(default_factory=dict)
    """The task's options."""
    skip_unreadable: bool = False
    resume: bool = False
    corpus_name: str | None = None

    @classmethod
    def given(cls, arguments: Mapping[str, Any], *, needs_audio: bool = True) -> "Auditor":
        """Take it from the arguments of one of those functions, with any in its ``options``."""
        shared = arguments.get("options", {})
        if unknown := sorted(set(shared) - _SHARED):
            raise TypeError(f"There is no argument '{unknown[0]}'. {suggest(unknown[0], _SHARED)}")
        arguments = {**arguments, **shared}
        options, skip_unreadable = Options.given(arguments), bool(arguments.get("skip_unreadable"))
        corpus = open_corpus(
            arguments["corpus"],
            MoreColumns.given(arguments.get("metadata"), arguments.get("extract")),
            allow_missing_files=skip_unreadable,
            needs_audio=needs_audio,
        )
        if options.language and not set(LANGUAGE_COLUMNS) & set(corpus.rows):
            # Numerals are read in a clip's language.
            corpus = replace(corpus, rows=corpus.rows.assign(language=options.language))
        scoring = {key: arguments.get(name) for name, key in _SCORING.items()}
        resume = bool(arguments.get("resume"))
        corpus = decoded_once(corpus)
        return cls(corpus, options, arguments["task"], scoring, skip_unreadable, resume)

    @property
    def has_fractions(self) -> bool:
        """Whether its scores are known to be fractions before any is made."""
        is_numbers = bool(self.task_name) and find_task(str(self.task_name)).name == NUMBERS
        return not is_numbers and self.scoring.get("metric") is None

    def split(self, split: str | None = None) -> Selection:
        """Keep a split's clips in the groups that were asked for, and check their grouping."""
        split = split.lower() if split else default_split(self.corpus)
        corpus, options = self.corpus.split(split), self.options
        corpus = with_measurements(corpus, [*options.by, *options.adjust])
        by, adjust = map(corpus.grouping_terms, (options.by, options.adjust))
        second_unit = options.second_unit and corpus.column(options.second_unit)
        options = replace(options, by=by, adjust=adjust, second_unit=second_unit)
        if options.speaker not in (None, EACH_CLIP):
            options = replace(options, speaker=corpus.column(str(options.speaker)))
        try:
            options.grouping(corpus.rows)
            is_kept, options = options.select(corpus.rows)
        except InputError as error:
            raise InputError(f"{corpus.manifest}: {error}") from error
        return Selection(corpus.subset(is_kept), split, options)

    def audit(
        self,
        model: ModelLike,
        clips: Selection,
        baselines: Sequence[ModelLike] = (),
        *,
        reruns: bool = False,
    ) -> tuple[Result, Scorer]:
        """Return a model's audit, and what scores it again, which ``reruns`` says is needed."""
        given = [model, *baselines]
        models = [load_model(m, clips.corpus).with_language(self.options.language) for m in given]
        task = choose_task(models, clips.corpus, self.task_name, self.scoring)
        if reruns and not models[0].reads_audio:
            raise InputError(
                f"{models[0].name} is a set of stored outputs, and cannot hear changed audio. "
                "Write changed copies with 'fairtone corpus transpose' or 'fairtone corpus "
                "intervene', run the system on those, and audit its outputs."
            )
        checking = reporter().stage("Checking")
        labelled = read_references(
            clips.corpus, task, models, checking, skip_unreadable=self.skip_unreadable
        )
        # A manifest may be corrected before the work goes on, so its path stands for its clips.
        corpus_key = self._manifest or sorted(labelled.audio_digests.values()), clips.split
        # Nothing but its place may tell a baseline from the candidate.
        scorers = [
            Scorer(one, labelled, open_journal(one, task, (corpus_key, place), resume=self.resume))
            for place, one in enumerate(models)
        ]
        result, *others = (self._result(*pair, clips) for pair in zip(given, scorers, strict=True))
        return with_baselines(result, others), scorers[0]

    @property
    def _manifest(self) -> Path | None:
        manifest = self.corpus.manifest
        return None if manifest.name == DATAFRAME_NAME else manifest.absolute()

    def _result(self, given: ModelLike, scorer: Scorer, selection: Selection) -> Result:
        model, labelled, scored = scorer.model, scorer.labelled, scorer.score("Scoring")
        task, corpus, record = labelled.task, labelled.corpus, model.training_record
        digests = labelled.audio_digests
        is_named = model.reads_audio and isinstance(given, str | os.PathLike)
        name = corpus_name(self._manifest.resolve()) if self._manifest else "a DataFrame"
        answered = corpus.rows.loc[scored.scores.index]
        remarks = [*task.remarks(scored.estimates.values()), *model.remarks(answered)]
        origin = Origin(
            system_name=Path(model.name).name if os.path.exists(model.name) else model.name,  # noqa: PTH110
            corpus_name=self.corpus_name or name,
            split=selection.split,
            is_synthetic=corpus.is_synthetic,
            is_new_corpus=_is_new_corpus(model, self.corpus),
            manifest=str(self._manifest) if self._manifest else None,
            model=str(given) if is_named else None,
            model_fingerprint=model.fingerprint(),
            remarks=(*corpus.remarks, *remarks),
            trained_on_clips=sum(d in record.sizes for d in digests.values()) if record else 0,
            train_split_clips=list(corpus.rows.get("split", ())).count("train"),
            unlabelled_clips=len(corpus.clips) - len(labelled.references),
            unanswered_clips=len(labelled.references) - len(scored.estimates),
            unreadable=labelled.unreadable,
        )

        self._check_columns(corpus.rows, scored.scores, selection.options)
        dropped = ["notes", "f0", *DIGEST_COLUMNS, *scored.scores]
        # A text or a class that is missing cannot stand in the table as a missing score does.
        how = "inner" if task.estimate_column else "left"
        clips = corpus.rows.drop(columns=dropped, errors="ignore").join(scored.scores, how=how)
        references = {name: reference_digest(task, r) for name, r in labelled.references.items()}
        for column, by_name in zip(DIGEST_COLUMNS, (digests, references), strict=True):
            clips[column] = [by_name.get(name, "") for name in clips["audio"]]
        return Result.of_audit(
            clips.reset_index(drop=True),
            task,
            origin,
            options=selection.options,
            details=task.details(scored.references, scored.estimates, model.range_midi),
            estimates=scored.estimates,
        )

    def _check_columns(self, rows: pd.DataFrame, scores: pd.DataFrame, options: Options) -> None:
        """The scores take the place of columns with their names, which must not then be used."""
        terms = *options.by, *options.adjust, options.speaker, options.second_unit
        used = {str(term).partition(":")[0] for term in terms} - {"label"}
        for name in used.intersection(self.corpus.rows, scores):
            if read_texts(rows.loc[scores.index], name) != read_texts(scores, name):
                raise InputError(
                    f"{self.corpus.manifest}: '{name}' is also a column of this audit's scores, "
                    "with other values. Give your column another name."
                )


def score_shard(
    models: Sequence[ModelLike],
    corpus: Corpus,
    task_name: str | None,
    scoring: Mapping[str, Any],
    language: str | None,
    folder: Path,
) -> None:
    """Leave the models' estimates for these clips in a folder. The audit names any bad clips."""
    loaded = [load_model(model, corpus).with_language(language) for model in models]
    task = choose_task(loaded, corpus, task_name, scoring)
    if not any(any(corpus.rows.get(column, ())) for column in task.label_columns):
        return
    checking = reporter().stage("Checking")
    labelled = read_references(corpus, task, loaded, checking, skip_unreadable=True)
    for model in loaded:
        journal = Journal(path := folder / journal_name(model, task), task)
        journal.read(path)
        Scorer(model, labelled, journal).score("Scoring")


def open_corpus(
    corpus: CorpusLike,
    more: MoreColumns | None = None,
    *,
    allow_missing_files: bool = False,
    needs_audio: bool = True,
) -> Corpus:
    if is_dataset(corpus):
        corpus = corpus_of_dataset(corpus)
    elif isinstance(corpus, pd.DataFrame):
        if not needs_audio and "audio" not in corpus and "notes" in corpus:
            corpus = corpus.assign(audio=corpus["notes"])
        corpus = corpus_of_dataframe(corpus)
    elif isinstance(corpus, str | os.PathLike) and needs_audio:
        corpus = read_manifest(os.fspath(corpus), allow_missing_files=allow_missing_files)
    elif isinstance(corpus, str | os.PathLike):
        corpus = read_references_alone(os.fspath(corpus))
    elif not isinstance(corpus, Corpus):
        raise InputError(
            "The corpus must be the path of a manifest, a pandas DataFrame or a datasets.Dataset, "
            f"not a value of type {type(corpus).__name__}."
        )
    corpus = corpus if needs_audio else with_unrecorded_clips(corpus)
    return more.added_to_corpus(corpus) if more else corpus


def default_split(corpus: Corpus) -> str:
    """Prefer the clips that a model should not have seen."""
    return "test" if "test" in corpus.splits else "all"


def choose_task(
    models: Sequence[Model], corpus: Corpus, name: str | None, scoring: Mapping[str, Any]
) -> Task:
    """Return the task that was named, or else the one that the models or the labels leave."""
    known = next((model.task for model in models if model.task), None)
    task = find_task(name or known or _task_of_function(models[0], corpus))
    is_open = not (name or known) and scoring.get("metric") is not None
    if is_open and task.name == CLASSES and are_numbers(corpus.rows["label"]):
        task = find_task(NUMBERS)
    for model in models:
        # A transcriber also tracks pitch.
        if model.task not in (None, task.name) and (model.task, task.name) != (NOTES, PITCH):
            raise InputError(
                f"{model.name} is a model for the task '{model.task}', and this audit is of "
                f"'{task.name}'. Choose another model."
            )
    # False leaves a switch off, but it is a direction.
    given = {
        key: value
        for key, value in scoring.items()
        if value is not None and (value is not False or key == "lower_is_better")
    }
    for name, key in _SCORING.items():
        if key in given and not hasattr(task, key):
            raise InputError(
                f"--{name.replace('_', '-')} is not for the task '{task.name}', which this audit "
                "is of. Leave that option out."
            )
    return type(task)(**given)


def _is_new_corpus(model: Model, corpus: Corpus) -> bool | None:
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
    if len(tasks) > 1:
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
