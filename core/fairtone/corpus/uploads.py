"""What a user uploads: loose files to pair into clips, or a zip that must stay in its folder."""

import io
import posixpath
import shutil
import unicodedata
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import compress
from pathlib import Path, PurePosixPath, PureWindowsPath

import pandas as pd

from fairtone import limits
from fairtone.corpus.manifest import FILE_COLUMNS, MANIFEST_FILE, MANIFEST_FILES
from fairtone.errors import InputError, noting
from fairtone.io.audio import load_audio
from fairtone.io.notes.files import NOTES_SUFFIXES, read_notes, read_pitch_track
from fairtone.io.progress import reporter
from fairtone.io.tables import Table, read_table
from fairtone.wording import some_of

# The last two cannot be read, and the reader of tables says what to do about them.
_LABEL_SUFFIXES = (*NOTES_SUFFIXES, ".xls", ".ods")
_ZIP_PASSWORD_FLAG, _ZIP_UTF8_FLAG = 0x1, 0x800
_ZIP_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
_UNPACK_YOURSELF = "Unpack it yourself, and add its manifest by path."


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


def match_uploads(uploads: Iterable[Upload]) -> Matched:
    """Pair recordings with labels of the same stem. A bad file is reported and left out."""
    by_stem: dict[str, dict[str, list[Upload]]] = defaultdict(lambda: defaultdict(list))
    tables, problems = [], list[str]()
    in_order = sorted(dict.fromkeys(uploads), key=lambda upload: upload.name.casefold())
    for upload in reporter().track(in_order, "Reading"):
        with noting(problems):
            if (kind := _kind_of(upload)) == "table":
                tables.append(read_table(upload.data, ["audio"], name=upload.name))
            else:
                # The pitch file of a.wav may be a.f0.csv.
                by_stem[_stem(upload.name).removesuffix(".f0")][kind].append(upload)

    clips = []
    for kinds in by_stem.values():
        recordings, labels = kinds.pop("audio", []), {}
        for kind, files in kinds.items():
            if len(recordings) == len(files) == 1:
                labels[kind] = files[0]
            else:
                cause = "several uploads share" if recordings else "no usable recording has"
                problems.append(
                    f"{files[0].name} is left out: {cause} its name. "
                    "Give it and its recording one name, which no other recording has."
                )
        clips += [{"audio": recording, **labels} for recording in recordings]

    problems += [remark for table in tables for remark in table.remarks]
    names = [clip["audio"].name for clip in clips]
    known = pd.DataFrame(index=range(len(clips)))
    is_listed = pd.Series(not tables, known.index)
    for table in tables:
        rows = _rows_for(names, table)
        is_listed |= rows["audio"] != ""
        for column, cells in rows.drop(columns=list(FILE_COLUMNS), errors="ignore").items():
            earlier = known.get(column, cells)
            if ((earlier != cells) & (earlier != "") & (cells != "")).any():
                problems.append(f"{table.name} gives another '{column}', which is not used.")
            known[column] = earlier.mask(earlier == "", cells)
    if lacking := some_of(list(compress(names, ~is_listed))):
        sources = some_of([table.name for table in tables])
        problems.append(f"No one row of {sources} fits {lacking}.")
    return Matched(clips, known, problems)


def _rows_for(names: list[str], table: Table) -> pd.DataFrame:
    """Return a row for each recording. A stem that two rows or two recordings share has none."""
    stems, rows = pd.Index(map(_stem, names)), table.cells.drop_duplicates()
    rows.index = rows["audio"].map(_stem)
    rows = rows[~rows.index.duplicated(keep=False) & ~rows.index.isin(stems[stems.duplicated()])]
    return rows.reindex(stems, fill_value="").reset_index(drop=True)


def _kind_of(upload: Upload) -> str:
    """Tell what a file is, and check it by reading it."""
    if not upload.name.lower().endswith(_LABEL_SUFFIXES):
        load_audio(upload.data, name=upload.name)
        return "audio"
    if not _has_columns(upload, "onset_s"):
        if _has_columns(upload, "time_s", "f0_hz"):
            read_pitch_track(upload.data, name=upload.name)
            return "f0"
        if _has_columns(upload, "audio"):
            return "table"
    read_notes(upload.data, name=upload.name)
    return "notes"


def _has_columns(upload: Upload, *columns: str) -> bool:
    with suppress(InputError):
        return bool(read_table(upload.data, columns))
    return False


def _stem(name: str) -> str:
    return unicodedata.normalize("NFC", PureWindowsPath(name).stem).casefold()


