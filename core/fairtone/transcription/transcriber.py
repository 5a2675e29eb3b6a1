"""A trained model: running it on audio of any length, and keeping it in a folder."""

from dataclasses import asdict
from functools import lru_cache
from pathlib import Path

import numpy as np
import safetensors
import safetensors.torch
import torch

from fairtone.audio import Audio, load_audio, resampled
from fairtone.errors import InputError
from fairtone.notes import Notes
from fairtone.store.files import Source, read_bytes, write_file
from fairtone.store.models import CONFIG_FILE, DEFAULT_MODEL, WEIGHTS_FILE, model_stamp
from fairtone.store.records import read_record, write_record
from fairtone.transcription.decoding import Frames, Thresholds, decode
from fairtone.transcription.network import NetworkConfig, NoteNetwork
from fairtone.transcription.spectra import GRID, Spectra, recording_level

MODEL_FORMAT_VERSION = 1
_CHUNK_FRAMES = 750
# Frames at a chunk's ends lack context, so this many more are computed and thrown away.
_CONTEXT_FRAMES = 50
# Quieter than the last bit of a 24-bit recording.
_SILENT_LEVEL = 1e-7


class Transcriber:
    def __init__(self, network: NoteNetwork, thresholds: Thresholds) -> None:
        self.network = network
        self.thresholds = thresholds
        self._spectra = Spectra()

    def __call__(self, audio: Audio) -> Notes:
        return decode(self.frames(audio), self.thresholds)

    def frames(self, audio: Audio) -> Frames:
        samples = resampled(audio).samples
        level = recording_level(samples)
        count = GRID.frame_count(len(samples))
        outputs = np.zeros((5, count), dtype=np.float32)
        if level < _SILENT_LEVEL:
            return Frames(*outputs)
        for start in range(0, count, _CHUNK_FRAMES):
            end = min(start + _CHUNK_FRAMES, count)
            first, last = max(0, start - _CONTEXT_FRAMES), end + _CONTEXT_FRAMES
            chunk = samples[first * GRID.hop_samples : last * GRID.hop_samples]
            outputs[:, start:end] = self._run(chunk / level)[:, start - first : end - first]
        return Frames(*outputs)

    def save(self, folder: Path) -> None:
        weights = {name: value.contiguous() for name, value in self.network.state_dict().items()}
        write_file(folder / WEIGHTS_FILE, safetensors.torch.save(weights))
        config = {"network": asdict(self.network.config), "thresholds": asdict(self.thresholds)}
        write_record(folder / CONFIG_FILE, MODEL_FORMAT_VERSION, config)

    @torch.inference_mode()
    def _run(self, samples: np.ndarray) -> np.ndarray:
        centred = torch.from_numpy(samples - samples.mean()).float()
        out = self.network.eval()(self._spectra(centred[None]))
        chances = torch.cat([out.onset_logits, out.active_logits, out.voiced_logits]).sigmoid()
        return torch.cat([chances, out.pitch_midi, out.pitch_certainty]).numpy()


def load_transcriber(model: str | Path = DEFAULT_MODEL) -> Transcriber:
    """Load a model by name or folder. It is read once, and again only if its files change."""
    return _read(*model_stamp(model))


def transcribe(audio: Audio | Source, model: str | Path = DEFAULT_MODEL) -> Notes:
    """Return the notes of one solo voice, from a path, a file's bytes or an `Audio`.

    ``model`` is the name of a model, or its folder.
    """
    transcriber = load_transcriber(model)
    return transcriber(audio if isinstance(audio, Audio) else load_audio(audio))


@lru_cache(maxsize=4)
def _read(folder: Path, _modified_ns: int) -> Transcriber:
    config = read_record(folder / CONFIG_FILE, MODEL_FORMAT_VERSION)
    weights = read_bytes(folder / WEIGHTS_FILE, str(folder / WEIGHTS_FILE))
    try:
        # Building the network draws random weights, which must not move the caller's seed.
        with torch.random.fork_rng(devices=[]):
            network = NoteNetwork(NetworkConfig(**config["network"]))
        network.load_state_dict(safetensors.torch.load(weights))
        return Transcriber(network, Thresholds(**config["thresholds"]))
    except (safetensors.SafetensorError, RuntimeError, KeyError, TypeError) as error:
        raise InputError(
            f"{folder}: {WEIGHTS_FILE} is damaged, or does not fit {CONFIG_FILE}. "
            "Copy the model's folder again."
        ) from error
