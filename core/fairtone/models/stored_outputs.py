"""Another system's notes files, which stand in for a model."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path, PurePosixPath

from fairtone.corpus.manifest import Clip, Corpus
from fairtone.corpus.uploads import read_files
from fairtone.errors import InputError
from fairtone.io.audio import Audio
from fairtone.io.files import Source
from fairtone.io.notes.files import NOTES_SUFFIXES, read_notes
from fairtone.io.tables import read_table
from fairtone.models.base import Model
from fairtone.tasks.melody import NOTES, Melody

# What basic-pitch adds to the stem of each recording.
_STEM_SUFFIX = "_basic_pitch"

NamedFile = tuple[str, Source]


class StoredOutputs(Model):
    """``origin`` is what errors call the place that the files came from."""

    task = NOTES
    reads_audio = False

    def __init__(self, name: str, files: Iterable[NamedFile], corpus: Corpus, origin: str) -> None:
        self.name, self._files = name, _paired(files, corpus, origin)
        self._outputs: dict[str, Melody] = {}

    def stored_output(self, clip: Clip) -> Melody | None:
        if clip.name in self._files and clip.name not in self._outputs:
            file_name, source = self._files[clip.name]
            shown_name = file_name if isinstance(source, bytes) else str(source)
            notes = read_notes(source, name=shown_name, allow_empty=True)
            notes.check_fits(clip.duration_s(), shown_name, is_estimate=True)
            self._outputs[clip.name] = Melody(notes)
        return self._outputs.get(clip.name)

    def predict(self, batch: Sequence[Audio], attributes: Mapping[str, str]) -> list[object]:
        raise InputError(f"{self.name} is a set of stored outputs, and cannot hear new audio.")


def uploaded_outputs(
    name: str, uploads: Iterable[tuple[str, bytes]], corpus: Corpus
) -> StoredOutputs:
    """A zip among the uploads stands for its files, with their folders."""
    files: list[NamedFile] = []
    for file_name, data in uploads:
        is_zip = file_name.lower().endswith(".zip")
        files += read_files(data, file_name, NOTES_SUFFIXES) if is_zip else [(file_name, data)]
    return StoredOutputs(name, files, corpus, "The upload")


def outputs_in_folder(folder: Path, corpus: Corpus, name: str = "") -> StoredOutputs:
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder. Give the folder that holds the notes files.")
    files = [(path.relative_to(folder).as_posix(), path) for path in sorted(folder.rglob("*"))]
    return StoredOutputs(name or folder.resolve().name, files, corpus, str(folder))


def _paired(files: Iterable[NamedFile], corpus: Corpus, origin: str) -> dict[str, NamedFile]:
    """Pair each clip with the notes file of the same stem.

    Where recordings share a stem, the files must repeat their subfolders.
    """
    clip_parts = {clip.name: _stem_parts(clip.name) for clip in corpus.clips}
    endings = Counter(ending for name in clip_parts for ending in _endings(name))
    others = {ending for clip in corpus.whole for ending in _endings(clip.name)} - set(endings)
    by_stem = defaultdict(list)
    for file_name, source in files:
        is_notes = PurePosixPath(file_name).suffix.lower() in NOTES_SUFFIXES
        # Its folders may show that a file belongs to a recording of another split or group.
        if is_notes and others.isdisjoint(_endings(file_name)):
            by_stem[_stem_parts(file_name)[-1]].append((file_name, source))

    paired = {}
    for clip_name, parts in clip_parts.items():
        matches = by_stem.get(parts[-1], [])
        if endings[parts[-1:]] > 1:
            longer = (parts[-count:] for count in range(2, len(parts)))
            ending = next((ending for ending in longer if endings[ending] == 1), parts)
            vague = [file for file, _ in matches if endings[_stem_parts(file)] > 1]
            matches = [file for file in matches if _ends_with(_stem_parts(file[0]), ending)]
            if vague:
                raise InputError(
                    f"{origin}: {vague[0]} could belong to {clip_name} or to another recording "
                    "of that name. Put the files in subfolders named as the recordings' are."
                )
        if len(matches) > 1:
            raise InputError(
                f"{origin}: {matches[0][0]} and {matches[1][0]} both fit {clip_name}. Keep one."
            )
        if matches:
            paired[clip_name] = matches[0]
    if not paired:
        example = f"{PurePosixPath(corpus.clips[0].name).stem}.csv"
        raise InputError(f"{origin} has no file named after a recording, such as {example}.")
    return paired


def _stem_parts(path: str) -> tuple[str, ...]:
    *folders, stem = PurePosixPath(unicodedata.normalize("NFC", path)).with_suffix("").parts
    return (*folders, stem.removesuffix(_STEM_SUFFIX))


def _endings(path: str) -> list[tuple[str, ...]]:
    parts = _stem_parts(path)
    return [parts[start:] for start in range(len(parts))]


def _ends_with(parts: tuple[str, ...], ending: tuple[str, ...]) -> bool:
    return parts[-len(ending) :] == ending


def are_notes(file_name: str, data: bytes) -> bool:
    """Tell a file of notes, or a zip of them, from a table of results."""
    if file_name.lower().endswith((".zip", ".mid", ".midi")):
        return True
    with suppress(InputError):
        read_notes(data, name=file_name, allow_empty=True)
        return True
    # Notes with a bad cell are still notes, and the audit will say what is wrong with them.
    with suppress(InputError):
        return bool(read_table(data, ["onset_s"], name=file_name))
    return False
