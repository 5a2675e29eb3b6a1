"""Timing work on a CPU or a GPU."""

import time
from collections.abc import Callable, Mapping

import torch

ROUNDS = 20
# A quick job repeats until its turn is up. A slow one sits out rounds to keep to its share.
TURN_S = 0.03
ROUND_SHARE_S = 0.4

Job = Callable[[], object]


def best_times_s(jobs: Mapping[str, Job], device: torch.device) -> dict[str, float]:
    """Let the jobs take turns, so that a busy spell hits all alike, and keep each one's best."""
    # A first call loads and compiles code, which must not use up a job's share.
    for job in jobs.values():
        job()
    times_s: dict[str, list[float]] = {name: [] for name in jobs}
    for rounds in range(1, ROUNDS + 1):
        for name, job in jobs.items():
            end_s = min(sum(times_s[name]) + TURN_S, rounds * ROUND_SHARE_S)
            while sum(times_s[name]) < end_s:
                times_s[name].append(time_s(job, device))
    return {name: min(turns_s) for name, turns_s in times_s.items()}


def time_s(job: Job, device: torch.device) -> float:
    # On one thread, processor time is the wall time less what other programs took.
    is_one_thread = device.type == "cpu" and torch.get_num_threads() == 1
    clock = time.process_time if is_one_thread else time.perf_counter
    wait = torch.get_device_module(device).synchronize
    wait()
    start_s = clock()
    job()
    wait()
    return clock() - start_s
