"""Measure peak memory on synthetic inputs of ten times the usual size. Needs Linux or macOS.

With --time, also time each at its usual size and at ten times that. Use an idle machine.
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
ZIPPED_FILE_BYTES = 10**6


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


def write_zip(folder: Path, files: int) -> None:
    content = os.urandom(ZIPPED_FILE_BYTES)
    with zipfile.ZipFile(folder / "corpus.zip", "w") as archive:
        archive.writestr("manifest.csv", "\n".join(["audio", *map(str, range(files))]))
        for n in range(files):
            archive.writestr(str(n), content)


def load_song(folder: Path) -> None:
    import fairtone

    fairtone.load_audio(folder / "song.wav")


def transcribe_song(folder: Path) -> None:
    import fairtone

    if not len(fairtone.transcribe(folder / "song.wav")):
        raise SystemExit("The song gave no notes.")


def read_workbook(folder: Path) -> None:
    from fairtone.tables import read_table

    read_table(folder / "results.xlsx", ["f1"]).numbers("f1")


def open_manifest(folder: Path) -> None:
    from fairtone.corpus.manifest import read_manifest

    read_manifest(folder)


def add_zip(folder: Path) -> None:
    from fairtone.corpus import library

    library.add_zip(folder / "corpus.zip")


# What writes an input, its usual size with its unit, and the work that is done on it.
INPUTS: list[tuple[Callable, int, str, dict[str, Callable]]] = [
    (write_song, 3, "minutes", {"Decode stereo WAV": load_song, "Transcribe it": transcribe_song}),
    (write_workbook, 10_000, "rows", {"Read a workbook of 4 columns": read_workbook}),
    (write_manifest, 10_000, "clips", {"Open a manifest": open_manifest}),
    (write_zip, 100, "MB", {"Add a zip": add_zip}),
]


def in_child(function: Callable, folder: str, *sizes: int) -> tuple[float, float]:
    """Call a function of this file in a new process. Return its seconds and its peak GB."""
    command = [sys.executable, __file__, "--call", function.__name__, folder, *map(str, sizes)]
    settings = os.environ | {"FAIRTONE_HOME": str(Path(folder, "home"))}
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

    print("| Work | Size | Peak memory |" + " Time | Time at a tenth |" * options.time)
    print("|---|--:|--:|" + "--:|--:|" * options.time)
    for write, usual, unit, works in INPUTS:
        at_usual = measure(write, usual, works) if options.time else {}
        for title, (time_s, peak_gb) in measure(write, 10 * usual, works).items():
            times = f" {time_s:.1f} s | {at_usual[title][0]:.1f} s |" if options.time else ""
            print(f"| {title} | {10 * usual:,} {unit} | {peak_gb:.2f} GB |{times}", flush=True)


if __name__ == "__main__":
    main()
