"""Decoding any recording to mono samples at 16 kHz, and encoding samples again."""

import io
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain, groupby
from typing import TYPE_CHECKING, BinaryIO

import numpy as np

from fairtone import limits
from fairtone.errors import InputError
from fairtone.grid import SAMPLE_RATE_HZ
from fairtone.io.files import Source, read_bytes, source_name

# PyAV and soundfile load on first use, so that a cached corpus trains on a machine without them.
if TYPE_CHECKING:
    import av

# Encoder padding makes honest headers a little longer than their audio.
_DURATION_SLACK_S = 0.25
_OGG_HEADER_BYTES = 27
_OGG_LONGEST_PAGE_BYTES = 65_307
# Programs that stream a WAV write a length of about 2 or 4 GB, as they cannot know the real one.
_WAV_UNKNOWN_LENGTH = 0x7FFF_0000
# The energy of the channels' sum, as a share of their energies: 1 if they are unrelated.
_CANCELLED_SHARE = 0.1


@dataclass(frozen=True, eq=False)
class Audio:
    """Mono float32 samples, shape (samples,), with the rate that they were taken at."""

    samples: np.ndarray = field(repr=False)
    sample_rate_hz: int

    @property
    def duration_s(self) -> float:
        return len(self.samples) / self.sample_rate_hz

    def excerpt(self, start_s: float, end_s: float) -> "Audio":
        start, end = (round(time_s * self.sample_rate_hz) for time_s in (start_s, end_s))
        return Audio(self.samples[start:end], self.sample_rate_hz)


def load_audio(source: Source, *, name: str | None = None) -> Audio:
    """Decode a path or bytes to the mean of its channels at 16 kHz.

    Where the channels cancel, because one is inverted, the loudest is taken alone. The format is
    read from the content, not the extension. ``name`` is what errors call the file.
    """
    name = source_name(source, name)
    with _opened(source, name) as file:
        mix = _Mix()
        samples, declared_s = _decode(file, name, mix)
        if mix.has_cancelled:
            samples, _ = _decode(file, name, _Mix(mix.loudest_channel))
        is_cut = _ends_early(file)

    audio = Audio(samples, SAMPLE_RATE_HZ)
    if declared_s > audio.duration_s + _DURATION_SLACK_S or is_cut:
        raise InputError(
            f"{name} is truncated: it breaks off after {audio.duration_s:.1f} s. "
            "Copy or export it again."
        )
    if not len(samples):
        raise InputError(f"{name} is empty: it holds no samples. Record or export it again.")
    if not np.isfinite(samples).all():
        raise InputError(f"{name} holds NaN or infinite samples. Export it again.")
    return audio


def resampled(audio: Audio) -> Audio:
    """Bring audio that a program built itself to 16 kHz, as `load_audio` does for a file."""
    samples = np.asarray(audio.samples, dtype=np.float32)
    if samples.ndim != 1 or not np.isfinite(samples).all():
        raise InputError("Audio needs finite samples of one channel, with the shape (samples,).")
    if audio.sample_rate_hz == SAMPLE_RATE_HZ or not len(samples):
        return Audio(samples, SAMPLE_RATE_HZ)
    import av

    frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(samples[None]), "flt", "mono")
    frame.sample_rate = audio.sample_rate_hz
    return Audio(np.concatenate([samples[:0], *map(np.ravel, _blocks([frame]))]), SAMPLE_RATE_HZ)


def encode_audio(audio: Audio, file_format: str = "WAV") -> bytes:
    """Encode to a format that soundfile knows, turning the level down if it would clip."""
    import soundfile

    peak = max(1.0, float(np.abs(audio.samples).max(initial=0.0)))
    buffer = io.BytesIO()
    soundfile.write(buffer, audio.samples / peak, audio.sample_rate_hz, format=file_format)
    return buffer.getvalue()


class _Mix:
    """Makes blocks mono, and notices if their mean has lost what the channels held."""

    def __init__(self, only_channel: int | None = None) -> None:
        self._only_channel = only_channel
        self._energies: dict[int, float] = defaultdict(float)
        self._energy_of_sum = 0.0

    def __call__(self, block: np.ndarray) -> np.ndarray:
        count = block.shape[1]
        if count == 1 or self._only_channel is not None:
            return block[:, min(self._only_channel or 0, count - 1)]
        # FFmpeg's own downmix weights channels by position, so the mean is taken here.
        with np.errstate(invalid="ignore", over="ignore"):
            mean = block.mean(axis=1)
            self._energy_of_sum += float(mean.var()) * count**2 * len(block)
            for channel in range(count):
                self._energies[channel] += float(block[:, channel].var()) * len(block)
        return mean

    @property
    def has_cancelled(self) -> bool:
        return self._energy_of_sum < _CANCELLED_SHARE * sum(self._energies.values())

    @property
    def loudest_channel(self) -> int:
        return max(self._energies, key=self._energies.__getitem__)


