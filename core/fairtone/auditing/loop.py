"""The one scoring loop: from a labelled corpus and a model to a row of scores for each clip."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

import pandas as pd

from fairtone.auditing.journal import Journal, digest
from fairtone.auditing.references import LabelledCorpus
from fairtone.corpus.manifest import Clip, Progress
from fairtone.errors import InputError
from fairtone.interventions.base import Intervention
from fairtone.io.progress import reporter
from fairtone.models.base import Model
from fairtone.stats.table import CONDITION, SYSTEM
from fairtone.tasks.base import Label, Task, column_or_blank


@dataclass(frozen=True, eq=False)
class ScoredClips:
    """The clips that have both a reference and an estimate. The dictionaries are by clip name."""

    scores: pd.DataFrame
    """The task's columns, indexed as the corpus's rows are."""
    references: dict[str, Label]
    estimates: dict[str, Label]

    def rows(self, system: str = "", condition: str = "") -> pd.DataFrame:
        """Return the scores as rows that can be added to an audit of the same clips."""
        keys = {"audio": list(self.estimates), SYSTEM: system, CONDITION: condition}
        return self.scores.assign(**keys)


@dataclass(frozen=True, eq=False)
class Scorer:
    """A model and an audit's clips, ready to be scored as often as an experiment needs."""

    model: Model
    labelled: LabelledCorpus
    journal: Journal | None = None

    def score(
        self,
        stage: str,
        intervention: Intervention | None = None,
        clips: Iterable[str] | None = None,
    ) -> ScoredClips:
        """Score the clips of these names, or all. ``stage`` names the pass in its progress."""
        labelled = self.labelled if clips is None else self.labelled.only(clips)
        progress = reporter().stage(stage)
        return score_clips(
            self.model, labelled, intervention, journal=self.journal, progress=progress
        )


def score_clips(
    model: Model,
    labelled: LabelledCorpus,
    intervention: Intervention | None = None,
    *,
    journal: Journal | None = None,
    progress: Progress = iter,
) -> ScoredClips:
    """Run a model on every labelled clip, after an ``intervention`` if one is given."""
    if model.reads_audio or intervention:
        estimates = dict(_estimates(model, labelled, intervention, journal, progress))
    else:
        clips = (clip for clip in labelled.corpus.clips if clip.name in labelled.references)
        outputs = {clip.name: model.stored_output(clip) for clip in clips}
        read = labelled.task.read_estimate
        estimates = {name: read(output) for name, output in outputs.items() if output is not None}
    rows = labelled.corpus.rows[labelled.corpus.rows["audio"].isin(estimates)]
    estimates = {name: estimates[name] for name in rows["audio"]}
    references = {name: labelled.references[name] for name in estimates}
    if intervention:
        move = intervention.move_reference
        references = {name: labelled.task.moved(r, move) for name, r in references.items()}
    scores = labelled.task.score(list(references.values()), list(estimates.values()), rows)
    return ScoredClips(scores, references, estimates)


def predict(
    model: Model,
    clips: Sequence[Clip],
    attributes: dict[str, str],
    intervention: Intervention | None = None,
) -> Sequence[object]:
    """Return a model's outputs. If a user's function fails, the error names the clip."""
    batch = [clip.load_audio() for clip in clips]
    if intervention:
        batch = [intervention(audio) for audio in batch]
    try:
        return model.predict(batch, attributes)
    except (Exception, SystemExit) as error:
        if not model.is_function:
            raise
        raise InputError(
            f"{model.name} raised {type(error).__name__} on {clips[0].name}: {error}. It is "
            "called with one fairtone.Audio, whose samples are mono float32 at 16 kHz, and is "
            "expected to return that clip's estimate."
        ) from error


def _estimates(
    model: Model,
    labelled: LabelledCorpus,
    intervention: Intervention | None,
    journal: Journal | None,
    progress: Progress,
) -> Iterator[tuple[str, Label]]:
    corpus, columns = labelled.corpus, model.input_columns
    cells = zip(
        corpus.rows["audio"], *(column_or_blank(corpus.rows, c) for c in columns), strict=True
    )
    told = {name: tuple(values) for name, *values in cells}

    identity = model.identity() if journal else ""

    def key(clip: Clip) -> str:
        inputs = labelled.audio_digests[clip.name], told[clip.name], intervention
        return digest((identity, *inputs))

    waiting = []
    for clip in (clip for clip in corpus.clips if clip.name in labelled.references):
        if journal and key(clip) in journal.estimates:
            yield clip.name, journal.estimates[key(clip)]
        else:
            waiting.append(clip)
    if model.batch_size > 1:
        # A batch waits for its longest clip.
        waiting.sort(key=lambda clip: (told[clip.name], labelled.durations_s.get(clip.name, 0)))
    for values, alike in groupby(progress(waiting), lambda clip: told[clip.name]):
        while batch := [clip for _, clip in zip(range(model.batch_size), alike, strict=False)]:
            outputs = predict(model, batch, dict(zip(columns, values, strict=True)), intervention)
            for clip, output in zip(batch, outputs, strict=True):
                estimate = _checked(output, labelled.task, model, clip)
                if journal:
                    journal.add(key(clip), estimate)
                yield clip.name, estimate


def _checked(output: object, task: Task, model: Model, clip: Clip) -> Label:
    try:
        return task.read_estimate(output)
    except ValueError as error:
        raise InputError(
            f"For {clip.name}, {model.name} returned {error}. For the task '{task.name}' it is "
            f"expected to return {task.expected_output}."
        ) from None
