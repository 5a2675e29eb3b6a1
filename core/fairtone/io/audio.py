"""Decoding any recording to mono samples at 16 kHz, and encoding samples again."""

import io
import os
import threading
from collections import defaultdict
from concurrent.futures import CancelledError, ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from fairtone import limits
from fairtone.errors import InputError, warn
from fairtone.grid import SAMPLE_RATE_HZ
from fairtone.io.files import Source, read_bytes, source_name

# PyAV and soundfile load on first use, so that a cached corpus trains on a machine without them.

_EXPORT = "Export it again as WAV, FLAC, MP3, M4A, Ogg or WebM."
_SCALE = "Divide them by their full scale, such as 32768, to give floats from -1 to 1."
# Whole numbers above this are integer samples that were cast to floats and never scaled.
_LOUDEST_WHOLE_SAMPLE = 16
# Below this peak, rounding to 24 bits adds noise that is under 90 dB down.
_QUIETEST_FLAC_PEAK = 2**-8
# The energy of the channels' sum, as a share of their energies: 1 if they are unrelated.
_CANCELLED_SHARE = 0.1

_OPENING: dict[str, Any] = {
    "metadata_errors": "ignore",
    "options": {
        # A file may not name further files or addresses to open, as a playlist does.
        "protocol_whitelist": "none",
        # WAV is read in a third of the time in large packets, if only the first is probed.
        "max_size": "65536",
        "max_probe_packets": "1",
    },
}


@dataclass(frozen=True, eq=False)
class Audio:
    """Mono float32 samples, shape (samples,), with the rate that they were taken at.

    Full scale is 1. Samples of the types int8, uint8, int16 and int32 are scaled to that.
    """

    samples: np.ndarray = field(repr=False)
    sample_rate_hz: int

    def __post_init__(self) -> None:
        samples = np.asarray(self.samples)
        if samples.dtype.kind != "f":
            samples = _scaled(samples)
        object.__setattr__(self, "samples", samples)

    @property
    def duration_s(self) -> float:
        return len(self.samples) / self.sample_rate_hz

    def excerpt(self, start_s: float, end_s: float) -> "Audio":
        start, end = (round(time_s * self.sample_rate_hz) for time_s in (start_s, end_s))
        return Audio(self.samples[start:end], self.sample_rate_hz)


def _scaled(samples: np.ndarray) -> np.ndarray:
    """Return integer samples as floats, if their type tells what full scale is."""
    if samples.dtype.name not in ("int8", "uint8", "int16", "int32"):
        raise InputError(f"Audio cannot tell the full scale of {samples.dtype} samples. {_SCALE}")
    full_scale = 2 ** (8 * samples.itemsize - 1)
    floats = samples.astype(np.float32) / np.float32(full_scale)
    if samples.dtype.name == "uint8":
        return floats - 1
    # A reader that widens 16 or 24 bits to full scale leaves the lowest byte empty.
    if samples.itemsize == 4 and (samples % 256).any() and np.abs(floats).max() <= 1 / 256:
        raise InputError(f"These int32 samples could be 16, 24 or 32-bit audio. {_SCALE}")
    return floats


def load_audio(source: Source, *, name: str | None = None) -> Audio:
    """Decode a path or bytes to the mean of its channels at 16 kHz.

    Where the channels cancel, because one is inverted, the loudest is taken alone.

    Parameters
    ----------
    source
        A file in any format that FFmpeg decodes. Its content tells which, not its extension.
    name
        What messages call the file.

    Returns
    -------
    Audio
        The samples. Damaged parts are skipped, with an `InputWarning`.

    Raises
    ------
    InputError
        If the file is not audio, is empty or is cut short.
    """
    name = source_name(source, name)
    with _opened(source, name) as file:
        mix = _Mix()
        samples, skipped_s = _decode(file, name, mix)
        if mix.has_cancelled:
            samples, _ = _decode(file, name, _Mix(mix.loudest_channel))

    if not len(samples):
        raise InputError(f"{name} is empty: it holds no samples. Record or export it again.")
    if not _is_finite(samples):
        raise InputError(f"{name} holds NaN or infinite samples. Export it again.")
    if skipped_s:
        warn(f"{name} has a part that cannot be decoded. About {skipped_s:.2f} s was skipped.")
    return Audio(samples, SAMPLE_RATE_HZ)


