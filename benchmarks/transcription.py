"""Time the bundled model on six minutes and an hour, as a command, and beside its peers.

.venv/bin/python benchmarks/transcription.py CORPORA      # on an idle machine
"""

import argparse
import resource
import subprocess
import sys
import tempfile
import time
import timeit
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import soundfile

import fairtone
from fairtone.corpus.manifest import read_manifest
from fairtone.io.audio import Audio, encode_audio
from fairtone.models.folders import DEFAULT_MODEL, SOLO_MODEL
from markdown_tables import print_markdown
from peers import file_readers

ROUNDS = 3


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, help="folder of the corpora")
    corpus = read_manifest(parser.parse_args().corpora / "ssvd").split("valid")
    clips = [fairtone.load_audio(clip.audio) for clip in corpus.clips]
    # A child starts with its parent's peak memory, so these go before the peers are loaded.
    compare_lengths(clips)
    time_command(corpus.clips[0].audio)
    compare_throughput([clip.audio for clip in corpus.clips], clips)


def compare_throughput(opus: list[Path], clips: list[Audio]) -> None:
    """Time each system from a file to notes, with its own way of reading the file."""
    systems = {m: partial(fairtone.transcribe, model=m) for m in (DEFAULT_MODEL, SOLO_MODEL)}
    systems |= file_readers()
    with tempfile.TemporaryDirectory() as folder:
        wav = [Path(folder) / f"{number}.wav" for number in range(len(clips))]
        for path, clip in zip(wav, clips, strict=True):
            path.write_bytes(encode_audio(clip))
        files = {"WAV": wav, "Opus": opus}
        seconds = pd.DataFrame(np.inf, list(systems), list(files))
        for _, kind, name in product(range(ROUNDS), files, systems):
            started = time.perf_counter()
            for path in files[kind]:
                systems[name](path)
            seconds.loc[name, kind] = min(seconds.loc[name, kind], time.perf_counter() - started)
    speeds = (sum(clip.duration_s for clip in clips) / seconds).round().astype(int)
    ratios = (seconds.loc["SwiftF0"] / seconds).round(1)
    table = speeds.add_suffix(", times real time").join(ratios.add_suffix(", against SwiftF0"))
    print_markdown(table.rename_axis("System").reset_index())


def time_command(path: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        for name, arguments in {
            "Importing torch": ["-c", "import torch"],
            "The command, on one clip": ["-m", "fairtone", "transcribe", path, "--out", folder],
        }.items():
            run = partial(run_python, *arguments)
            print(f"{name}: {min(timeit.repeat(run, number=1, repeat=ROUNDS)):.1f} s")


def compare_lengths(clips: list[Audio]) -> None:
    singing, rate_hz = np.concatenate([clip.samples for clip in clips]), clips[0].sample_rate_hz
    unit_bytes = 1 if sys.platform == "darwin" else 1024
    with tempfile.TemporaryDirectory() as folder:
        for minutes in (6, 60):
            path = Path(folder) / f"{minutes}.wav"
            soundfile.write(path, np.resize(singing, minutes * 60 * rate_hz), rate_hz)
            started = time.perf_counter()
            run_python("-m", "fairtone", "transcribe", path, "--out", folder)
            seconds = time.perf_counter() - started
            peak_gb = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * unit_bytes / 1e9
            print(f"The command, on {minutes} minutes: {seconds:.1f} s, {peak_gb:.2f} GB at most")


def run_python(*arguments: str | Path) -> None:
    subprocess.run([sys.executable, *arguments], capture_output=True, check=True)


if __name__ == "__main__":
    main()
