"""Writing changed copies of a corpus, for systems that run elsewhere."""

from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import numpy as np
import pandas as pd

from fairtone.corpus.manifest import FILE_COLUMNS, MANIFEST_FILE, Corpus, Progress
from fairtone.errors import InputError, warn
from fairtone.interventions.base import Intervention, PropertyChange, Unchanged
from fairtone.interventions.catalogue import intervention_text
from fairtone.interventions.transposition import TRANSPOSITION_TEST
from fairtone.io.audio import encode_exactly
from fairtone.io.files import new_folder, write_file
from fairtone.io.notes.writing import notes_csv, pitch_track_csv
from fairtone.tasks.melody import Melody
from fairtone.tasks.pitch import reference_track

CONDITION_COLUMN = "condition"
_PAST_FULL_SCALE = (
    "Some copies pass full scale, so they are WAV files of floats. Read those as floats: a "
    "program that converts them to 16 bits clips them."
)


class _Copy(NamedTuple):
    change: Intervention
    suffix: str
    """What ends the names of its files."""
    cells: dict[str, str]
    """Its new columns in the manifest."""


def write_transposed_corpus(corpus: Corpus, folder: Path, progress: Progress = iter) -> Path:
    """Write the transposition test's copies of every clip, and return the manifest's path."""
    copies = []
    for shift in sorted(TRANSPOSITION_TEST, key=lambda shift: shift.semitones):
        suffix = f"{shift.semitones:+d}_back" if shift.is_round_trip else f"{shift.semitones:+d}"
        copies.append(_Copy(shift, suffix, shift.cells))
    return _write_copies(corpus, copies, folder, progress)


def write_intervened_corpus(
    corpus: Corpus, changes: Sequence[PropertyChange], folder: Path, progress: Progress = iter
) -> Path:
    """Write every clip under each change and each control, and return the manifest's path.

    The column ``condition`` holds the change, such as ``pitch=12``, or else ``control`` for a pass
    through the voice changer that changes nothing, or ``original``.
    """
    conditions: dict[str, Intervention] = {}
    for change in changes:
        control = change.control
        conditions["original" if control == Unchanged() else "control"] = control
        conditions[intervention_text(change)] = change
    copies = [
        _Copy(change, name.replace("=", "_").replace(",", "_"), {CONDITION_COLUMN: name})
        for name, change in conditions.items()
    ]
    return _write_copies(corpus, copies, folder, progress)


def _write_copies(corpus: Corpus, copies: list[_Copy], folder: Path, progress: Progress) -> Path:
    if taken := [column for column in copies[0].cells if column in corpus.rows]:
        raise InputError(
            f"{corpus.manifest} already has a '{taken[0]}' column. Start from the original "
            "corpus, or rename that column."
        )
    originals = corpus.rows.drop(columns=list(FILE_COLUMNS), errors="ignore")
    # Copies of one clip are not independent, so a clip with no speaker stands for one.
    speakers = corpus.rows.get("speaker", corpus.rows["audio"])
    originals["speaker"] = speakers.mask(speakers == "", corpus.rows["audio"])
    rows = []
    with new_folder(folder) as staging:
        for number, clip in enumerate(progress(corpus.clips)):
            audio = clip.load_audio()
            reference = Melody(clip.load_notes(), reference_track(clip))
            for copy in copies:
                # The number keeps apart recordings that share a name.
                stem = f"{number + 1}_{PurePosixPath(clip.name).stem}_{copy.suffix}"
                changed = copy.change(audio)
                if np.abs(changed.samples).max() > 1:
                    warn(_PAST_FULL_SCALE)
                suffix, content = encode_exactly(changed)
                files = {f"audio/{stem}{suffix}": content}
                moved = copy.change.move_reference(reference)
                assert isinstance(moved, Melody)
                if moved.notes is not None:
                    files[f"notes/{stem}.csv"] = notes_csv(moved.notes)
                if moved.track is not None:
                    files[f"f0/{stem}.csv"] = pitch_track_csv(moved.track)
                for path, content in files.items():
                    write_file(staging / path, content)
                paths = {path.partition("/")[0]: path for path in files}
                rows.append(paths | originals.iloc[number].to_dict() | copy.cells)
        write_file(staging / MANIFEST_FILE, pd.DataFrame(rows).to_csv(index=False))
    return folder / MANIFEST_FILE
