"""Auditing a speech recogniser or a classifier on a corpus."""

import json
import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fairtone.auditing.record import binned
from fairtone.corpus.check import check_readable
from fairtone.corpus.manifest import Corpus, Progress
from fairtone.corpus.naming import corpus_name
from fairtone.errors import InputError
from fairtone.io.audio import load_audio
from fairtone.models.folders import CONFIG_FILE, find_model, model_folders
from fairtone.models.recognition.config import CLASSES, TEXT
from fairtone.models.recognition.scores import (
    ANSWER_COLUMN,
    LABEL_COLUMN,
    clip_results,
    column_or_blank,
    labels_of,
    metrics_of,
)
from fairtone.models.training_record import read_training_record
from fairtone.stats import Gaps
from fairtone.stats.clips import read_clips
from fairtone.stats.measure import measure
from fairtone.stats.systems import SystemComparison, compare_systems
from fairtone.tasks.text import CER, MIXED

_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*")
_BATCH_CLIPS = 8
_SYSTEM = "audited_system"


@dataclass(frozen=True)
class Model:
    name: str
    task: str
    folder: Path | None = None
    """None for a model from transformers, which ``name`` locates."""


@dataclass(frozen=True, eq=False)
class RecognitionAudit:
    model: Model
    title: str
    clips: pd.DataFrame
    """A row for each labelled clip: its attributes, the model's answer and its errors."""
    remarks: tuple[str, ...]

    def gaps(self, by: Sequence[str]) -> Gaps:
        table, keys = binned(self.clips, by)
        clips, rows = read_clips(table, keys, None), np.arange(len(table))
        return clips.result({n: measure(m, clips, rows) for n, m in metrics_of(table).items()})


def recognition_model(name: str, corpus: Corpus) -> Model | None:
    """Return None if the name is not that of a recogniser or classifier, but perhaps of notes."""
    if name in model_folders():
        return None
    for task in TEXT, CLASSES:
        with suppress(InputError):
            folder = find_model(name, task)
            return Model(folder.name, task, folder)
    if os.path.exists(name):  # noqa: PTH110 - pathlib's raises on an overlong name
        return Model(name, TEXT) if "model_type" in _config(Path(name)) else None
    # For a corpus of notes, such a name is more likely a mistyped path.
    is_speech = "text" in corpus.rows or len(corpus.unlabelled_clips) == len(corpus.clips)
    return Model(name, TEXT) if is_speech and _HUB_NAME.fullmatch(name) else None


def run_recognition_audit(
    whole: Corpus,
    split: str,
    model: Model,
    progress: Callable[[Sequence[Any]], Iterable[Any]] = iter,
    checking: Progress = iter,
) -> RecognitionAudit:
    corpus = whole.split(split)
    rows = corpus.rows[labels_of(corpus.rows, model.task) != ""]
    if rows.empty:
        raise InputError(
            f"{corpus.manifest}: none of these clips has a '{LABEL_COLUMN[model.task]}' to score "
            f"{model.name} against. Add that column."
        )
    answer, contexts, remarks = _load(model, corpus, rows)
    check_readable([replace(corpus.clips[n], notes=None, f0=None) for n in rows.index], checking)
    batches = [
        numbers[start : start + _BATCH_CLIPS]
        for numbers in _alike(rows, contexts, model.task)
        for start in range(0, len(numbers), _BATCH_CLIPS)
    ]
    answers: dict[int, str] = {}
    for numbers in progress(batches):
        clips = [load_audio(corpus.clips[number].audio).samples for number in numbers]
        answers.update(zip(numbers, answer(clips, contexts[numbers].tolist()), strict=True))

    scores = clip_results(model.task, rows, [answers[number] for number in rows.index])
    attributes = [name for name in rows if name not in {"notes", "f0", *scores} - {"audio"}]
    if unlabelled := len(corpus.clips) - len(rows):
        remarks.append(
            f"{unlabelled} of {len(corpus.clips)} clips have no '{LABEL_COLUMN[model.task]}', "
            "and are left out."
        )
    name = corpus_name(corpus.manifest.resolve()) + " (synthetic)" * corpus.is_synthetic
    title = f"{model.name} on {name}, {'all clips' if split == 'all' else f'{split} split'}"
    clips_table = rows[attributes].merge(scores, on="audio")
    return RecognitionAudit(model, title, clips_table, (*corpus.remarks, *remarks))


def clip_table(audits: Sequence[RecognitionAudit]) -> pd.DataFrame:
    """Return a row for each clip and system, which ``fairtone gaps`` can read."""
    if len(audits) == 1:
        return audits[0].clips
    tables = [audit.clips.assign(**{_SYSTEM: audit.model.name}) for audit in audits]
    return pd.concat(tables, ignore_index=True)


def compare_audits(audits: Sequence[RecognitionAudit], by: Sequence[str]) -> SystemComparison:
    """Compare by the lead metric, but by CER where that would mix words and characters."""
    task, lead = audits[0].model.task, next(iter(metrics_of(audits[0].clips)))
    roles = ("reference", "hypothesis") if task == TEXT else ("label", "prediction")
    columns: dict[str, Any] = dict(
        zip(roles, (LABEL_COLUMN[task], ANSWER_COLUMN[task]), strict=True)
    )
    table, keys = binned(clip_table(audits), by)
    return compare_systems(table, keys, CER if lead == MIXED else lead, _SYSTEM, **columns)


def _load(model: Model, corpus: Corpus, rows: pd.DataFrame) -> tuple[Any, pd.Series, list[str]]:
    """Return what answers clips, what it is told about each, and what a reader should know."""
    if model.folder is None:
        from fairtone.models.hub import Checkpoint

        # Before torch loads, so that a hub that is out of reach costs no wait.
        checkpoint = Checkpoint(model.name)
        from fairtone.models.recognition.pretrained import Pretrained

        pretrained, languages = Pretrained(checkpoint), column_or_blank(rows, "language")
        return pretrained, languages, list(pretrained.remarks(languages.tolist()))
    from fairtone.models.recognition.recogniser import load_recogniser

    recogniser, remarks = load_recogniser(model.folder), []
    config, record = recogniser.config, read_training_record(model.folder)
    if seen := record and record.count(corpus.clips[number].audio for number in rows.index):
        remarks.append(
            f"The model was trained on {seen} of these {len(rows)} clips, "
            "which flatters its scores."
        )
    contexts = column_or_blank(rows, config.within)
    if config.within and (strays := int((~contexts.isin(config.classes_within or ())).sum())):
        remarks.append(
            f"{strays} clips have no '{config.within}' that the model was trained on, "
            "so it chose among all its classes."
        )
    return recogniser, contexts, remarks


def _alike(rows: pd.DataFrame, contexts: pd.Series, task: str) -> Iterator[list[int]]:
    """Yield the rows of each context, by their text's length: a batch waits for its longest."""
    for _, lengths in labels_of(rows, task).str.len().groupby(contexts):
        yield lengths.sort_values(kind="stable").index.tolist()


def _config(folder: Path) -> dict[str, Any]:
    try:
        return dict(json.loads((folder / CONFIG_FILE).read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}
