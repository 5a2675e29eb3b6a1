"""The device that models run on. Torch loads only when one is asked for."""

import os

from fairtone.errors import InputError

DEVICE_VARIABLE = "FAIRTONE_DEVICE"
"""``--device`` sets it, so that it also holds in the jobs that a command or the app starts."""


def available_devices() -> dict[str, str]:
    """Return a description of each kind of device here, the fastest first."""
    import torch

    devices = {}
    if torch.cuda.is_available():
        devices["cuda"] = torch.cuda.get_device_name()
    if torch.backends.mps.is_available():
        devices["mps"] = "Apple GPU"
    return devices | {"cpu": "CPU"}


def scoring_device() -> str:
    """Return the device that was asked for, or else a CUDA GPU if there is one."""
    devices, asked = available_devices(), os.environ.get(DEVICE_VARIABLE) or "auto"
    if asked == "auto":
        return "cuda" if "cuda" in devices else "cpu"
    if asked not in devices:
        raise InputError(
            f"This machine has no '{asked}' device. Give --device, or {DEVICE_VARIABLE}, one of "
            f"auto, {', '.join(devices)}."
        )
    return asked
