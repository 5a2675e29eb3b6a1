"""A trained recogniser or classifier: running it on clips, and keeping it in a folder."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, groupby, islice
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from fairtone.grid import SAMPLE_RATE_HZ
from fairtone.io.audio import Audio
from fairtone.models.folders import WEIGHTS_FILE
from fairtone.models.networks import NetworkModel, stored_weights, write_weights
from fairtone.models.recognition.config import ModelConfig, read_config
from fairtone.models.recognition.network import CrnnNetwork, RecognitionNetwork
from fairtone.tasks.base import TEXT, column_or_blank
from fairtone.wording import counted

_BATCH_SAMPLES = 60 * SAMPLE_RATE_HZ


class Recogniser(NetworkModel):
    batch_size = 32

    def __init__(
        self, config: ModelConfig, network: RecognitionNetwork, folder: Path | None = None
    ) -> None:
        super().__init__(folder)
        self.config, self.network, self.task = config, network, config.task
        self.input_columns = (*filter(None, [config.within]), *config.heads.by)

    def predict(self, batch: Sequence[Audio], attributes: Mapping[str, str]) -> list[str]:
        clips, group = [audio.samples for audio in batch], self.config.heads.number(attributes)
        if self.task == TEXT:
            return [self._spell(logits) for logits in self._logits(clips, group)]
        allowed = self.allowed_classes(attributes.get(self.config.within or "", ""))
        return self._classify(clips, allowed, group)

    def remarks(self, rows: pd.DataFrame) -> list[str]:
        within, known = self.config.within, self.config.classes_within or ()
        is_new = ~column_or_blank(rows, within).isin(known)
        if not (within and is_new.any()):
            return []
        return [
            f"For {counted(int(is_new.sum()), 'clip')}, '{within}' has no value that the model "
            "was trained on, so it chose among all its classes."
        ]

    def allowed_classes(self, context: str) -> np.ndarray:
        """Return a mask over the classes, which allows all if training never met the context."""
        symbols = self.config.symbols
        return np.isin(symbols, (self.config.classes_within or {}).get(context, symbols))

    def save(self, folder: Path) -> None:
        write_weights(folder, self.network)
        self.config.write(folder)

    def _spell(self, logits: Tensor) -> str:
        codes = [code for code, _ in groupby(logits.argmax(1).tolist()) if code]
        return " ".join("".join(self.config.symbols[code - 1] for code in codes).split())

    def _classify(self, clips: list[np.ndarray], allowed: np.ndarray, group: int) -> list[str]:
        """Average over excerpts as long as those of training, spread evenly over each clip."""
        excerpts = [self._excerpts(samples) for samples in clips]
        logits = self._logits(chain.from_iterable(excerpts), group)
        means = (torch.cat(list(islice(logits, len(clip)))).mean(0).numpy() for clip in excerpts)
        return [self.config.symbols[np.where(allowed, mean, -np.inf).argmax()] for mean in means]

    def _excerpts(self, samples: np.ndarray) -> list[np.ndarray]:
        size = round((self.config.excerpt_s or 0) * SAMPLE_RATE_HZ) or len(samples)
        count = max(1, -(-len(samples) // max(size, 1)))
        starts = np.linspace(0, max(len(samples) - size, 0), count).astype(int)
        return [samples[start : start + size] for start in starts]

    def _logits(self, clips: Iterable[np.ndarray], group: int) -> Iterator[Tensor]:
        network, device = self.network.eval(), self.network.head.weight.device
        for batch in _batches(clips):
            audio, lengths = (torch.from_numpy(part).to(device) for part in padded(batch))
            with torch.inference_mode():
                logits, steps = network(audio, lengths, torch.full_like(lengths, group))
            yield from (row[:n] for row, n in zip(logits.cpu(), steps.tolist(), strict=True))


def padded(rows: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """Return the rows with zeros after them, and their lengths."""
    lengths = np.array([len(row) for row in rows])
    stacked = np.zeros((len(rows), max(lengths.max(), 1)), rows[0].dtype)
    for target, row in zip(stacked, rows, strict=True):
        target[: len(row)] = row
    return stacked, lengths


def build_network(config: ModelConfig, dropout: float = 0) -> RecognitionNetwork:
    if not config.architecture:
        return CrnnNetwork(config, dropout)
    from fairtone.models.recognition.ctc import CtcNetwork

    return CtcNetwork(config)


def load_recogniser(folder: Path) -> Recogniser:
    config = read_config(folder)
    with stored_weights(folder / WEIGHTS_FILE) as weights:
        network = build_network(config)
        network.load_state_dict(weights)
    return Recogniser(config, network, folder)


def _batches(clips: Iterable[np.ndarray]) -> Iterator[list[np.ndarray]]:
    batch: list[np.ndarray] = []
    longest = 0
    for samples in clips:
        longest = max(longest, len(samples))
        if batch and longest * (len(batch) + 1) > _BATCH_SAMPLES:
            yield batch
            batch, longest = [], len(samples)
        batch.append(samples)
    if batch:
        yield batch
