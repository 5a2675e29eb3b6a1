"""Measure peak memory on synthetic inputs of ten times the usual size. Needs Linux or macOS.

With --time, also time each at its usual size and at ten times that. Use an idle machine.
Each piece of work has a new process with one thread, whose start counts in its time.
"""

# Only the standard library loads here, since a child's peak starts from its parent's size.
import argparse
import os
import resource
import subprocess
import sys
import tempfile
import time
import zipfile
from collections.abc import Callable
from pathlib import Path

RATE_HZ = 44_100


def write_song(folder: Path, minutes: int) -> None:
    """Write one unbroken voice in stereo, with a new pitch every half second."""
    import numpy as np
    import soundfile

    pitch_hz = np.repeat(220 * 2 ** (np.tile([0, 4, 7, 5], 30) / 12), RATE_HZ // 2)
    phase = 2 * np.pi * np.cumsum(pitch_hz) / RATE_HZ
    minute = np.column_stack([sum(0.2 * np.sin(k * phase) / k for k in (1, 2, 3))] * 2)
    with soundfile.SoundFile(folder / "song.wav", "w", RATE_HZ, 2) as file:
        for _ in range(minutes):
            file.write(minute)


def write_workbook(folder: Path, rows: int) -> None:
    import openpyxl

    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()
    sheet.append(["clip", "speaker", "gender", "f1"])
    for n in range(rows):
        sheet.append([f"clip {n}", n // 50, ("female", "male")[n // 50 % 2], n % 97 / 97])
    book.save(folder / "results.xlsx")


def write_manifest(folder: Path, clips: int) -> None:
    for n in range(clips):
        (folder / f"{n}.wav").touch()
    rows = "".join(f"{n}.wav,{n // 50},{('female', 'male')[n // 50 % 2]}\n" for n in range(clips))
    (folder / "manifest.csv").write_text(f"audio,speaker,gender\n{rows}")


def write_small_files_zip(folder: Path, files: int) -> None:
    write_zip(folder, files, file_bytes=1000)


def write_zip(folder: Path, files: int, file_bytes: int = 10**6) -> None:
    content = os.urandom(file_bytes)
    with zipfile.ZipFile(folder / "corpus.zip", "w") as archive:
        archive.writestr("manifest.csv", "\n".join(["audio", *map(str, range(files))]))
        for n in range(files):
            archive.writestr(str(n), content)


def write_table(folder: Path, rows: int) -> None:
    lines = (
        f"{n // 50},{('female', 'male')[n // 50 % 2]},{n % 97 / 97:.4f}\n" for n in range(rows)
    )
    (folder / "results.csv").write_text("speaker,gender,f1\n" + "".join(lines))


def write_midi(folder: Path, count: int) -> None:
    import numpy as np

    from fairtone.io.notes import Notes

    onset_s = np.arange(count) / 4
    Notes(onset_s, onset_s + 0.2, 48.0 + np.arange(count) % 24).save(folder / "notes.mid")


def write_corpus(folder: Path, minutes: int) -> None:
    """Write clips of one minute each, which are all links to one file."""
    write_song(folder, 1)
    for n in range(minutes):
        (folder / f"{n}.wav").hardlink_to(folder / "song.wav")
    (folder / "manifest.csv").write_text(
        "\n".join(["audio", *(f"{n}.wav" for n in range(minutes))])
    )


def load_song(folder: Path) -> None:
    import fairtone

    fairtone.load_audio(folder / "song.wav")


def load_upload(folder: Path) -> None:
    import fairtone

    fairtone.load_audio((folder / "song.wav").read_bytes())


def hold_recordings(folder: Path) -> None:
    import fairtone

    list(map(fairtone.load_audio, folder.glob("[0-9]*.wav")))


def cache_corpus(folder: Path) -> None:
    from fairtone.corpus.cache import cached_corpus
    from fairtone.corpus.manifest import read_manifest

    cached_corpus(read_manifest(folder))


def audit_results(folder: Path) -> None:
    import fairtone

    fairtone.gaps(folder / "results.csv", "gender", "f1")


def read_midi(folder: Path) -> None:
    from fairtone.io.notes.files import read_notes

    read_notes(folder / "notes.mid")


def transcribe_song(folder: Path) -> None:
    import fairtone

    if not len(fairtone.transcribe(folder / "song.wav")):
        raise SystemExit("The song gave no notes.")


def read_workbook(folder: Path) -> None:
    from fairtone.io.tables import read_table

    read_table(folder / "results.xlsx", ["f1"]).numbers("f1")


def open_manifest(folder: Path) -> None:
    from fairtone.corpus.manifest import read_manifest

    read_manifest(folder)


def add_zip(folder: Path) -> None:
    from fairtone.corpus import library

    library.add_zip(folder / "corpus.zip")


# What writes an input, its usual size with its unit, and the work that is done on it.
INPUTS: list[tuple[Callable, int, str, dict[str, Callable]]] = [
    (
        write_song,
        3,
        "minutes",
        {
            "Decode a stereo WAV file": load_song,
            "Decode it as an upload": load_upload,
            "Transcribe it": transcribe_song,
        },
    ),
    (
        write_corpus,
        30,
        "minutes",
        {"Hold recordings in memory": hold_recordings, "Cache them for training": cache_corpus},
    ),
    (write_table, 100_000, "rows", {"Audit a table of results": audit_results}),
    (write_workbook, 10_000, "rows", {"Read a workbook of 4 columns": read_workbook}),
    (write_manifest, 10_000, "clips", {"Open a manifest": open_manifest}),
    (write_midi, 1_000, "notes", {"Read a MIDI file": read_midi}),
    (write_zip, 100, "MB", {"Add a zip": add_zip}),
    (write_small_files_zip, 3_000, "files", {"Add a zip of small files": add_zip}),
]


def in_child(function: Callable, folder: str, *sizes: int) -> tuple[float, float]:
    """Call a function of this file in a new process. Return its seconds and its peak GB."""
    command = [sys.executable, __file__, "--call", function.__name__, folder, *map(str, sizes)]
    settings = os.environ | {"FAIRTONE_HOME": str(Path(folder, "home")), "OMP_NUM_THREADS": "1"}
    start_s = time.perf_counter()
    peak_gb = float(subprocess.check_output(command, env=settings))
    return time.perf_counter() - start_s, peak_gb


def measure(
    write: Callable, size: int, works: dict[str, Callable]
) -> dict[str, tuple[float, float]]:
    with tempfile.TemporaryDirectory() as folder:
        in_child(write, folder, size)
        return {title: in_child(work, folder) for title, work in works.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--time", action="store_true", help="also time both sizes")
    parser.add_argument("--call", nargs="+", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.call:
        name, folder, *sizes = options.call
        globals()[name](Path(folder), *map(int, sizes))
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        print(peak * (1 if sys.platform == "darwin" else 1024) / 1e9)
        return

    print("| Work | Size | Peak memory |" + " Time | At the usual size |" * options.time)
    print("|---|--:|--:|" + "--:|--:|" * options.time)
    for write, usual, unit, works in INPUTS:
        at_usual = measure(write, usual, works) if options.time else {}
        for title, (time_s, peak_gb) in measure(write, 10 * usual, works).items():
            times = f" {time_s:.1f} s | {at_usual[title][0]:.1f} s |" if options.time else ""
            print(f"| {title} | {10 * usual:,} {unit} | {peak_gb:.2f} GB |{times}", flush=True)


if __name__ == "__main__":
    main()
