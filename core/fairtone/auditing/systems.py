"""What can be audited: a model that runs here, or another system's notes files."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path, PurePosixPath

from fairtone.corpus.manifest import Clip, Corpus
from fairtone.corpus.survey import clip_duration_s
from fairtone.errors import InputError, suggest
from fairtone.io.audio import Audio, load_audio
from fairtone.io.files import Source
from fairtone.io.notes import Notes
from fairtone.io.notes.files import NOTES_SUFFIXES, read_notes
from fairtone.models.folders import CONFIG_FILE, find_model, model_folders
from fairtone.models.training_record import TrainingRecord, read_training_record
from fairtone.pitch import PitchTrack

# What basic-pitch adds to the stem of each recording.
_STEM_SUFFIX = "_basic_pitch"


@dataclass(frozen=True, eq=False)
class Estimate:
    """``track`` has a pitch in every frame, sung or not, as raw pitch accuracy needs."""

    notes: Notes
    track: PitchTrack | None = None


Listener = Callable[[Audio], Estimate]


@dataclass(frozen=True)
class System:
    """``estimate`` gives None for a clip that the system has no answer for.

    The other fields are None where they are not known, as for notes files.
    """

    name: str
    estimate: Callable[[Clip], Estimate | None]
    listen: Listener | None = None
    range_midi: tuple[float, float] | None = None
    training_record: TrainingRecord | None = None
    listener_of: Callable[[Clip], Listener] | None = None
    """What stands in for ``listen`` in a system that is told each clip's group."""


def live_system(
    name: str,
    listen: Listener,
    range_midi: tuple[float, float],
    training_record: TrainingRecord | None = None,
) -> System:
    return System(name, lambda c: listen(load_audio(c.audio)), listen, range_midi, training_record)


def model_listener(model: str | Path, attributes: Mapping[str, str] | None = None) -> Listener:
    # Torch takes seconds to load, and an audit of files does not need it.
    from fairtone.models.transcription.decoding import decode
    from fairtone.models.transcription.transcriber import load_transcriber

    transcriber = load_transcriber(model)

    def listen(audio: Audio) -> Estimate:
        frames = transcriber.frames(audio, attributes)
        return Estimate(decode(frames, transcriber.thresholds), frames.raw_pitch_track)

    return listen


def model_system(model: str | Path, corpus: Corpus | None = None) -> System:
    """A calibrated model is told each clip's group, if the ``corpus`` has its columns."""
    from fairtone.models.transcription.transcriber import load_transcriber

    folder, network = find_model(model), load_transcriber(model).network
    range_midi = network.config.low_midi, network.config.high_midi
    record = read_training_record(folder)
    system = live_system(folder.name, model_listener(model), range_midi, record)
    if not (by := list(network.heads.by)):
        return system
    if corpus is None or not set(by) <= set(corpus.rows):
        return replace(system, name=f"{folder.name} (heads averaged)")
    cells = dict(zip(corpus.clips, corpus.rows[by].to_dict("records"), strict=True))

    def listener_of(clip: Clip) -> Listener:
        return model_listener(folder, cells[clip])

    return replace(
        system, estimate=lambda c: listener_of(c)(load_audio(c.audio)), listener_of=listener_of
    )


def named_system(name: str, corpus: Corpus) -> System:
    """Take a folder with no model in it as notes files, and anything else as a model."""
    if name in model_folders() or (Path(name) / CONFIG_FILE).is_file():
        return model_system(name, corpus)
    if not Path(name).is_dir():
        choices = suggest(name, model_folders())
        raise InputError(f"'{name}' is neither a folder of notes nor a model. {choices}")
    return folder_system(Path(name), corpus)


def folder_system(folder: Path, corpus: Corpus) -> System:
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder. Give the folder that holds the notes files.")
    files = [(path.relative_to(folder).as_posix(), path) for path in sorted(folder.rglob("*"))]
    return _files_system(folder.resolve().name, files, corpus, str(folder))


def uploaded_system(name: str, files: Iterable[tuple[str, bytes]], corpus: Corpus) -> System:
    return _files_system(name, files, corpus, "The upload")


def _files_system(
    name: str, files: Iterable[tuple[str, Source]], corpus: Corpus, origin: str
) -> System:
    """Pair each clip with the notes file of the same stem.

    Where recordings share a stem, the files must repeat their subfolders.
    """
    by_stem = defaultdict(list)
    for file_name, source in files:
        if PurePosixPath(file_name).suffix.lower() in NOTES_SUFFIXES:
            by_stem[_stem_parts(file_name)[-1]].append((file_name, source))
    clip_parts = {clip.name: _stem_parts(clip.name) for clip in corpus.clips}
    endings = Counter(parts[i:] for parts in clip_parts.values() for i in range(len(parts)))

    paired = {}
    for clip_name, parts in clip_parts.items():
        found = by_stem.get(parts[-1], [])
        if endings[parts[-1:]] > 1:
            found = [file for file in found if _ends_with(parts, _stem_parts(file[0]))]
            if shared := [file for file, _ in found if endings[_stem_parts(file)] > 1]:
                raise InputError(
                    f"{origin}: {shared[0]} could belong to {clip_name} or to another recording "
                    "of that name. Put the files in subfolders named as the recordings' are."
                )
        if len(found) > 1:
            raise InputError(
                f"{origin}: {found[0][0]} and {found[1][0]} both fit {clip_name}. Keep one."
            )
        if found:
            paired[clip_name] = found[0]
    if not paired:
        example = f"{PurePosixPath(corpus.clips[0].name).stem}.csv"
        raise InputError(f"{origin} has no file named after a recording, such as {example}.")

    # Each file is read to check it, and again to score it.
    @cache
    def estimate(clip: Clip) -> Estimate | None:
        if clip.name not in paired:
            return None
        file_name, source = paired[clip.name]
        shown_name = file_name if isinstance(source, bytes) else str(source)
        notes = read_notes(source, name=shown_name)
        notes.check_fits(clip_duration_s(clip), shown_name)
        return Estimate(notes)

    return System(name, estimate)


def _stem_parts(path: str) -> tuple[str, ...]:
    *folders, stem = PurePosixPath(unicodedata.normalize("NFC", path)).with_suffix("").parts
    return (*folders, stem.removesuffix(_STEM_SUFFIX))


def _ends_with(parts: tuple[str, ...], ending: tuple[str, ...]) -> bool:
    return parts[-len(ending) :] == ending
