"""Saving and loading the state of a run, in one safetensors file with no pickle."""

import json
from pathlib import Path
from typing import Any

import safetensors
import safetensors.torch
import torch

from fairtone.errors import InputError
from fairtone.io.files import write_file

FORMAT_VERSION = 1
_OUTLINE = "outline"


def write_checkpoint(path: Path, state: dict[str, Any]) -> None:
    tensors: dict[str, torch.Tensor] = {}

    def encode(value: Any) -> Any:
        if isinstance(value, torch.Tensor):
            name = str(len(tensors))
            tensors[name] = value.detach().to(
                "cpu", memory_format=torch.contiguous_format, copy=True
            )
            return {"tensor": name}
        # JSON would turn an optimizer's number keys into text, and its tuples into lists.
        if isinstance(value, dict):
            return {"dict": [[key, encode(item)] for key, item in value.items()]}
        if isinstance(value, tuple):
            return {"tuple": [encode(item) for item in value]}
        return [encode(item) for item in value] if isinstance(value, list) else value

    text = json.dumps(encode(state)).encode()
    tensors[_OUTLINE] = torch.frombuffer(bytearray(text), dtype=torch.uint8)
    content = safetensors.torch.save(tensors, {"format_version": str(FORMAT_VERSION)})
    write_file(path, content, is_durable=True)


def read_checkpoint(path: Path) -> dict[str, Any]:
    def decode(value: Any) -> Any:
        match value:
            case {"tensor": name}:
                return file.get_tensor(name).clone()
            case {"dict": pairs}:
                return {key: decode(item) for key, item in pairs}
            case {"tuple": items}:
                return tuple(map(decode, items))
        return list(map(decode, value)) if isinstance(value, list) else value

    try:
        with safetensors.safe_open(path, "pt") as file:
            if int(file.metadata()["format_version"]) > FORMAT_VERSION:
                raise InputError(f"{path} is from a newer Fairtone. Upgrade to resume it.")
            return decode(json.loads(file.get_tensor(_OUTLINE).numpy().tobytes()))
    except (safetensors.SafetensorError, KeyError, TypeError) as error:
        raise InputError(f"{path} is damaged. Remove it, and the run starts again.") from error
