"""Cached clips as the audit's scoring loop takes them."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd

from fairtone.auditing.references import LabelledCorpus
from fairtone.corpus.cache import Example
from fairtone.corpus.in_memory import ClipInMemory
from fairtone.corpus.manifest import Corpus
from fairtone.grid import SAMPLE_RATE_HZ
from fairtone.io.audio import Audio
from fairtone.tasks.base import StringTask, Task
from fairtone.tasks.melody import Label, Melody


def audio_of(example: Example) -> Audio:
    return Audio(np.array(example.samples), SAMPLE_RATE_HZ)


def labelled_examples(
    task: Task, rows: pd.DataFrame, examples: Iterable[Example]
) -> LabelledCorpus:
    """``rows`` are the examples' rows of a manifest. No audio is read until it is scored."""
    rows = rows.reset_index(drop=True)
    clips, references = [], dict[str, Label]()
    for name, example in zip(rows["audio"], examples, strict=True):
        audio = Audio(example.samples, SAMPLE_RATE_HZ)
        clips.append(ClipInMemory(name, Path(name), None, None, held={"audio": audio}))
        if example.notes is not None or example.track is not None:
            references[name] = Melody(example.notes, example.track)
    if isinstance(task, StringTask):
        labels = zip(rows["audio"], task.labels(rows), strict=True)
        references = {name: label for name, label in labels if label}
    durations_s = {clip.name: clip.duration_s() for clip in clips}
    corpus = Corpus(Path(), tuple(clips), rows)
    return LabelledCorpus(corpus, task, references, durations_s=durations_s)