def resampled(audio: Audio) -> Audio:
    """Bring audio that a program built itself to 16 kHz, as `load_audio` does for a file."""
    samples = np.asarray(audio.samples, dtype=np.float32)
    if samples.ndim != 1 or not _is_finite(samples):
        raise InputError("Audio needs finite samples of one channel, with the shape (samples,).")
    if samples.max(initial=0) > _LOUDEST_WHOLE_SAMPLE and not (samples % 1).any():
        raise InputError(
            f"The audio's samples are whole numbers up to {samples.max():g}. {_SCALE}"
        )
    if audio.sample_rate_hz == SAMPLE_RATE_HZ or not len(samples):
        return Audio(samples, SAMPLE_RATE_HZ)
    import av

    from fairtone.io.decoding import resampled_blocks

    frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(samples[None]), "flt", "mono")
    frame.sample_rate = audio.sample_rate_hz
    blocks = map(np.ravel, resampled_blocks([frame]))
    return Audio(np.concatenate([samples[:0], *blocks]), SAMPLE_RATE_HZ)


def encode_audio(audio: Audio, file_format: str = "WAV") -> bytes:
    """Encode in 16 bits, for listening. The level is turned down if it would clip."""
    import soundfile

    peak = max(1.0, float(np.abs(audio.samples).max(initial=0.0)))
    buffer = io.BytesIO()
    soundfile.write(buffer, audio.samples / peak, audio.sample_rate_hz, format=file_format)
    return buffer.getvalue()


def encode_exactly(audio: Audio) -> tuple[str, bytes]:
    """Return a file's suffix and content that keep the level: FLAC where it can, or float WAV."""
    import soundfile

    peak, buffer = np.abs(audio.samples).max(initial=0.0), io.BytesIO()
    suffix, subtype = ("flac", "PCM_24") if _QUIETEST_FLAC_PEAK <= peak <= 1 else ("wav", "FLOAT")
    soundfile.write(buffer, audio.samples, audio.sample_rate_hz, subtype, format=suffix)
    return f".{suffix}", buffer.getvalue()


def _is_finite(samples: np.ndarray) -> bool:
    """A NaN shows in both extremes, which spares an array of flags as long as the recording."""
    return bool(np.isfinite([samples.min(initial=0), samples.max(initial=0)]).all())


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
    """Return the samples, and the seconds that could not be decoded."""
    # PyAV loses a KeyboardInterrupt that comes while it runs. Signals reach only the main thread.
    stop = threading.Event()
    decoding = _decoders(os.getpid()).submit(_decode_until, stop, file, name, mix)
    try:
        return decoding.result()
    finally:
        stop.set()
        wait([decoding])


@lru_cache(maxsize=1)
def _decoders(process_id: int) -> ThreadPoolExecutor:
    """They last, since Python loses an interrupt that comes while it clears away a thread."""
    return ThreadPoolExecutor()


def _decode_until(
    stop: threading.Event, file: BinaryIO, name: str, mix: _Mix
) -> tuple[np.ndarray, float]:
    import av

    from fairtone.io.decoding import Sound, joined, read_ahead, resampled_blocks

    file.seek(0)
    # It grows in place, where joining blocks would hold the recording twice.
    samples, duration_s = bytearray(), 0.0
    try:
        with av.open(file, "r", **_OPENING) as container, ThreadPoolExecutor(1) as reader:
            if not container.streams.audio:
                raise InputError(f"{name} holds no sound. Choose a recording.")
            sound = Sound(container)
            _check_length(sound.declared_s, name)
            for block in resampled_blocks(read_ahead(joined(sound.frames()), reader)):
                if stop.is_set():
                    raise CancelledError
                samples += mix(block).tobytes()
                _check_length(duration_s := len(samples) / block.itemsize / SAMPLE_RATE_HZ, name)
            if sound.is_cut_short(file):
                raise InputError(
                    f"{name} is truncated: it breaks off after {duration_s:.1f} s. "
                    "Copy or export it again."
                )
    # A damaged header can ask for a place before the file's start, which the system refuses.
    except (av.FFmpegError, OSError) as error:
        raise InputError(
            f"{name} is not audio, or is damaged or truncated ({error.strerror}). {_EXPORT}"
        ) from error
    if sound.skipped_s > duration_s:
        raise InputError(f"{name} is not audio, or most of it is damaged. {_EXPORT}")
    return np.frombuffer(samples, np.float32), sound.skipped_s


def _check_length(duration_s: float, name: str) -> None:
    if duration_s > limits.MAX_RECORDING_S:
        raise InputError(
            f"{name} is longer than the limit of {limits.MAX_RECORDING_S / 3600:g} hours. "
            "Cut it into parts."
        )


def has_sound(path: Path) -> bool:
    """Say whether the start of a file decodes, which takes far less time than all of it."""
    import av

    from fairtone.io.decoding import Sound

    try:
        with path.open("rb") as file, av.open(file, "r", **_OPENING) as container:
            return bool(container.streams.audio) and any(True for _ in Sound(container).frames())
    except (av.FFmpegError, OSError):
        return False
