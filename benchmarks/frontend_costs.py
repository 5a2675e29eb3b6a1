"""Measuring time and memory, on a CPU or a GPU."""

import multiprocessing
import resource
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import torch
from torch import Tensor

from fairtone.frontends import create
from fairtone.frontends.timing import time_s
from fairtone.grid import SAMPLE_RATE_HZ
from frontend_baselines import Features, direct_leaf, direct_sincnet

DIRECT_FORMS = {"leaf": direct_leaf, "sincnet": direct_sincnet}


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
    spent_s = time_s(partial(run, audio), audio.device)
    return spent_s, _peak_mb(audio.device) - before_mb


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
