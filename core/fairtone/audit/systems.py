"""What can be audited: a model that runs here, or a folder of another system's notes."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from fairtone.audio import load_audio
from fairtone.corpus.manifest import Clip, Corpus
from fairtone.errors import InputError
from fairtone.notes import Notes
from fairtone.notes.files import MIDI_SUFFIXES, read_notes
from fairtone.pitch import PitchTrack


@dataclass(frozen=True, eq=False)
class Estimate:
    """``track`` has a pitch in every frame, sung or not, as raw pitch accuracy needs."""

    notes: Notes
    track: PitchTrack | None = None


@dataclass(frozen=True)
class System:
    """``estimate`` gives None for a clip that the system has no answer for."""

    name: str
    estimate: Callable[[Clip], Estimate | None]


def model_system(model: str | Path) -> System:
    # Torch takes seconds to load, and an audit of files does not need it.
    from fairtone.transcription.decoding import decode
    from fairtone.transcription.transcriber import load_transcriber

    transcriber = load_transcriber(model)

    def estimate(clip: Clip) -> Estimate:
        frames = transcriber.frames(load_audio(clip.audio))
        return Estimate(decode(frames, transcriber.thresholds), frames.raw_pitch_track)

    return System(Path(model).resolve().name, estimate)


def folder_system(folder: Path, corpus: Corpus) -> System:
    """Pair each clip with the CSV or MIDI file of the same stem.

    Where recordings share a stem, the folder must repeat their subfolders.
    """
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder. Give the folder that holds the notes files.")
    files = defaultdict(list)
    for path in sorted(folder.rglob("*")):
        if path.suffix.lower() in (".csv", *MIDI_SUFFIXES):
            parts = _stem_parts(path.relative_to(folder).as_posix())
            files[parts[-1]].append((parts, path))
    clip_parts = {clip.name: _stem_parts(clip.name) for clip in corpus.clips}
    endings = Counter(parts[i:] for parts in clip_parts.values() for i in range(len(parts)))

    paths = {}
    for name, parts in clip_parts.items():
        found = files.get(parts[-1], [])
        if endings[parts[-1:]] > 1:
            found = [(own, path) for own, path in found if parts[-len(own) :] == own]
            if shared := [path for own, path in found if endings[own] > 1]:
                raise InputError(
                    f"{shared[0]} could belong to {name} or to another recording of that name. "
                    "Put the estimates in subfolders named as the recordings' are."
                )
        if len(found) > 1:
            raise InputError(f"{found[0][1]} and {found[1][1]} both fit {name}. Keep one of them.")
        if found:
            paths[name] = found[0][1]
    if not paths:
        example = f"{PurePosixPath(corpus.clips[0].name).stem}.csv"
        raise InputError(f"{folder} has no file named after a recording, such as {example}.")
    return System(
        folder.resolve().name,
        lambda clip: Estimate(read_notes(paths[clip.name])) if clip.name in paths else None,
    )


def _stem_parts(path: str) -> tuple[str, ...]:
    return PurePosixPath(unicodedata.normalize("NFC", path)).with_suffix("").parts
