"""A trained model: running it on audio of any length, and keeping it in a folder."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import lru_cache
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import torch
from pydantic import TypeAdapter
from torch import Tensor

from fairtone.errors import InputError, warn
from fairtone.io.audio import Audio, load_audio, resampled
from fairtone.io.files import Source, read_record, write_record
from fairtone.io.notes import Notes
from fairtone.models.base import Heads
from fairtone.models.devices import on_cores, scoring_device
from fairtone.models.folders import (
    CONFIG_FILE,
    CONTENT_FILE,
    DEFAULT_MODEL,
    WEIGHTS_FILE,
    find_model,
    is_repaired,
    model_stamp,
)
from fairtone.models.networks import NetworkModel, stored_weights, write_weights
from fairtone.models.transcription.configs import GRID, MODEL_FORMAT_VERSION, NetworkConfig
from fairtone.models.transcription.content import (
    Content,
    ContentClassifier,
    content_features,
    content_of,
    read_classifier,
)
from fairtone.models.transcription.decoding import Frames, Thresholds, decode
from fairtone.models.transcription.doubts import content_warning, range_warning
from fairtone.models.transcription.networks import build_network
from fairtone.models.transcription.networks.base import TranscriptionNetwork
from fairtone.models.transcription.spectra import recording_level
from fairtone.pitch import PitchTrack
from fairtone.tasks.melody import NOTES, Melody

if TYPE_CHECKING:
    from fairtone.models.adapter import Adapter

# This is quieter than the least significant bit of a 24-bit recording.
_SILENT_LEVEL = 1e-7
_COMMON_FIELDS = 5


@dataclass(frozen=True, eq=False)
class Transcription:
    """What a network made of a recording. It can be decoded again with other thresholds."""

    frames: Frames
    restore: Callable[[Melody], Melody] = lambda melody: melody
    """For a repaired model, the way back from the audio that the network was given."""

    def notes(self, thresholds: Thresholds) -> Notes:
        notes = self.restore(Melody(decode(self.frames, thresholds))).notes
        assert notes is not None
        return notes

    @property
    def pitch_track(self) -> PitchTrack:
        track = self.restore(Melody(track=self.frames.pitch_track)).track
        assert track
        return track

    @property
    def content(self) -> Content | None:
        """What the recording holds, or None if it is silent or the model cannot tell."""
        logits = self.frames.content_logits
        return None if logits is None else content_of(logits)


class _Chunk(NamedTuple):
    """Part of a recording. Its ``kept`` frames go to ``parts[place]``."""

    samples: np.ndarray
    level: float
    kept: slice
    parts: list[np.ndarray]
    place: int


class Transcriber:
    """A network with its thresholds. It runs on the device that holds the network.

    A model with a note head for each group chooses the head by a clip's ``attributes``.
    """

    def __init__(self, network: TranscriptionNetwork, thresholds: Thresholds) -> None:
        self.network = network
        self.thresholds = thresholds
        self.adapter: Adapter | None = None
        self.content_classifier: ContentClassifier | None = None

    def __call__(self, audio: Audio, attributes: Mapping[str, str] | None = None) -> Notes:
        return self.transcription(audio, attributes, with_content=False).notes(self.thresholds)

    def transcription(
        self,
        audio: Audio,
        attributes: Mapping[str, str] | None = None,
        *,
        with_content: bool = True,
    ) -> Transcription:
        if not self.adapter:
            return Transcription(self.frames_of_batch([audio], attributes, with_content)[0])
        adapted = self.adapter(audio)
        [frames] = self.frames_of_batch([adapted.audio], attributes, with_content)
        return Transcription(frames, adapted.restore)

    def frames(self, audio: Audio, attributes: Mapping[str, str] | None = None) -> Frames:
        return self.frames_of_batch([audio], attributes)[0]

    def frames_of_batch(
        self,
        batch: Sequence[Audio],
        attributes: Mapping[str, str] | None = None,
        with_content: bool = False,
    ) -> list[Frames]:
        """Return each recording's frames.

        On a GPU, chunks of one length go through together. None is padded, so the frames do not
        depend on the batch.
        """
        network = self.network.eval() if self.network.training else self.network
        hop = GRID.hop_samples
        outputs, chunks = [], []
        for audio in batch:
            samples = resampled(audio).samples
            count, level = GRID.frame_count(len(samples)), recording_level(samples)
            outputs.append(parts := list[np.ndarray]())
            if level < _SILENT_LEVEL:
                parts.append(np.zeros((_COMMON_FIELDS, count), np.float32))
                continue
            for read, kept in self._chunks(count):
                excerpt = samples[read.start * hop : read.stop * hop]
                chunks.append(_Chunk(excerpt, level, kept, parts, len(parts)))
                parts.append(np.zeros(0))
        group = network.heads.number(attributes or {})
        chunks.sort(key=lambda chunk: -len(chunk.samples))
        classifier = self.content_classifier if with_content else None
        if network.head.weight.is_cpu:
            size, most = 1, network.cpu_chunks
        else:
            size, most = network.gpu_chunks, 1
        batches = [chunks[first : first + size] for first in range(0, len(chunks), size)]
        results = on_cores(lambda some: self._run(some, group, classifier), batches, most)
        for fields, chunk in zip(chain.from_iterable(results), chunks, strict=True):
            # A worker's own array would keep the large free blocks around it from being reused.
            chunk.parts[chunk.place] = fields[:, chunk.kept].copy()
        return [_frames(np.concatenate(parts, axis=1), bool(classifier)) for parts in outputs]

    def save(self, folder: Path) -> None:
        network = self.network
        write_weights(folder, network)
        config = {
            "task": NOTES,
            "network": network.config.model_dump(mode="json"),
            "thresholds": asdict(self.thresholds),
            "heads": asdict(network.heads),
            "architecture": network.architecture,
        }
        write_record(folder / CONFIG_FILE, MODEL_FORMAT_VERSION, config)

    def _chunks(self, count: int) -> Iterator[tuple[slice, slice]]:
        """Yield the frames that each chunk reads, and which of those it is there to compute."""
        size, context = self.network.chunk_frames, self.network.context_frames
        if self.network.cpu_chunks > 1 and count > size // 2:
            # An even number of equal chunks keeps two cores equally busy.
            size = math.ceil(count / (2 * math.ceil(count / size / 3)))
        for start in range(0, count, size):
            end = min(start + size, count)
            first = start - context
            if self.network.needs_full_chunks:
                first = min(first, count - size - 2 * context)
            first = max(first, 0)
            yield slice(first, end + context), slice(start - first, end - first)

    @torch.inference_mode()
    def _run(
        self, chunks: list[_Chunk], group: int, classifier: ContentClassifier | None
    ) -> np.ndarray:
        """Return the fields of `Frames`, (chunks, fields, frames)."""
        network, device = self.network, self.network.head.weight.device
        scaled = (chunk.samples / chunk.level for chunk in chunks)
        encoded = network.encode(
            [torch.from_numpy(x - x.mean()).float().to(device) for x in scaled]
        )
        logits = network.logits(encoded.features, torch.full((len(chunks),), group, device=device))
        outputs = network.frames(encoded, logits)
        if classifier:
            content_logits = classifier(content_features(encoded))
            outputs = torch.cat([outputs, content_logits.movedim(-1, 0)])
        return outputs.transpose(0, 1).cpu().numpy()


class TranscriberModel(NetworkModel):
    task = NOTES

    def __init__(self, transcriber: Transcriber, folder: Path | None = None) -> None:
        super().__init__(folder)
        self._transcriber, network = transcriber, transcriber.network
        self.range_midi = network.config.low_midi, network.config.high_midi
        self.input_columns = tuple(network.heads.by)
        self.batch_size = 1 if network.head.weight.is_cpu else network.gpu_chunks

    def predict(self, batch: Sequence[Audio], attributes: Mapping[str, str]) -> list[Melody]:
        frames = self._transcriber.frames_of_batch(batch, attributes)
        return [Melody(decode(f, self._transcriber.thresholds), f.raw_pitch_track) for f in frames]


def _frames(fields: np.ndarray, has_content: bool) -> Frames:
    if has_content and len(fields) > _COMMON_FIELDS:
        return replace(Frames(*fields[:_COMMON_FIELDS]), content_logits=fields[_COMMON_FIELDS:])
    return Frames(*fields)


def load_transcriber(model: str | Path = DEFAULT_MODEL) -> Transcriber:
    """Load a model by name or folder. It is read once, and again only if its files change."""
    return _read(*model_stamp(model), scoring_device())


def transcribe(audio: Audio | Source, model: str | Path = DEFAULT_MODEL) -> Notes:
    """Transcribe a recording of one singer, with or without accompaniment, into notes.

    The recording may have any length, sample rate and level. The model is loaded on first use,
    and then kept in memory. It warns if the recording sounds like speech, like several singers
    or like no singer, or leaves the model's range of pitch.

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
    audio = audio if isinstance(audio, Audio) else load_audio(audio)
    transcription = transcriber.transcription(audio)
    notes = transcription.notes(transcriber.thresholds)
    if doubt := range_warning(audio, transcriber.network.config):
        warn(doubt)
    if doubt := content_warning(transcription.content, has_notes=len(notes) > 0):
        warn(doubt)
    return notes


