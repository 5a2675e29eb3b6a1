"""A trained model: running it on audio of any length, and keeping it in a folder."""

from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import safetensors
import safetensors.torch
import torch
from pydantic import TypeAdapter

from fairtone.errors import InputError
from fairtone.io.audio import Audio, load_audio, resampled
from fairtone.io.files import Source, read_bytes, write_file
from fairtone.io.notes import Notes
from fairtone.io.records import read_record, write_record
from fairtone.models.folders import (
    CONFIG_FILE,
    DEFAULT_MODEL,
    WEIGHTS_FILE,
    find_model,
    is_repaired,
    model_stamp,
)
from fairtone.models.heads import Heads
from fairtone.models.transcription.configs import GRID, MODEL_FORMAT_VERSION, NetworkConfig
from fairtone.models.transcription.decoding import Frames, Thresholds, decode
from fairtone.models.transcription.networks import build_network
from fairtone.models.transcription.networks.base import TranscriptionNetwork
from fairtone.models.transcription.spectra import recording_level
from fairtone.pitch import PitchTrack
from fairtone.tasks.melody import Melody

if TYPE_CHECKING:
    from fairtone.models.adapter.adapter import Adapter

# This is quieter than the least significant bit of a 24-bit recording.
_SILENT_LEVEL = 1e-7


@dataclass(frozen=True, eq=False)
class Transcription:
    """What a network made of a recording. It can be decoded again with other thresholds."""

    frames: Frames
    restore: Callable[[Melody], Melody] = lambda melody: melody
    """For a repaired model, the way back from the audio that the network heard."""

    def notes(self, thresholds: Thresholds) -> Notes:
        notes = self.restore(Melody(decode(self.frames, thresholds))).notes
        assert notes is not None
        return notes

    @property
    def pitch_track(self) -> PitchTrack:
        track = self.restore(Melody(track=self.frames.pitch_track)).track
        assert track
        return track


class Transcriber:
    """A network with its thresholds. It runs on the device that holds the network.

    A model with a note head for each group chooses the head by a clip's ``attributes``.
    """

    def __init__(self, network: TranscriptionNetwork, thresholds: Thresholds) -> None:
        self.network = network
        self.thresholds = thresholds
        self.adapter: Adapter | None = None

    def __call__(self, audio: Audio, attributes: Mapping[str, str] | None = None) -> Notes:
        return self.transcription(audio, attributes).notes(self.thresholds)

    def transcription(
        self, audio: Audio, attributes: Mapping[str, str] | None = None
    ) -> Transcription:
        if not self.adapter:
            return Transcription(self.frames(audio, attributes))
        adapted = self.adapter(audio)
        return Transcription(self.frames(adapted.audio, attributes), adapted.restore)

    def frames(self, audio: Audio, attributes: Mapping[str, str] | None = None) -> Frames:
        samples, network = resampled(audio).samples, self.network.eval()
        level = recording_level(samples)
        count = GRID.frame_count(len(samples))
        if level < _SILENT_LEVEL:
            return Frames(*np.zeros((5, count), dtype=np.float32))
        group, parts = network.heads.number(attributes or {}), []
        for start in range(0, count, network.chunk_frames):
            end = min(start + network.chunk_frames, count)
            first, last = max(0, start - network.context_frames), end + network.context_frames
            chunk = samples[first * GRID.hop_samples : last * GRID.hop_samples]
            parts.append(self._run(chunk / level, group)[:, start - first : end - first])
        return Frames(*np.concatenate(parts, axis=1))

    def save(self, folder: Path) -> None:
        network = self.network
        weights = {name: value.contiguous().cpu() for name, value in network.state_dict().items()}
        write_file(folder / WEIGHTS_FILE, safetensors.torch.save(weights))
        config = {
            "task": "notes",
            "network": network.config.model_dump(mode="json"),
            "thresholds": asdict(self.thresholds),
            "heads": asdict(network.heads),
            "architecture": network.architecture,
        }
        write_record(folder / CONFIG_FILE, MODEL_FORMAT_VERSION, config)

    @torch.inference_mode()
    def _run(self, samples: np.ndarray, group: int) -> np.ndarray:
        network, device = self.network, self.network.head.weight.device
        centred = torch.from_numpy(samples - samples.mean()).float().to(device)
        encoded = network.encode([centred])
        logits = network.logits(encoded.features, torch.tensor([group], device=device))
        return network.frames(encoded, logits)[:, 0].cpu().numpy()


