"""Corpora that a program holds as a DataFrame, whose recordings need not be files."""

import hashlib
import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fairtone.corpus.groups import read_texts
from fairtone.corpus.manifest import FILE_COLUMNS, Clip, Corpus, inspect_table
from fairtone.errors import InputError, refuse_if_any, suggest
from fairtone.io.audio import Audio, resampled
from fairtone.io.notes import Notes
from fairtone.io.tables import Table, column_key
from fairtone.pitch import PitchTrack

DATAFRAME_NAME = "DataFrame"
_KINDS = {"audio": Audio, "notes": Notes, "f0": PitchTrack}


@dataclass(frozen=True)
class ClipInMemory(Clip):
    """``held`` has, by the manifest's column, the objects that stand in for the clip's files."""

    held: dict[str, Any] = field(default_factory=dict, compare=False)

    def load_audio(self) -> Audio:
        if "audio" not in self.held:
            return super().load_audio()
        try:
            audio = resampled(self.held["audio"])
        except InputError as error:
            raise InputError(f"{self.name}: {error}") from error
        if not len(audio.samples):
            raise InputError(f"{self.name} holds no samples.")
        # A model that changes its input must not change the caller's audio.
        return Audio(np.array(audio.samples), audio.sample_rate_hz)

    def load_notes(self) -> Notes | None:
        return self.held["notes"] if "notes" in self.held else super().load_notes()

    def load_track(self) -> PitchTrack | None:
        return self.held["f0"] if "f0" in self.held else super().load_track()

    def duration_s(self) -> float:
        return self.held["audio"].duration_s if "audio" in self.held else super().duration_s()

    def digest(self) -> str:
        if "audio" not in self.held:
            return super().digest()
        return hashlib.sha256(self.load_audio().samples.tobytes()).hexdigest()[:16]


def corpus_of_dataframe(table: pd.DataFrame) -> Corpus:
    """Read a manifest's columns. Paths are relative to the working folder."""
    table = table.rename(columns=lambda name: column_key(str(name))).reset_index(drop=True)
    if "audio" not in table:
        raise InputError(f"The DataFrame has no 'audio' column. {suggest('audio', table.columns)}")
    held: list[dict[str, Any]] = [{} for _ in range(len(table))]
    for column in filter(table.columns.__contains__, FILE_COLUMNS):
        table[column] = [
            _cell(value, column, row, held[row]) for row, value in enumerate(table[column])
        ]
    cells = pd.DataFrame({name: read_texts(table, name) for name in table}, dtype=str)
    # Files are looked for when they are read, since some cells only stand for objects.
    corpus, problems = inspect_table(
        Table("The DataFrame", cells.map(str.strip)),
        Path(DATAFRAME_NAME),
        allow_missing_files=True,
    )
    refuse_if_any(problems)
    return holding(corpus, held)


def holding(corpus: Corpus, held: Sequence[dict[str, Any]]) -> Corpus:
    """Return the corpus with objects, by their columns, in place of each clip's files."""
    clips = tuple(
        ClipInMemory(clip.name, clip.audio, clip.notes, clip.f0, clip.is_model_labelled, own)
        for clip, own in zip(corpus.clips, held, strict=True)
    )
    return Corpus(corpus.manifest, clips, corpus.rows, corpus.remarks)


def _cell(value: object, column: str, row: int, held: dict[str, Any]) -> str:
    if isinstance(value, _KINDS[column]):
        held[column] = value
        return f"row {row}"
    if isinstance(value, str | os.PathLike):
        return os.fspath(value)
    if pd.isna(value) is not True:
        kinds = {"audio": "a path or a fairtone.Audio", "notes": "a path or a fairtone.Notes"}
        raise InputError(
            f"Row {row} of the DataFrame: '{column}' holds a value of type "
            f"{type(value).__name__}. Give {kinds.get(column, 'a path')}."
        )
    return ""
