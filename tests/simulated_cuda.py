"""A fake CUDA device, whose tensors hold real values on the CPU.

Torch's own fake tensors hold none, so they cannot run code that looks at a value. As on a real
GPU, an operation fails if it mixes these tensors with the CPU's, and so does `numpy`.
"""

from contextlib import contextmanager
from unittest.mock import patch

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves

CUDA = torch.device("cuda", 0)
# These take their second tensor from any device.
_MAY_MIX = {"copy_", "__get__", "__set__", "_has_compatible_shallow_copy_type", "backward", "grad"}
_WAITING = {"item", "tolist", "cpu", "__bool__", "__int__", "__float__", "__index__", "nonzero"}


def is_on_cuda(tensor):
    with torch._C.DisableTorchFunction():
        if isinstance(tensor, torch.nn.parameter.UninitializedTensorMixin):
            return False
        return getattr(tensor.untyped_storage(), "is_on_fake_cuda", False)


def _marked(result):
    with torch._C.DisableTorchFunction():
        for tensor in tree_leaves(result):
            if isinstance(tensor, Tensor):
                tensor.untyped_storage().is_on_fake_cuda = True
    return result


def _names_cuda(value):
    return isinstance(value, str | torch.device) and str(value).startswith("cuda")


class SimulatedCuda(TorchFunctionMode):
    def __init__(self):
        super().__init__()
        self.waits = []
        """The calls so far for which a real GPU's host would have had to wait."""

    def __torch_function__(self, function, types, arguments=(), options=None):
        options, name = dict(options or {}), function.__name__
        tensors = [leaf for leaf in tree_leaves((arguments, options)) if isinstance(leaf, Tensor)]
        is_cuda = any(map(is_on_cuda, tensors))
        if name == "_parse_to":
            return function(*arguments, **options)
        if name == "__get__" and is_cuda:
            said = {"device": CUDA, "is_cpu": False, "is_cuda": True}
            attribute = function.__self__.__name__
            return said[attribute] if attribute in said else _marked(function(*arguments))
        if is_cuda and name in ("numpy", "__array__"):
            raise TypeError("A CUDA tensor was given to NumPy.")
        if is_cuda and name in _WAITING:
            self.waits.append(name)
        if name in ("to", "cpu", "cuda"):
            return self._moved(name, arguments[0], arguments[1:], options)
        if is_cuda and name not in _MAY_MIX:
            # A CPU tensor may be a scalar, or an index into a CUDA tensor.
            is_index = name in ("__getitem__", "__setitem__") and is_on_cuda(arguments[0])
            used = tree_leaves(arguments[2:]) if is_index else tensors
            if any(isinstance(t, Tensor) and t.ndim and not is_on_cuda(t) for t in used):
                raise RuntimeError(f"{name} was given tensors on both the CPU and the GPU.")
        if (device := options.get("device")) is not None:
            is_cuda = _names_cuda(device)
            if is_cuda and name in ("tensor", "as_tensor"):
                self.waits.append(name)
                # The values are copied, so that a NumPy array is not taken for the GPU's memory.
                return _marked(function(*arguments, **options | {"device": "cpu"}).clone())
            options["device"] = "cpu" if is_cuda else device
        result = function(*arguments, **options)
        return _marked(result) if is_cuda and name not in ("copy_", "__set__") else result

    def _moved(self, name, tensor, arguments, options):
        places = [a for a in (*arguments, *options.values()) if isinstance(a, str | torch.device)]
        places += [CUDA if is_on_cuda(a) else "cpu" for a in arguments if isinstance(a, Tensor)]
        places += [name] * (name != "to")
        to_cuda = _names_cuda(places[0]) if places else is_on_cuda(tensor)
        arguments = ["cpu" if _names_cuda(argument) else argument for argument in arguments]
        options = {key: "cpu" if _names_cuda(value) else value for key, value in options.items()}
        moved = tensor.to(*arguments, **options) if name == "to" else tensor
        if moved is tensor and to_cuda != is_on_cuda(tensor):
            moved = tensor.clone()
        return _marked(moved) if to_cuda else moved


class _Generator(torch.Generator):
    def __new__(cls, device="cpu"):
        return super().__new__(cls)


@contextmanager
def simulated_cuda():
    with (
        patch.object(torch, "Generator", _Generator),
        patch.object(torch.backends.cudnn, "is_acceptable", lambda _: False),
        SimulatedCuda() as gpu,
    ):
        yield gpu
