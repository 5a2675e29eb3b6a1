"""What an importer has found, the attributes that a user adds, and writing it as a corpus.

Clips that are part of a file are cut out and written as 16 kHz FLAC. A recording that is missing,
empty or in no list is left out with a warning, and so is an impossible note. If half of a file's
notes are impossible, or a label file cannot be read, nothing is written.
"""

import math
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from fairtone.corpus.groups import TEXT_COLUMNS, plain_id
from fairtone.corpus.importers.sources import find_files, locate, read_json, split_named_in, walk
from fairtone.corpus.manifest import FILE_COLUMNS, MANIFEST_FILE, SPLITS
from fairtone.corpus.writing import Written, write_manifest
from fairtone.errors import InputError
from fairtone.io.audio import (
    AUDIO_SUFFIXES,
    Audio,
    encode_exactly,
    load_audio,
    recording_duration_s,
)
from fairtone.io.files import printable, reading, write_file
from fairtone.io.notes import Notes, notes_csv
from fairtone.io.progress import reporter
from fairtone.io.tables import Table, column_key, read_table, spreadsheet_csv
from fairtone.wording import counted, some_of

_FIRST_COLUMNS = ("audio", "split", "speaker", "notes", "f0", "text", "label")
# Notes files keep milliseconds.
_MIN_NOTE_S = 0.002
_OTHER_NAMES = {
    "text": TEXT_COLUMNS,
    "speaker": ("speaker_id", "client_id", "spk"),
    "language": ("lang",),
}
# A listed duration is rounded, and may not count a codec's padding.
_SLACK_S = 0.1
_MAX_NAMED = 5
_NO_CLAIM = (-math.inf, 0)
_NO_RECORDING = "Left out, as their extension is not a recording's"


class Excerpt(NamedTuple):
    """The part of a file that a clip is. In an archive, it starts at ``archive_byte``."""

    start_s: float = 0
    end_s: float = math.inf
    channel: int | None = None
    archive_byte: int | None = None


_WHOLE = Excerpt()


@dataclass(eq=False)
class DraftClip:
    """``id`` is what the data set calls the clip. ``labels`` holds converted files, by column."""

    id: str
    cells: dict[str, str | Path]
    labels: dict[str, bytes]
    claim: tuple[float, int]
    """How strongly its list speaks for its split."""


