"""Sorting uploaded files into clips, by pairing each recording with labels of the same stem."""

import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import PureWindowsPath

import pandas as pd

from fairtone.corpus.manifest import FILE_COLUMNS
from fairtone.errors import InputError, noting
from fairtone.io.audio import load_audio
from fairtone.io.notes.files import NOTES_SUFFIXES, read_notes, read_pitch_track
from fairtone.io.tables import read_table

# The last two cannot be read, and the reader of tables says what to do about them.
_LABEL_SUFFIXES = (*NOTES_SUFFIXES, ".xls", ".ods")


@dataclass(frozen=True)
class Upload:
    name: str
    data: bytes


@dataclass(frozen=True, eq=False)
class Matched:
    """Uploads sorted into clips. Each clip maps ``audio``, and maybe ``notes`` and ``f0``, to one.

    ``known`` has a row for each clip, with what an uploaded table says about it.
    """

    clips: list[dict[str, Upload]]
    known: pd.DataFrame
    problems: list[str]


def match_uploads(
    uploads: Iterable[Upload], progress: Callable[[Sequence[Upload]], Iterable[Upload]] = iter
) -> Matched:
    """Pair recordings with labels of the same stem. A bad file is reported and left out."""
    by_stem: dict[str, dict[str, list[Upload]]] = defaultdict(lambda: defaultdict(list))
    tables, problems = [], list[str]()
    for upload in progress(sorted(dict.fromkeys(uploads), key=lambda u: u.name.casefold())):
        with noting(problems):
            if (kind := _kind_of(upload)) == "table":
                tables.append(read_table(upload.data, ["audio"], name=upload.name))
            else:
                by_stem[_stem(upload.name)][kind].append(upload)

    clips = []
    for kinds in by_stem.values():
        recordings, labels = kinds.pop("audio", []), {}
        for kind, found in kinds.items():
            if len(recordings) == len(found) == 1:
                labels[kind] = found[0]
            else:
                cause = "several uploads share" if recordings else "no usable recording has"
                problems.append(
                    f"{found[0].name} is left out: {cause} its name. "
                    "Give it and its recording one name, which no other recording has."
                )
        clips += [{"audio": recording, **labels} for recording in recordings]

    problems += [remark for table in tables for remark in table.remarks]
    stems = [_stem(clip["audio"].name) for clip in clips]
    rows = pd.concat([pd.DataFrame(columns=["audio"]), *(table.cells for table in tables)])
    rows.index = rows["audio"].map(_stem)
    # A stem that two rows or two recordings share is ambiguous, so it is not matched.
    is_unclear = rows.index.duplicated(keep=False) | rows.index.isin(
        [stem for stem, shared in zip(stems, pd.Index(stems).duplicated(), strict=True) if shared]
    )
    known = rows[~is_unclear].reindex(stems).drop(columns=list(FILE_COLUMNS), errors="ignore")
    return Matched(clips, known.fillna("").reset_index(drop=True), problems)


def _kind_of(upload: Upload) -> str:
    """Tell what a file is, and check it by reading it."""
    if not upload.name.lower().endswith(_LABEL_SUFFIXES):
        load_audio(upload.data, name=upload.name)
        return "audio"
    if not _has_column(upload, "onset_s"):
        if _has_column(upload, "f0_hz"):
            read_pitch_track(upload.data, name=upload.name)
            return "f0"
        if _has_column(upload, "audio"):
            return "table"
    read_notes(upload.data, name=upload.name)
    return "notes"


def _has_column(upload: Upload, column: str) -> bool:
    with suppress(InputError):
        return bool(read_table(upload.data, [column]))
    return False


def _stem(name: str) -> str:
    return unicodedata.normalize("NFC", PureWindowsPath(name).stem).casefold()