def _opened(source: Source, name: str) -> BinaryIO:
    """Stream a file from disk, since a video may be far larger than its sound."""
    if not isinstance(source, bytes):
        with suppress(OSError):
            if os.path.isfile(source) and os.path.getsize(source):  # noqa: PTH113, PTH202
                # By its descriptor, so that FFmpeg gets no extension to trust.
                return os.fdopen(os.open(source, os.O_RDONLY | getattr(os, "O_BINARY", 0)), "rb")
    return io.BytesIO(read_bytes(source, name))


def _decode(file: BinaryIO, name: str, mix: _Mix) -> tuple[np.ndarray, float]:
    """Return the samples, and the seconds that the file promises."""
    import av

    file.seek(0)
    # It grows in place, where joining blocks would hold the recording twice.
    samples = bytearray()
    try:
        # A file may not name further files or addresses to open, as a playlist does.
        with av.open(
            file, "r", metadata_errors="ignore", options={"protocol_whitelist": "none"}
        ) as container:
            if not container.streams.audio:
                raise InputError(f"{name} holds no sound. Choose a recording.")
            _check_length(declared_s := _declared_duration_s(container), name)
            for block in _blocks(container.decode(audio=0)):
                samples += mix(block).tobytes()
                _check_length(len(samples) / block.itemsize / SAMPLE_RATE_HZ, name)
    # A damaged header can ask for a place before the file's start, which the system refuses.
    except (av.FFmpegError, OSError) as error:
        raise InputError(
            f"{name} is not audio, or is damaged or truncated ({error.strerror}). "
            "Export it again as WAV, FLAC, MP3, M4A, Ogg or WebM."
        ) from error
    return np.frombuffer(samples, np.float32), declared_s


def _check_length(duration_s: float, name: str) -> None:
    if duration_s > limits.MAX_RECORDING_S:
        raise InputError(
            f"{name} is longer than the limit of {limits.MAX_RECORDING_S / 3600:g} hours. "
            "Cut it into parts."
        )


def _blocks(frames: "Iterable[av.AudioFrame]") -> Iterator[np.ndarray]:
    """Yield float32 blocks at 16 kHz, each of shape (samples, channels)."""
    import av

    # Files that were joined end to end may change their rate or their channels midway.
    for _, alike in groupby(frames, lambda f: (f.sample_rate, f.layout.name, f.format.name)):
        resampler = av.AudioResampler(format="flt", rate=SAMPLE_RATE_HZ, frame_size=1 << 16)
        for frame in chain(alike, [None]):
            if frame is not None:
                frame.pts = None
            for block in resampler.resample(frame):
                yield block.to_ndarray().reshape(block.samples, -1)


def _declared_duration_s(container: "av.container.InputContainer") -> float:
    """Return the length that the file promises for its sound, or 0 if it promises none."""
    import av

    stream = container.streams.audio[0]
    # Without a frame count in its header, the length of MP3 or raw AAC is FFmpeg's guess.
    if container.format.name in ("mp3", "aac") and not stream.start_time:
        return 0.0
    if stream.duration and stream.time_base:
        return float(stream.duration * stream.time_base)
    return (container.duration or 0) / av.time_base if len(container.streams) == 1 else 0.0


def _ends_early(file: BinaryIO) -> bool:
    """Notice a cut in WAV and Ogg, whose length FFmpeg takes from the bytes that remain."""
    size_bytes = file.seek(0, os.SEEK_END)
    file.seek(0)
    start = file.read(8)
    if start.startswith(b"RIFF"):
        return size_bytes < int.from_bytes(start[4:8], "little") < _WAV_UNKNOWN_LENGTH
    if start.startswith(b"OggS"):
        file.seek(max(0, size_bytes - _OGG_LONGEST_PAGE_BYTES))
        end = file.read()
        # A tag with a picture may follow the last page.
        if (page_start := end.rfind(b"OggS\0")) < 0:
            return False
        page = end[page_start:]
        if len(page) < _OGG_HEADER_BYTES:
            return True
        body_start = _OGG_HEADER_BYTES + page[_OGG_HEADER_BYTES - 1]
        return len(page) < body_start + sum(page[_OGG_HEADER_BYTES:body_start])
    return False
