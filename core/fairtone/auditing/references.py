"""The clips of an audit with their references, read and checked before any slow work."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from fairtone.corpus.manifest import Corpus, Progress
from fairtone.errors import InputError, noting, refuse_if_any
from fairtone.models.base import Model
from fairtone.tasks.base import Label, Task


@dataclass(frozen=True, eq=False)
class LabelledCorpus:
    """The dictionaries are keyed by the clips' names. A clip with no reference is in none."""

    corpus: Corpus
    task: Task
    references: dict[str, Label]
    audio_digests: dict[str, str] = field(default_factory=dict)
    unreadable: dict[str, str] = field(default_factory=dict)
    """Why each clip that was skipped cannot be read. Those are not in ``corpus``."""
    durations_s: dict[str, float] = field(default_factory=dict)

    def only(self, names: Iterable[str]) -> "LabelledCorpus":
        return replace(self, corpus=self.corpus.subset(self.corpus.rows["audio"].isin(set(names))))


def read_references(
    corpus: Corpus,
    task: Task,
    models: Sequence[Model],
    progress: Progress = iter,
    *,
    skip_unreadable: bool = False,
) -> LabelledCorpus:
    """Read every file that scoring will need, so that one error names all the bad ones."""
    needed = task.label_columns if any(m.reads_audio for m in models) else task.label_columns[:1]
    if not any(any(corpus.rows.get(column, ())) for column in needed):
        raise InputError(
            f"{corpus.manifest}: none of these clips has a value for "
            f"{' or '.join(map(repr, needed))} to score {models[0].name} against. Add that column."
        )
    cells = dict(zip(corpus.rows["audio"], corpus.rows.to_dict("records"), strict=True))
    labelled = [c for c in corpus.clips if any(map(cells[c.name].get, task.label_columns))]
    references, digests, problems_of, durations_s = {}, {}, {}, {}
    for clip in progress(labelled):
        problems: list[str] = []
        with noting(problems):
            if any(model.reads_audio for model in models):
                durations_s[clip.name] = clip.load_audio().duration_s
            digest = clip.digest()
        with noting(problems):
            reference = task.read_reference(clip, cells[clip.name])
        for model in models:
            with noting(problems):
                model.stored_output(clip)
        if problems:
            problems_of[clip.name] = list(dict.fromkeys(problems))
        elif reference is not None:
            references[clip.name], digests[clip.name] = reference, digest
    if not skip_unreadable or not references:
        refuse_if_any(problem for problems in problems_of.values() for problem in problems)
    task.check_references(references.values())
    readable = corpus.subset(~corpus.rows["audio"].isin(problems_of))
    unreadable = {name: " ".join(problems) for name, problems in problems_of.items()}
    return LabelledCorpus(readable, task, references, digests, unreadable, durations_s)


def reference_digest(task: Task, reference: Label) -> str:
    return hashlib.sha256(task.content(reference)).hexdigest()[:16]
