"""Decoding any recording to mono samples at 16 kHz, and encoding samples again."""

import io
import os
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO

import numpy as np

from fairtone.errors import InputError, warn
from fairtone.grid import SAMPLE_RATE_HZ
from fairtone.io.files import Source, read_bytes, source_name

# PyAV and soundfile load on first use, so that a cached corpus trains on a machine without them.

_USUAL_SOUNDS = "wav flac mp3 ogg oga opus m4a aac au snd aif aiff aifc webm wma"
_OTHER_SOUNDS = "sph nist caf w64 rf64 wavex ircam voc amr 3gp wv ape mka mkv mov mp4"
AUDIO_SUFFIXES = tuple(f".{suffix}" for suffix in f"{_USUAL_SOUNDS} {_OTHER_SOUNDS}".split())
EXACT_HEADERS = (".wav", ".flac", ".ogg", ".opus")
_SCALE = "Divide them by their full scale, such as 32768, to give floats from -1 to 1."
# Whole numbers above this are integer samples that were cast to floats and never scaled.
_LOUDEST_WHOLE_SAMPLE = 16
# A file of floats may pass full scale, but by 48 dB only if it holds integer samples.
_LOUDEST_SAMPLE = 256
_FULL_SCALE_16_BIT = 32768
# Below this peak, rounding to 24 bits adds noise that is under 90 dB down.
_QUIETEST_FLAC_PEAK = 2**-8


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


def load_audio(source: Source, *, name: str | None = None, channel: int | None = None) -> Audio:
    """Decode a path or bytes to the mean of its channels at 16 kHz.

    Where the channels cancel, because one is inverted, the loudest is taken alone. Floats on the
    scale of 16-bit integers are brought to a full scale of 1.

    Parameters
    ----------
    source
        A file in any format that FFmpeg decodes. Its content tells which, not its extension.
    name
        What messages call the file.
    channel
        The one channel to take, counted from 0.

    Returns
    -------
    Audio
        The samples. Damaged or missing parts are silence, with an `InputWarning`, so that all
        later sound keeps its time.

    Raises
    ------
    InputError
        If the file is not audio, is empty or is cut short.
    """
    from fairtone.io.decoding import decode

    name = source_name(source, name)
    with _opened(source, name) as file:
        samples, lost_s = decode(file, name, channel)
    if not len(samples):
        raise InputError(f"{name} is empty: it holds no samples. Record or export it again.")
    if not _is_finite(samples):
        raise InputError(f"{name} holds NaN or infinite samples. Export it again.")
    if (peak := samples.max()) > 2 * _FULL_SCALE_16_BIT:
        raise InputError(f"{name} has samples up to {peak:.0f}, where full scale is 1. {_SCALE}")
    if peak > _LOUDEST_SAMPLE:
        samples = samples / np.float32(_FULL_SCALE_16_BIT)
    if lost_s:
        warn(f"{name} has gaps or damaged parts. About {lost_s:.2f} s is taken as silence.")
    return Audio(samples, SAMPLE_RATE_HZ)


def recording_duration_s(path: Path) -> float:
    """Trust the formats whose headers are exact, since decoding takes far longer."""
    import soundfile

    if path.suffix.lower() in EXACT_HEADERS:
        with suppress(soundfile.SoundFileError, UnicodeError):
            # A file that was written as a stream claims no frames, or endless ones.
            if 0 < (info := soundfile.info(path)).frames < 2**40:
                return float(info.duration)
    return load_audio(path).duration_s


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
    from fairtone.io.decoding import resample

    return Audio(resample(samples, audio.sample_rate_hz), SAMPLE_RATE_HZ)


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


def _opened(source: Source, name: str) -> BinaryIO:
    """Stream a file from disk, since a video may be far larger than its sound."""
    if not isinstance(source, bytes):
        with suppress(OSError):
            if os.path.isfile(source) and os.path.getsize(source):  # noqa: PTH113, PTH202
                # By its descriptor, so that FFmpeg gets no extension to trust.
                return os.fdopen(os.open(source, os.O_RDONLY | getattr(os, "O_BINARY", 0)), "rb")
    return io.BytesIO(read_bytes(source, name))
