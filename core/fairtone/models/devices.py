"""The device that models run on. Torch loads only when one is asked for."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from typing import TypeVar

from fairtone.errors import InputError

Item = TypeVar("Item")
Output = TypeVar("Output")
DEVICE_VARIABLE = "FAIRTONE_DEVICE"
"""``--device`` sets it, so that it also holds in the jobs that a command or the app starts."""


def available_devices() -> dict[str, str]:
    """Return a description of each kind of device here."""
    import torch

    devices = {}
    if torch.cuda.is_available():
        devices["cuda"] = torch.cuda.get_device_name()
    if torch.backends.mps.is_available():
        devices["mps"] = "Apple GPU"
    return devices | {"cpu": "CPU"}


def scoring_device(asked: str = "auto") -> str:
    """Return the device that a recipe or the user asked for, or else a CUDA GPU, or the CPU."""
    devices, setting = available_devices(), "compute.device"
    if asked == "auto":
        asked = os.environ.get(DEVICE_VARIABLE) or "auto"
        setting = f"--device, or {DEVICE_VARIABLE},"
    if asked == "auto":
        return "cuda" if "cuda" in devices else "cpu"
    if asked not in devices:
        raise InputError(
            f"This machine has no '{asked}' device. Set {setting} to one of "
            f"auto, {', '.join(devices)}."
        )
    return asked


def on_cores(work: Callable[[Item], Output], items: Sequence[Item], most: int) -> Iterator[Output]:
    """Give each of torch's CPU threads an item of its own, which beats sharing small tensors."""
    import torch

    threads = torch.get_num_threads()
    if min(threads, most, len(items)) < 2:
        yield from map(work, items)
        return
    try:
        yield from _workers(os.getpid(), min(threads, most)).map(work, items)
    finally:
        # A worker's setting also became the default for new threads.
        torch.set_num_threads(threads)


@lru_cache(maxsize=1)
def _workers(process_id: int, count: int) -> ThreadPoolExecutor:
    import torch

    def use_one_thread() -> None:
        torch.get_num_threads()  # A thread's first call would undo a setting made before it.
        torch.set_num_threads(1)

    return ThreadPoolExecutor(count, initializer=use_one_thread)
