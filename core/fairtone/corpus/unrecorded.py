"""Corpora of references with no recordings, against which stored outputs can be scored."""

import hashlib
import math
import os
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

from fairtone.corpus.in_memory import ClipInMemory
from fairtone.corpus.manifest import Clip, Corpus, inspect_table, manifest_file, read_manifest
from fairtone.errors import InputError, refuse_if_any
from fairtone.io.tables import read_table


@dataclass(frozen=True)
class UnrecordedClip(Clip):
    def duration_s(self) -> float:
        return math.inf

    def digest(self) -> str:
        return hashlib.sha256(PurePosixPath(self.name).stem.encode()).hexdigest()


def read_references_alone(path: str | Path) -> Corpus:
    """With no ``audio`` column, each clip is named after its notes file."""
    path = manifest_file(path)
    try:
        table = read_table(path, ["notes"])
    except InputError:
        # This names the fault, or leaves it to the audit to say that there are no notes.
        return read_manifest(path)
    if "audio" not in table.cells:
        cells = table.cells[table.cells["notes"] != ""]
        table = replace(table, cells=cells.assign(audio=cells["notes"]))
    corpus, problems = inspect_table(table, path, allow_missing_files=True)
    refuse_if_any(problems)
    return corpus


def with_unrecorded_clips(corpus: Corpus) -> Corpus:
    def checked(clip: Clip) -> Clip:
        is_held = isinstance(clip, ClipInMemory) and clip.held
        if is_held or (clip.audio != clip.notes and os.path.isfile(clip.audio)):  # noqa: PTH113
            return clip
        return UnrecordedClip(clip.name, clip.audio, clip.notes, clip.f0, clip.is_model_labelled)

    return replace(corpus, clips=tuple(map(checked, corpus.clips)))