def unpack(data: bytes, name: str, folder: Path) -> Path:
    """Write the zip's files under ``folder``, and return its manifest."""
    paths = extract(data, name, folder)
    named = ([path for path in paths if path.name.lower() == file] for file in MANIFEST_FILES)
    manifests = next(filter(None, named), [])
    if len(manifests) != 1:
        raise InputError(
            f"{name} must hold one {MANIFEST_FILE}; found: {some_of(manifests) or 'none'}. "
            "Zip one corpus's folder, with its manifest."
        )
    return folder / manifests[0]


def extract(data: bytes, name: str, folder: Path) -> list[PurePosixPath]:
    with _opened(data, name) as archive:
        members = _members(archive, name)
        folder.mkdir(parents=True, exist_ok=True)
        if _size_bytes(members) > (free_bytes := shutil.disk_usage(folder).free):
            raise InputError(
                f"{name} unpacks to {_size_bytes(members) / 1e6:,.0f} MB, and the disk has "
                f"{free_bytes / 1e6:,.0f} MB free. Make room, or move FAIRTONE_HOME."
            )
        for path, member in members.items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            with archive.open(member) as packed, (folder / path).open("xb") as unpacked:
                shutil.copyfileobj(packed, unpacked)
    return list(members)


def read_files(data: bytes, name: str, suffixes: tuple[str, ...]) -> list[tuple[str, bytes]]:
    """Return the paths and contents of a zip's small files of some kinds."""
    with _opened(data, name) as archive:
        members = {
            p: m for p, m in _members(archive, name).items() if p.suffix.lower() in suffixes
        }
        what, fix = f"{name} unpacks to", "Unpack it, and give the folder's path."
        limits.check_size(_size_bytes(members), limits.MAX_TABLE_BYTES, what, fix)
        return [(str(path), archive.read(member)) for path, member in members.items()]


@contextmanager
def _opened(data: bytes, name: str) -> Iterator[zipfile.ZipFile]:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            yield archive
    except InputError:
        raise
    except (zipfile.BadZipFile, zlib.error, EOFError, ValueError, NotImplementedError) as error:
        raise InputError(f"{name} is not a zip, or is damaged. Zip the folder again.") from error


def _members(archive: zipfile.ZipFile, name: str) -> dict[PurePosixPath, zipfile.ZipInfo]:
    count = len(archive.infolist())
    limits.check_count(count, limits.MAX_ZIPPED_FILES, "files", name, _UNPACK_YOURSELF)
    members = {}
    for member in archive.infolist():
        if member.flag_bits & _ZIP_PASSWORD_FLAG or member.compress_type not in _ZIP_METHODS:
            raise InputError(f"{name} has a password or a rare compression. {_UNPACK_YOURSELF}")
        typed = member.filename.replace("\\", "/")
        if not member.flag_bits & _ZIP_UTF8_FLAG:
            # macOS and Linux write UTF-8 names without saying so.
            with suppress(UnicodeError):
                typed = typed.encode("cp437").decode()
        path = PurePosixPath(typed)
        # Windows drops a name's last spaces, and takes ./C:/a for a drive once the dot is gone.
        if PureWindowsPath(path).anchor or any(part.rstrip() == ".." for part in path.parts):
            raise InputError(f"{name} holds '{typed}', outside its own folder. Zip it again.")
        is_junk = "__MACOSX" in path.parts or path.name.startswith(("._", ".DS_Store"))
        if path.name and not (typed.endswith("/") or is_junk):
            members[path] = member
    what = f"{name} unpacks to"
    limits.check_size(_size_bytes(members), limits.MAX_UNPACKED_BYTES, what, _UNPACK_YOURSELF)
    return members


def _size_bytes(members: dict[PurePosixPath, zipfile.ZipInfo]) -> int:
    return sum(member.file_size for member in members.values())


def check_contained(manifest: Path, folder: Path) -> None:
    """Refuse a manifest with a path outside ``folder``, judging the paths by their text alone.

    That is enough because unpacking makes no links. Even checking that a file exists could reveal
    what is on the disk, or contact a network share.
    """
    table, start = read_table(manifest, ["audio"]), manifest.parent.relative_to(folder).as_posix()

    def is_outside(cell: str) -> bool:
        parts = posixpath.normpath(posixpath.join(start, cell.replace("\\", "/"))).split("/")
        return bool(PureWindowsPath(cell).anchor) or parts[0] == ".."

    for column in filter(table.cells.__contains__, FILE_COLUMNS):
        if (is_bad := table.cells[column].map(is_outside).to_numpy(dtype=bool)).any():
            fix = "Put it inside, and give its path from the manifest's folder"
            raise table.error(is_bad, column, f"is outside the zip. {fix}")