@dataclass(eq=False)
class Draft:
    expected: str
    """A sentence that says what the layout needs."""
    clips: dict[tuple[Path, Excerpt], DraftClip] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    _flagged: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))

    @property
    def missing(self) -> list[str]:
        """Recordings that the data set lists, and the source lacks."""
        return self._flagged["Not found, and left out"]

    def add(
        self,
        id: str,
        audio: Path,
        excerpt: Excerpt = _WHOLE,
        list_length: int = 0,
        /,
        **columns: str | Path | bytes,
    ) -> None:
        """Add a clip. A label is a file to point to, or the bytes of one to write.

        A clip in several lists gets the split of the shortest, which the others were joined from
        or which was cut from them. Between equals, it is held out.
        """
        if split := str(columns.get("split", "")):
            columns["split"] = split = self.split(id, split)
        claim = (-list_length, SPLITS.index(split)) if split else _NO_CLAIM
        if listed := self.clips.get((audio, excerpt)):
            self.flag(id, "Listed more than once, and taken once")
            if claim > listed.claim:
                listed.cells["split"], listed.claim = split, claim
            return
        cells = {key: cell for key, cell in columns.items() if not isinstance(cell, bytes)}
        labels = {key: cell for key, cell in columns.items() if isinstance(cell, bytes) and cell}
        if text := cells.get("text"):
            cells["text"] = " ".join(str(text).splitlines()).strip()
        self.clips[audio, excerpt] = DraftClip(id, {"audio": audio, **cells}, labels, claim)

    def split(self, id: str, name: str) -> str:
        if not (split := split_named_in(name)):
            self.flag(id, f"'{name}' is not train, valid or test, so these have no split")
        return split

    def flag(self, id: str, remark: str) -> None:
        """Note a clip for one warning about all that share the remark."""
        self._flagged[remark].append(printable(id))

    def recordings_in(self, source: Path) -> list[Path]:
        """Return them all, for a layout in which every file should be one."""
        for path in walk(source, [""]):
            if not path.name.lower().endswith(AUDIO_SUFFIXES):
                self.flag(str(path.relative_to(source)), _NO_RECORDING)
        return walk(source)

    def table(self, path: Path, *required: str, aliases: dict[str, str] | None = None) -> Table:
        """Read one of the data set's lists, and warn of the rows that it leaves out."""
        table = read_table(path, required, aliases=aliases)
        self.warnings += table.remarks
        return table

    def find_one(self, source: Path, pattern: str) -> Path:
        """Return the file that a layout cannot do without."""
        found = find_files(source, pattern)
        if not found:
            raise InputError(f"{source} holds no {pattern}. {self.expected}")
        if len(found) > 1:
            raise InputError(
                f"{source} holds more than one {pattern}: {some_of(found)}. Give its folder."
            )
        return found[0]

    def notes(self, id: str, rows: np.ndarray | None, name: object) -> bytes:
        """Convert rows of onset, offset and MIDI pitch that came from the file ``name``."""
        if rows is None or not len(rows):
            self.flag(id, "No notes were found, so these have none")
            return b""
        onset_s, offset_s, pitch_midi = rows.T
        is_note = (onset_s >= 0) & (offset_s - onset_s >= _MIN_NOTE_S)
        is_note &= (pitch_midi >= 1) & (pitch_midi <= 127)
        # A few slips are usual in published labels. Many mean other columns or units.
        if is_note.mean() <= 0.5:
            first = ", ".join(f"{value:g}" for value in rows[np.argmin(is_note)])
            raise InputError(
                f"{name}: too many notes are impossible, such as onset, offset and MIDI pitch "
                f"{first}. Check the columns, their units, and the layout. {self.expected}"
            )
        if not is_note.all():
            self.flag(id, "Notes with no length or an impossible time or pitch were left out")
        kept = rows[is_note]
        return notes_csv(Notes(*kept[np.argsort(kept[:, 0], kind="stable")].T))

    def write(self, folder: Path) -> None:
        rows, load = list[dict[str, str | Path]](), lru_cache(maxsize=2)(_load)
        for (audio, excerpt), clip in reporter().track(list(self.clips.items()), "Writing"):
            if obstacle := _obstacle(audio, excerpt):
                self.flag(clip.id, f"{obstacle}, so these are left out")
                del self.clips[audio, excerpt]
                continue
            # The number keeps apart recordings that share a name.
            stem = f"{len(rows) + 1}_{audio.stem[:50]}"
            paths = {column: f"{column}/{stem}.csv" for column in clip.labels}
            for column, content in clip.labels.items():
                write_file(folder / paths[column], content)
            if _needs_cutting(audio, excerpt):
                recording = load(audio, excerpt.channel, excerpt.archive_byte)
                part = recording.excerpt(excerpt.start_s, min(excerpt.end_s, recording.duration_s))
                if not len(part.samples):
                    raise InputError(
                        f"{clip.id} starts at {excerpt.start_s:g} s, but {audio} ends at "
                        f"{recording.duration_s:.1f} s. Check that the times are in seconds."
                    )
                if recording.duration_s + _SLACK_S < excerpt.end_s < math.inf:
                    self.flag(clip.id, "Their recording ends before they do")
                suffix, content = encode_exactly(part)
                paths["audio"] = f"audio/{stem}{suffix}"
                write_file(folder / paths["audio"], content)
            rows.append(clip.cells | paths)
        if not rows:
            why = " ".join(self.remarks())
            raise InputError(f"None of the recordings can be read. {why} {self.expected}")
        table = pd.DataFrame(rows, dtype=object).fillna("")
        columns = dict.fromkeys([*filter(table.__contains__, _FIRST_COLUMNS), *table])
        write_manifest(table[[key for key in columns if (table[key] != "").any()]], folder)
        remarks = [(id, remark) for remark, ids in self._flagged.items() for id in ids]
        if len(remarks) > _MAX_NAMED:
            table = pd.DataFrame(remarks, columns=["clip", "remark"])
            write_file(folder / "remarks.csv", spreadsheet_csv(table))
            self.warnings.append("remarks.csv, beside the manifest, names each of those clips.")

    def remarks(self) -> list[str]:
        return [
            f"{remark} ({counted(len(ids), 'file' if remark == _NO_RECORDING else 'clip')}): "
            f"{some_of(ids)}."
            for remark, ids in self._flagged.items()
            if ids
        ]

    def written(self, folder: Path) -> Written:
        cells = [clip.cells for clip in self.clips.values()]
        summary = f"Imported {counted(len(cells), 'clip')}"
        if speakers := {row.get("speaker", "") for row in cells} - {""}:
            summary += f" of {counted(len(speakers), 'speaker')}"
        splits = [row.get("split") for row in cells]
        sizes = [f"{splits.count(split):,} in {split}" for split in SPLITS if split in splits]
        if sizes and (rest := sum(not split for split in splits)):
            sizes.append(f"{rest:,} with no split")
        summary += f": {', '.join(sizes)}." if sizes else ", with no splits."
        return Written(folder / MANIFEST_FILE, summary, [*self.remarks(), *self.warnings])


