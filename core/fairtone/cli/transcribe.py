"""``fairtone transcribe``: recordings to notes files."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from fairtone.cli.options import Device, Model
from fairtone.errors import InputError
from fairtone.io.files import check_output, write_file
from fairtone.io.progress import tell, with_progress
from fairtone.models.folders import DEFAULT_MODEL


class Format(StrEnum):
    csv = "csv"
    midi = "midi"


def transcribe(
    audio: Annotated[
        list[Path], typer.Argument(metavar="AUDIO...", help="Recordings of one singer each.")
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Folder for <stem>.csv or <stem>.mid.")],
    model: Model = DEFAULT_MODEL,
    file_format: Annotated[
        Format, typer.Option("--format", case_sensitive=False, help="Kind of notes file.")
    ] = Format.csv,
    pitch_bend: Annotated[
        bool, typer.Option("--pitch-bend", help="Keep each note's cents in MIDI, as pitch bend.")
    ] = False,
    pitch_track: Annotated[
        bool, typer.Option("--pitch-track", help="Also write the pitch, as <stem>.f0.csv.")
    ] = False,
    device: Device = None,
) -> None:
    """Write the notes of each recording, and print the files' paths."""
    from fairtone.io.audio import load_audio
    from fairtone.io.notes.midi import TRACK_NAME, notes_midi
    from fairtone.io.notes.writing import notes_csv, pitch_track_csv
    from fairtone.models.transcription.transcriber import Transcription, load_transcriber
    from fairtone.report.notes.content import content_warning
    from fairtone.report.notes.pitch_range import range_warning

    is_midi = file_format is Format.midi
    if pitch_bend and not is_midi:
        raise InputError("--pitch-bend needs --format midi. CSV always keeps the cents.")
    if out.suffix.lower() in (".csv", ".mid", ".midi") and not out.is_dir():
        raise InputError(f"--out takes a folder, and {out} looks like a file. Try --out .")
    targets = _targets(audio, out, ".mid" if is_midi else ".csv")
    transcriber, failures = load_transcriber(model), 0

    def listen(path: Path) -> tuple[Transcription, str | None]:
        """The samples are freed on return, so that two recordings are never held at once."""
        recording, config = load_audio(path), transcriber.network.config
        return transcriber.transcription(recording), range_warning(recording, config)

    for path, target in with_progress(targets, "Transcribing"):
        try:
            transcription, outside = listen(path)
            notes = transcription.notes(transcriber.thresholds)
            if is_midi:
                _write(target, notes_midi(notes, pitch_bend=pitch_bend), TRACK_NAME.encode())
            else:
                _write(target, notes_csv(notes), b"pitch_midi,confidence")
            if pitch_track:
                track = pitch_track_csv(transcription.pitch_track)
                _write(target.with_suffix(".f0.csv"), track, b"time_s,f0_hz")
        except InputError as error:
            failures += 1
            tell(f"Error: {error}")
        else:
            if outside:
                tell(f"{path}: {outside}")
            if doubt := content_warning(transcription.content, len(notes)):
                tell(f"{path}: {doubt}")
            if not (len(notes) or outside):
                tell(f"No singing was found in {path}.")
    if failures:
        raise typer.Exit(2)


def _targets(recordings: list[Path], out: Path, suffix: str) -> list[tuple[Path, Path]]:
    by_stem: dict[str, Path] = {}
    for path in recordings:
        # Letter case does not keep two files apart on macOS or Windows.
        first = by_stem.setdefault(path.stem.casefold(), path)
        if first.resolve() != path.resolve():
            raise InputError(
                f"{first} and {path} would both be written to {out / (path.stem + suffix)}. "
                "Rename one, or transcribe them into different folders."
            )
    return [(path, out / (path.stem + suffix)) for path in by_stem.values()]


def _write(path: Path, content: bytes, mark: bytes) -> None:
    check_output(path, mark)
    write_file(path, content)
    print(path)
