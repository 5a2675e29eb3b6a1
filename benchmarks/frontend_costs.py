"""Measuring time and memory, on a CPU or a GPU."""

import multiprocessing
import resource
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import torch
from torch import Tensor

from fairtone.frontends import create
from fairtone.grid import SAMPLE_RATE_HZ
from frontend_baselines import Features, direct_leaf, direct_sincnet

DIRECT_FORMS = {"leaf": direct_leaf, "sincnet": direct_sincnet}
ROUNDS = 20
# A quick job repeats until its turn is up. A slow one sits out rounds to keep to its share.
TURN_S = 0.03
ROUND_SHARE_S = 0.4

Job = Callable[[], object]


def noise(clips: int, duration_s: float, device: torch.device) -> Tensor:
    torch.manual_seed(0)
    return torch.empty(clips, round(duration_s * SAMPLE_RATE_HZ), device=device).normal_(std=0.1)


def batch(device: torch.device) -> Tensor:
    return noise(8, 5, device)


def forward(features: Features, audio: Tensor) -> None:
    with torch.no_grad():
        features(audio)


def forward_and_backward(features: Features, audio: Tensor) -> None:
    features(audio).mean().backward()


def best_times_s(jobs: dict[str, Job], device: torch.device) -> dict[str, float]:
    """Let the jobs take turns, so that a busy spell hits all alike, and keep each one's best."""
    # A first call loads and compiles code, which must not use up a job's share.
    for job in jobs.values():
        job()
    times_s: dict[str, list[float]] = {name: [] for name in jobs}
    for rounds in range(1, ROUNDS + 1):
        for name, job in jobs.items():
            end_s = min(sum(times_s[name]) + TURN_S, rounds * ROUND_SHARE_S)
            while sum(times_s[name]) < end_s:
                times_s[name].append(_time_s(job, device))
    return {name: min(found_s) for name, found_s in times_s.items()}


def training_step_mb(name: str, device: torch.device, *, direct: bool) -> float:
    """Return how far a forward and backward pass over the batch raises peak memory."""
    return _in_new_process(_training_step, name, device, direct)[1]


def recording_cost(name: str, duration_s: float, device: torch.device) -> tuple[float, float]:
    """Return the seconds and the rise in peak memory, in MB, for one long recording."""
    return _in_new_process(_recording, name, device, duration_s)


def _training_step(name: str, device: torch.device, direct: bool) -> tuple[float, float]:
    bank = create(name).to(device)
    features = DIRECT_FORMS[name](bank) if direct else bank
    return _cost(partial(forward_and_backward, features), batch(device))


def _recording(name: str, device: torch.device, duration_s: float) -> tuple[float, float]:
    return _cost(partial(forward, create(name).to(device)), noise(1, duration_s, device))


def _cost(run: Callable[[Tensor], None], audio: Tensor) -> tuple[float, float]:
    # A first call on a scrap of audio loads the libraries' code, which is no part of the cost.
    run(audio[:1, : SAMPLE_RATE_HZ // 10])
    before_mb = _peak_mb(audio.device)
    time_s = _time_s(partial(run, audio), audio.device)
    return time_s, _peak_mb(audio.device) - before_mb


def _in_new_process(function: Callable, *arguments: object) -> tuple[float, float]:
    """A process's peak memory never falls, so each measurement needs its own."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["torch", "torchaudio", "librosa", "nnAudio.features"])
    with ProcessPoolExecutor(1, context) as pool:
        return pool.submit(function, *arguments).result()


def _peak_mb(device: torch.device) -> float:
    if device.type == "cuda":
        return torch.cuda.max_memory_allocated(device) / 1e6
    unit_bytes = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit_bytes / 1e6


def _time_s(job: Job, device: torch.device) -> float:
    # On one thread, processor time is the wall time less what other programs took.
    is_one_thread = device.type == "cpu" and torch.get_num_threads() == 1
    clock = time.process_time if is_one_thread else time.perf_counter
    wait = torch.cuda.synchronize if device.type == "cuda" else torch.cpu.synchronize
    wait()
    start_s = clock()
    job()
    wait()
    return clock() - start_s