def usual_columns(row: dict[str, str], folder: Path) -> dict[str, str | Path]:
    """Give the cells of a row, from a list in ``folder``, their names in a manifest."""
    cells: dict[str, str | Path] = {key: cell for key, cell in row.items() if key != "audio"}
    for key in filter(cells.__contains__, FILE_COLUMNS):
        if path := locate(row[key], folder):
            cells[key] = path
        else:
            # It may be a remark or a mean pitch, which a manifest would take for a file's name.
            cells[f"listed_{key}"] = cells.pop(key)
    for usual, others in _OTHER_NAMES.items():
        if usual not in cells and (other := next(filter(cells.__contains__, others), None)):
            cells[usual] = cells.pop(other)
    return cells


def _obstacle(audio: Path, excerpt: Excerpt) -> str | None:
    # Making splits and training must work on a machine with no audio library.
    from fairtone.io.decoding import has_sound

    if printable(audio) != str(audio):
        return "Their path is not UTF-8, and must be renamed for a manifest to hold it"
    if excerpt.archive_byte is not None:
        return None if archived_wav(audio, excerpt.archive_byte) else "Their archive holds no WAV"
    return None if has_sound(audio) else "No audio could be read"


def _needs_cutting(audio: Path, excerpt: Excerpt) -> bool:
    if excerpt._replace(end_s=math.inf) != _WHOLE:
        return True
    return excerpt != _WHOLE and abs(recording_duration_s(audio) - excerpt.end_s) > _SLACK_S


def _load(audio: Path, channel: int | None, archive_byte: int | None) -> Audio:
    source = audio if archive_byte is None else archived_wav(audio, archive_byte)
    return load_audio(source, name=str(audio), channel=channel)


def archived_wav(path: Path, start_byte: int) -> bytes:
    """Return the WAV file that starts there, or nothing."""
    with reading(str(path)), path.open("rb") as file:
        file.seek(start_byte)
        head = file.read(8)
        return head + file.read(int.from_bytes(head[4:], "little")) if b"RIFF" in head else b""


