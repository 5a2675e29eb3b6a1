"""The transposition test's copies of a recording, and a corpus of them."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

import pandas as pd

from fairtone.corpus.manifest import FILE_COLUMNS, MANIFEST_FILE, Corpus, Progress
from fairtone.errors import InputError
from fairtone.interventions.transposition import SHIFT_COLUMNS, transpose
from fairtone.io.audio import Audio, encode_audio, load_audio
from fairtone.io.files import new_folder, write_file
from fairtone.io.notes.files import notes_csv, pitch_track_csv, read_notes, read_pitch_track

SHIFTS_SEMITONES = (-12, -9, -6, -3, 0, 3, 6, 9, 12)
ROUND_TRIPS_SEMITONES = (-12, -6, 6, 12)


@dataclass(frozen=True, eq=False)
class Copy:
    """A round trip is moved and moved back: it has the artefacts twice, at the original pitch."""

    semitones: int
    is_round_trip: bool
    audio: Audio

    @property
    def pitch_change(self) -> int:
        return 0 if self.is_round_trip else self.semitones

    @property
    def cells(self) -> dict[str, str]:
        values = (str(self.semitones), "yes" if self.is_round_trip else "no")
        return dict(zip(SHIFT_COLUMNS, values, strict=True))


def shifted_copies(audio: Audio) -> Iterator[Copy]:
    for semitones in SHIFTS_SEMITONES:
        moved = transpose(audio, semitones)
        yield Copy(semitones, False, moved)
        if semitones in ROUND_TRIPS_SEMITONES:
            yield Copy(semitones, True, transpose(moved, -semitones))


def write_transposed_corpus(corpus: Corpus, folder: Path, progress: Progress = iter) -> Path:
    """Write every copy of every clip with its labels, and return the manifest's path."""
    if taken := [column for column in SHIFT_COLUMNS if column in corpus.rows]:
        raise InputError(
            f"{corpus.manifest} already has a '{taken[0]}' column. Transpose the original corpus."
        )
    originals = corpus.rows.drop(columns=list(FILE_COLUMNS), errors="ignore")
    # Copies of one clip are not independent, so a clip with no speaker stands for one.
    speakers = corpus.rows.get("speaker", corpus.rows["audio"])
    originals["speaker"] = speakers.mask(speakers == "", corpus.rows["audio"])
    rows = []
    with new_folder(folder) as staging:
        for number, clip in enumerate(progress(corpus.clips)):
            notes = read_notes(clip.notes) if clip.notes else None
            track = read_pitch_track(clip.f0) if clip.f0 else None
            for copy in shifted_copies(load_audio(clip.audio)):
                # The number keeps apart recordings that share a name.
                stem = f"{number + 1}_{PurePosixPath(clip.name).stem}_{copy.semitones:+d}"
                stem += "_back" * copy.is_round_trip
                files = {"audio": (f"{stem}.flac", encode_audio(copy.audio, "FLAC"))}
                if notes is not None:
                    files["notes"] = f"{stem}.csv", notes_csv(notes.transposed(copy.pitch_change))
                if track is not None:
                    moved = track.transposed(copy.pitch_change)
                    files["f0"] = f"{stem}.csv", pitch_track_csv(moved)
                paths = {column: f"{column}/{name}" for column, (name, _) in files.items()}
                for column, (_, content) in files.items():
                    write_file(staging / paths[column], content)
                rows.append(paths | originals.iloc[number].to_dict() | copy.cells)
        write_file(staging / MANIFEST_FILE, pd.DataFrame(rows).to_csv(index=False))
    return folder / MANIFEST_FILE
