"""Decoding any recording to mono samples at 16 kHz, and encoding samples again."""

import io
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from fairtone.errors import InputError
from fairtone.grid import SAMPLE_RATE_HZ
from fairtone.store.files import Source, read_bytes, source_name

# PyAV and soundfile load on first use, so that a cached corpus trains on a machine without them.
if TYPE_CHECKING:
    import av

# Encoder padding makes honest headers a little longer than their audio.
_DURATION_SLACK_S = 0.25
_OGG_HEADER_BYTES = 27
# Programs that stream a WAV write a length of about 2 or 4 GB, as they cannot know the real one.
_WAV_UNKNOWN_LENGTH = 0x7FFF_0000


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

    The format is read from the content, not the extension. ``name`` is what errors call the file.
    """
    import av

    name = source_name(source, name)
    data = read_bytes(source, name)
    try:
        # A file may not name further files or addresses to open, as a playlist does.
        with av.open(
            io.BytesIO(data), "r", metadata_errors="ignore", options={"protocol_whitelist": "none"}
        ) as container:
            if not container.streams.audio:
                raise InputError(f"{name} holds no sound. Choose a recording.")
            samples = _mono_at_16_khz(container.decode(audio=0))
            declared_s = _declared_duration_s(container)
    except av.FFmpegError as error:
        raise InputError(
            f"{name} is not audio, or is damaged or truncated ({error.strerror}). "
            "Export it again as WAV, FLAC, MP3, M4A, Ogg or WebM."
        ) from error

    audio = Audio(samples, SAMPLE_RATE_HZ)
    if declared_s > audio.duration_s + _DURATION_SLACK_S or _ends_early(data):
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
    return Audio(_mono_at_16_khz([frame]), SAMPLE_RATE_HZ)


def encode_audio(audio: Audio, file_format: str = "WAV") -> bytes:
    """Encode to a format that soundfile knows, turning the level down if it would clip."""
    import soundfile

    peak = max(1.0, float(np.abs(audio.samples).max(initial=0.0)))
    buffer = io.BytesIO()
    soundfile.write(buffer, audio.samples / peak, audio.sample_rate_hz, format=file_format)
    return buffer.getvalue()


def _mono_at_16_khz(frames: "Iterable[av.AudioFrame]") -> np.ndarray:
    import av

    # FFmpeg's own downmix weights channels by position, so the mean is taken here.
    resampler = av.AudioResampler(format="flt", rate=SAMPLE_RATE_HZ, frame_size=1 << 16)
    blocks: list[np.ndarray] = [np.zeros(0, dtype=np.float32)]

    def take(frame: av.AudioFrame | None) -> None:
        for block in resampler.resample(frame):
            blocks.append(block.to_ndarray().reshape(block.samples, -1).mean(axis=1))

    for frame in frames:
        frame.pts = None
        take(frame)
    take(None)
    return np.concatenate(blocks)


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


def _ends_early(data: bytes) -> bool:
    """Notice a cut in WAV and Ogg, whose length FFmpeg takes from the bytes that remain."""
    if data.startswith(b"RIFF"):
        return len(data) < int.from_bytes(data[4:8], "little") < _WAV_UNKNOWN_LENGTH
    if data.startswith(b"OggS"):
        page = data[data.rfind(b"OggS\0") :]
        if len(page) < _OGG_HEADER_BYTES:
            return True
        body_start = _OGG_HEADER_BYTES + page[_OGG_HEADER_BYTES - 1]
        return len(page) < body_start + sum(page[_OGG_HEADER_BYTES:body_start])
    return False
