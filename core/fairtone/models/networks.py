"""What Fairtone's own networks share: their weights in a folder, and a model made of that."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import safetensors.torch
import torch
from torch import Tensor, nn

from fairtone.errors import InputError
from fairtone.io.files import file_digest, read_bytes, write_file
from fairtone.models.base import Model
from fairtone.models.folders import CONFIG_FILE, WEIGHTS_FILE, read_training_record


class NetworkModel(Model):
    """``folder`` is None for a network that is still being trained."""

    def __init__(self, folder: Path | None) -> None:
        self.name, self._fingerprint = "the network in training", None
        if folder:
            self.name, self.source = folder.name, folder
            self.training_record = read_training_record(folder)
            digests = (file_digest(folder / name) for name in (CONFIG_FILE, WEIGHTS_FILE))
            self._fingerprint = "-".join(digests)

    def fingerprint(self) -> str | None:
        return self._fingerprint


def write_weights(folder: Path, network: nn.Module) -> None:
    weights = {name: value.contiguous().cpu() for name, value in network.state_dict().items()}
    write_file(folder / WEIGHTS_FILE, safetensors.torch.save(weights))


@contextmanager
def stored_weights(path: Path) -> Iterator[dict[str, Tensor]]:
    """Yield a file's weights, for a block that builds their network and loads them into it."""
    content = read_bytes(path, str(path))
    try:
        # Building a network draws random weights, which must not move the caller's seed.
        with torch.random.fork_rng(devices=[]):
            yield safetensors.torch.load(content)
    except (safetensors.SafetensorError, RuntimeError, KeyError, TypeError, ValueError) as error:
        raise InputError(
            f"{path.parent}: {path.name} is damaged, or does not fit {CONFIG_FILE}. "
            "Copy the model's folder again."
        ) from error