def load_transcriber(model: str | Path = DEFAULT_MODEL) -> Transcriber:
    """Load a model by name or folder. It is read once, and again only if its files change."""
    return _read(*model_stamp(model))


def transcribe(audio: Audio | Source, model: str | Path = DEFAULT_MODEL) -> Notes:
    """Transcribe a recording of one unaccompanied singer into notes.

    The recording may have any length, sample rate and level. The model is loaded on first use,
    and then kept in memory.

    Parameters
    ----------
    audio : fairtone.Audio, str, pathlib.Path or bytes
        The recording: decoded audio, the path of an audio file, or such a file's content.
    model : str or pathlib.Path, default "fairtone-notes"
        The name of a bundled model or of a finished training run, or a model's folder.

    Returns
    -------
    Notes
        The notes in order of onset, as arrays of shape (notes,): ``onset_s`` and ``offset_s`` in
        seconds, ``pitch_midi`` as a MIDI number that may be fractional, and ``confidence`` from
        0 to 1. ``to_dataframe()`` gives them as a table. Silence gives no notes.

    Raises
    ------
    fairtone.InputError
        If the recording cannot be read, or the model is unknown, damaged or for another task.

    Examples
    --------
    >>> import numpy as np
    >>> import fairtone
    >>> tone = np.sin(2 * np.pi * 220 * np.arange(16000) / 16000).astype(np.float32)
    >>> notes = fairtone.transcribe(fairtone.Audio(np.pad(tone, 8000), 16000))
    >>> notes.pitch_midi.round()
    array([57.])
    """
    transcriber = load_transcriber(model)
    return transcriber(audio if isinstance(audio, Audio) else load_audio(audio))


def read_transcriber(model: str | Path, config: NetworkConfig | None = None) -> Transcriber:
    """Load an uncached copy of a model, to train it. ``config`` may change its dropout."""
    folder = find_model(model)
    if is_repaired(folder):
        raise InputError(f"{model} is a repaired model. Train from the model that it repairs.")
    record = read_record(folder / CONFIG_FILE, MODEL_FORMAT_VERSION)
    weights = read_bytes(folder / WEIGHTS_FILE, str(folder / WEIGHTS_FILE))
    try:
        config = config or TypeAdapter(NetworkConfig).validate_python(record["network"])
        if config.encoder == "ssl" and not record["architecture"]:
            raise KeyError("architecture")
        # Building the network draws random weights, which must not move the caller's seed.
        with torch.random.fork_rng(devices=[]):
            network = build_network(config, record.get("architecture"))
        network.set_heads(TypeAdapter(Heads).validate_python(record.get("heads", {})))
        network.load_state_dict(safetensors.torch.load(weights))
        return Transcriber(network, Thresholds(**record["thresholds"]))
    except (safetensors.SafetensorError, RuntimeError, KeyError, TypeError, ValueError) as error:
        raise InputError(
            f"{folder}: {WEIGHTS_FILE} is damaged, or does not fit {CONFIG_FILE}. "
            "Copy the model's folder again."
        ) from error


@lru_cache(maxsize=8)
def _read(folder: Path, _modified_ns: int) -> Transcriber:
    if not is_repaired(folder):
        return read_transcriber(folder)
    from fairtone.models.adapter.repaired import needs_function, read_adapter

    adapter, base = read_adapter(folder)
    if base is None:
        raise needs_function(folder)
    transcriber = read_transcriber(base)
    transcriber.adapter = adapter
    return transcriber