def add_attributes(draft: Draft, path: Path) -> None:
    """Give each clip the cells listed under its speaker, and then those under its id."""
    is_json = path.suffix.lower() == ".json"
    listed = _json_attributes(path) if is_json else _table_attributes(path, draft)
    if taken := {key for cells in listed.values() for key in cells} & set(FILE_COLUMNS):
        raise InputError(f"{path}: '{min(taken)}' names a manifest's files. Call it otherwise.")
    unlisted, clips = [], list(draft.clips.values())
    for clip, ids in zip(clips, _listed_ids(clips, set(listed), path), strict=True):
        if not (rows := [listed[id] for id in ids if id in listed]):
            unlisted.append(clip.id)
            draft.flag(clip.id, f"Not in {path.name}, so their attributes are unknown")
        for key, cell in (item for row in rows for item in row.items() if item[1]):
            value = draft.split(clip.id, cell) if key == "split" else cell
            clip.cells["speaker" if key == "singer" else key] = value
    if len(unlisted) == len(draft.clips):
        raise InputError(
            f"{path} lists none of these clips or their speakers. Their ids are "
            f"{some_of(unlisted)}; its ids are {some_of(list(listed)) or 'missing'}."
        )


def _listed_ids(clips: list[DraftClip], listed: set[str], path: Path) -> list[tuple[str, ...]]:
    """Return the ids to look each clip up by. Clips and speakers may both be numbered from 1."""
    own = [plain_id(clip.id) for clip in clips]
    speakers = [plain_id(str(clip.cells.get("speaker", ""))) for clip in clips]
    pairs = list(zip(own, speakers, strict=True))
    if not (both := listed & set(speakers) & {id for id, speaker in pairs if id != speaker}):
        _check_one_recording(clips, listed - set(speakers), path)
        return list(zip(speakers, own, strict=True))

    def fit(ids: Collection[str]) -> float:
        return len(listed.intersection(ids)) / (len(ids) + len(listed.difference(ids)))

    if fit(own) == fit(set(speakers)):
        raise InputError(
            f"{path}: the ids {some_of(sorted(both))} could name clips or speakers. Import "
            "without it, and give an audit a table with a 'speaker' column as --metadata."
        )
    if fit(own) < fit(set(speakers)):
        return [(speaker,) for speaker in speakers]
    _check_one_recording(clips, listed, path)
    return [(id,) for id in own]


def _check_one_recording(clips: list[DraftClip], ids: set[str], path: Path) -> None:
    """Numbers start again in each folder. A name in several, as in dog/ann.wav, is a speaker's."""
    recordings: dict[str, object] = {}
    ids = {id for id in ids if any(map(str.isdigit, id))}
    for clip in clips:
        id, audio = plain_id(clip.id), clip.cells["audio"]
        if id in ids and (first := recordings.setdefault(id, audio)) != audio:
            raise InputError(
                f"{path}: the id '{clip.id}' fits both {first} and {audio}. Import without it, "
                "and give an audit a table with their paths as --metadata."
            )


def _json_attributes(path: Path) -> dict[str, dict[str, str]]:
    """Read ``{id: gender}`` or ``{id: {column: value}}``."""
    listed = {}
    for id, entry in read_json(path, dict[str, str | dict[str, str | int | None] | None]).items():
        cells = entry.items() if isinstance(entry, dict) else [("gender", entry)]
        listed[plain_id(id)] = {column_key(k): str(cell) for k, cell in cells if cell is not None}
    return listed


def _table_attributes(path: Path, draft: Draft) -> dict[str, dict[str, str]]:
    table = draft.table(path, "id")
    ids = table.cells["id"].map(plain_id)
    if (is_empty := (ids == "").to_numpy()).any():
        raise table.error(is_empty, "id", "is empty. Name a clip or a speaker, or remove the row")
    if (is_repeat := ids.duplicated().to_numpy()).any():
        raise table.error(is_repeat, "id", "is listed twice. Remove one of its rows")
    return dict(table.cells.drop(columns="id").set_axis(ids).to_dict("index"))
