"""Fairtone's own networks and the hub's, as models. Torch loads only when one is opened."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from fairtone.io.audio import Audio
from fairtone.io.files import file_digest
from fairtone.models.base import Model
from fairtone.models.folders import CONFIG_FILE, WEIGHTS_FILE
from fairtone.models.training_record import read_training_record
from fairtone.tasks.base import NOTES, TEXT, column_or_blank
from fairtone.tasks.melody import Melody
from fairtone.wording import counted

if TYPE_CHECKING:
    from fairtone.models.recognition.recogniser import Recogniser
    from fairtone.models.transcription.transcriber import Transcriber


class _OwnModel(Model):
    """``folder`` is None for a network that is still being trained."""

    def __init__(self, folder: Path | None) -> None:
        self.name, self._fingerprint = "the network in training", None
        if folder:
            self.source = folder
            self.name, self.training_record = folder.name, read_training_record(folder)
            self._fingerprint = _digest([folder / CONFIG_FILE, folder / WEIGHTS_FILE])

    def fingerprint(self) -> str | None:
        return self._fingerprint


class TranscriberModel(_OwnModel):
    task = NOTES

    def __init__(self, transcriber: "Transcriber", folder: Path | None = None) -> None:
        super().__init__(folder)
        self._transcriber, network = transcriber, transcriber.network
        self.range_midi = network.config.low_midi, network.config.high_midi
        self.input_columns = tuple(network.heads.by)
        self.batch_size = 1 if network.head.weight.is_cpu else network.gpu_chunks

    def predict(self, batch: Sequence[Audio], attributes: Mapping[str, str]) -> list[Melody]:
        from fairtone.models.transcription.decoding import decode

        frames = self._transcriber.frames_of_batch(batch, attributes)
        return [Melody(decode(f, self._transcriber.thresholds), f.raw_pitch_track) for f in frames]


class RecogniserModel(_OwnModel):
    batch_size = 32

    def __init__(self, recogniser: "Recogniser", folder: Path | None = None) -> None:
        super().__init__(folder)
        self._recogniser, self._config = recogniser, recogniser.config
        self.task = self._config.task
        self.input_columns = recogniser.input_columns

    def predict(self, batch: Sequence[Audio], attributes: Mapping[str, str]) -> list[str]:
        return self._recogniser([audio.samples for audio in batch], attributes)

    def remarks(self, rows: pd.DataFrame) -> list[str]:
        within, known = self._config.within, self._config.classes_within or ()
        if not within or not (count := int((~column_or_blank(rows, within).isin(known)).sum())):
            return []
        return [
            f"For {counted(count, 'clip')}, '{within}' has no value that the model was trained "
            "on, so it chose among all its classes."
        ]


class HubModel(Model):
    """A speech recogniser from transformers, by its name on the hub or its folder."""

    task = TEXT
    batch_size = 8
    input_columns = ("language",)

    def __init__(self, name: str) -> None:
        from fairtone.models.hub import Checkpoint

        # Before torch loads, so that a hub that is out of reach costs no wait.
        checkpoint = Checkpoint(name)

        from fairtone.models.recognition.pretrained import Pretrained

        self.name, self._pretrained = name, Pretrained(checkpoint)
        self.source = str(Path(name).absolute()) if Path(name).is_dir() else name

    def predict(self, batch: Sequence[Audio], attributes: Mapping[str, str]) -> list[str]:
        languages = [attributes.get("language", "")] * len(batch)
        return self._pretrained([audio.samples for audio in batch], languages)

    def fingerprint(self) -> str | None:
        import huggingface_hub

        if (folder := Path(self.name)).is_dir():
            return _digest(sorted(filter(Path.is_file, folder.iterdir())))
        # A downloaded model's folder is named after its commit.
        config = huggingface_hub.try_to_load_from_cache(self.name, CONFIG_FILE)
        return f"{self.name}@{Path(config).parent.name}" if isinstance(config, str) else None

    def remarks(self, rows: pd.DataFrame) -> list[str]:
        return list(self._pretrained.remarks(column_or_blank(rows, "language").tolist()))


def _digest(paths: Iterable[Path]) -> str:
    return "-".join(map(file_digest, paths))
