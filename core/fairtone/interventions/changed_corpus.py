"""Writing changed copies of a corpus, for systems that run elsewhere."""

from collections.abc import Sequence
from pathlib import Path, PurePosixPath

import numpy as np
import pandas as pd

from fairtone.corpus.manifest import FILE_COLUMNS, MANIFEST_FILE, Corpus, Progress
from fairtone.errors import InputError, warn
from fairtone.interventions.base import Intervention
from fairtone.io.audio import Audio, encode_exactly
from fairtone.io.files import new_folder, write_file
from fairtone.io.notes import notes_csv, pitch_track_csv
from fairtone.tasks.melody import Melody

_PAST_FULL_SCALE = (
    "Some copies pass full scale, so they are WAV files of floats. Read those as floats: a "
    "program that converts them to 16 bits clips them."
)


def write_changed_corpus(
    corpus: Corpus, conditions: Sequence[Intervention], folder: Path, progress: Progress = iter
) -> Path:
    """Write every clip under each condition, and return the manifest's path."""
    if taken := [column for column in conditions[0].cells if column in corpus.rows]:
        raise InputError(
            f"{corpus.manifest} already has a '{taken[0]}' column. Start from the original "
            "corpus, or rename that column."
        )
    originals = corpus.given_rows.drop(columns=list(FILE_COLUMNS), errors="ignore")
    rows = []
    with new_folder(folder) as staging:
        for number, clip in enumerate(progress(corpus.clips)):
            audio = clip.load_audio()
            reference = Melody(*clip.load_labels())
            for condition in conditions:
                ending = condition.label.replace("=", "_").replace(",", "_")
                # The number keeps apart recordings that share a name.
                stem = f"{number + 1}_{PurePosixPath(clip.name).stem}_{ending}"
                moved = condition.move_reference(reference)
                paths = _write_clip(condition(audio), moved, staging, stem)
                rows.append(paths | originals.iloc[number].to_dict() | condition.cells)
        write_file(staging / MANIFEST_FILE, pd.DataFrame(rows).to_csv(index=False))
    return folder / MANIFEST_FILE


def _write_clip(audio: Audio, reference: Melody, folder: Path, stem: str) -> dict[str, str]:
    """Write a clip's files, and return their paths by the manifest's columns."""
    if np.abs(audio.samples).max() > 1:
        warn(_PAST_FULL_SCALE)
    files = {"audio": encode_exactly(audio)}
    if reference.notes is not None:
        files["notes"] = ".csv", notes_csv(reference.notes)
    if reference.track is not None:
        files["f0"] = ".csv", pitch_track_csv(reference.track)
    paths = {}
    for column, (suffix, content) in files.items():
        paths[column] = f"{column}/{stem}{suffix}"
        write_file(folder / paths[column], content)
    return paths