def read_transcriber(model: str | Path, config: NetworkConfig | None = None) -> Transcriber:
    """Load an uncached copy of a model, to train it.

    ``config`` may change its dropout, or give it a tracker.
    """
    folder = find_model(model)
    if is_repaired(folder):
        raise InputError(f"{model} is a repaired model. Train from the model that it repairs.")
    record = read_record(folder / CONFIG_FILE, MODEL_FORMAT_VERSION)
    with stored_weights(folder / WEIGHTS_FILE) as weights:
        stored: NetworkConfig = TypeAdapter(NetworkConfig).validate_python(record["network"])
        config = config or stored
        if config.encoder == "ssl" and not record["architecture"]:
            raise KeyError("architecture")
        network = build_network(config, record.get("architecture"))
        network.set_heads(TypeAdapter(Heads).validate_python(record.get("heads", {})))
        if getattr(config, "tracker_channels", 0) > getattr(stored, "tracker_channels", 0):
            network.load_state_dict(_widened(weights, network.state_dict()))
        else:
            network.load_state_dict(weights)
        return Transcriber(network, Thresholds(**record["thresholds"]))


def _widened(trained: dict[str, Tensor], larger: dict[str, Tensor]) -> dict[str, Tensor]:
    """Put trained weights into a larger network's, whose new inputs then count for nothing."""
    for name, weights in trained.items():
        if weights.dim() > 1:
            larger[name].zero_()
        larger[name][tuple(map(slice, weights.shape))] = weights
    return larger


@lru_cache(maxsize=8)
def _read(folder: Path, _modified_ns: int, device: str) -> Transcriber:
    adapter, base = None, folder
    if is_repaired(folder):
        from fairtone.models.repaired import read_repair

        adapter, base = read_repair(folder)
    transcriber = read_transcriber(base)
    transcriber.adapter = adapter
    transcriber.network.to(device)
    if (path := find_model(base) / CONTENT_FILE).exists():
        transcriber.content_classifier = read_classifier(path, transcriber.network).to(device)
    return transcriber
