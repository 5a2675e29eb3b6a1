"""Everything that training needs to go on, in one safetensors file with no pickle."""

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

    def outline(value: Any) -> Any:
        if isinstance(value, torch.Tensor):
            name = str(len(tensors))
            tensors[name] = value.detach().to(
                "cpu", memory_format=torch.contiguous_format, copy=True
            )
            return {"tensor": name}
        # JSON would turn an optimizer's number keys into text, and its tuples into lists.
        if isinstance(value, dict):
            return {"dict": [[key, outline(item)] for key, item in value.items()]}
        if isinstance(value, tuple):
            return {"tuple": [outline(item) for item in value]}
        return [outline(item) for item in value] if isinstance(value, list) else value

    text = json.dumps(outline(state)).encode()
    tensors[_OUTLINE] = torch.frombuffer(bytearray(text), dtype=torch.uint8)
    content = safetensors.torch.save(tensors, {"format_version": str(FORMAT_VERSION)})
    write_file(path, content, is_durable=True)


def read_checkpoint(path: Path) -> dict[str, Any]:
    def filled(value: Any) -> Any:
        match value:
            case {"tensor": name}:
                return file.get_tensor(name).clone()
            case {"dict": pairs}:
                return {key: filled(item) for key, item in pairs}
            case {"tuple": items}:
                return tuple(map(filled, items))
        return list(map(filled, value)) if isinstance(value, list) else value

    try:
        with safetensors.safe_open(path, "pt") as file:
            if int(file.metadata()["format_version"]) > FORMAT_VERSION:
                raise InputError(f"{path} is from a newer Fairtone. Upgrade to resume it.")
            return filled(json.loads(file.get_tensor(_OUTLINE).numpy().tobytes()))
    except (safetensors.SafetensorError, KeyError, TypeError) as error:
        raise InputError(f"{path} is damaged. Remove it, and the run starts again.") from error
