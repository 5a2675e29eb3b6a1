"""Time the bundled model beside its peers, then on six minutes and an hour of audio.

.venv/bin/python benchmarks/transcription.py CORPORA      # on an idle machine
"""

import argparse
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import soundfile

import fairtone
from fairtone.corpus.manifest import read_manifest
from fairtone.io.audio import Audio
from peers import PEERS

ROUNDS = 3


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, help="folder of the corpora")
    corpus = read_manifest(parser.parse_args().corpora / "ssvd").split("valid")
    clips = [fairtone.load_audio(clip.audio) for clip in corpus.clips]
    # A child starts with its parent's peak memory, so these go before the peers are loaded.
    compare_lengths(clips)
    compare_throughput(clips)


def compare_throughput(clips: list[Audio]) -> None:
    systems = {"Fairtone": fairtone.transcribe} | {n: make() for n, make in PEERS.items()}
    seconds = dict.fromkeys(systems, np.inf)
    for _ in range(ROUNDS):
        for name, transcribe in systems.items():
            started = time.perf_counter()
            for clip in clips:
                transcribe(clip)
            seconds[name] = min(seconds[name], time.perf_counter() - started)
    audio_s = sum(clip.duration_s for clip in clips)
    print(f"Samples to notes, {audio_s / 60:.0f} minutes in {len(clips)} clips:")
    for name, taken_s in seconds.items():
        ratio = taken_s / seconds["Fairtone"]
        print(f"  {name:12} {audio_s / taken_s:5.0f} × real time, {ratio:.1f} × Fairtone's time")


def compare_lengths(clips: list[Audio]) -> None:
    singing, rate_hz = np.concatenate([clip.samples for clip in clips]), clips[0].sample_rate_hz
    seconds = {}
    with tempfile.TemporaryDirectory() as folder:
        for minutes in (6, 60):
            path = Path(folder) / f"{minutes}.wav"
            soundfile.write(path, np.resize(singing, minutes * 60 * rate_hz), rate_hz)
            with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
                seconds[minutes], peak_gb = fresh.submit(time_file, path, clips[0]).result()
            print(
                f"A file of {minutes} minutes: {seconds[minutes]:.1f} s, {peak_gb:.2f} GB at most"
            )
    print(f"The hour takes {seconds[60] / seconds[6]:.1f} times as long.")


def time_file(path: Path, warm_up: Audio) -> tuple[float, float]:
    fairtone.transcribe(warm_up)
    started = time.perf_counter()
    fairtone.transcribe(path)
    unit_bytes = 1 if sys.platform == "darwin" else 1024
    peak_bytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit_bytes
    return time.perf_counter() - started, peak_bytes / 1e9


if __name__ == "__main__":
    main()
