"""Decoding and resampling with PyAV, and noticing where a recording is damaged or cut short."""

import gc
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from itertools import chain, groupby
from pathlib import Path
from typing import Any, BinaryIO

import av
import av.filter
import numpy as np
from av.codec.context import Flags2

from fairtone import limits
from fairtone.errors import InputError
from fairtone.grid import SAMPLE_RATE_HZ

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
_EXPORT = "Export it again as WAV, FLAC, MP3, M4A, Ogg or WebM."
# The energy of the channels' sum, as a share of their energies: 1 if they are unrelated.
_CANCELLED_SHARE = 0.1
# Encoder padding makes honest headers a little longer than their audio.
_SLACK_S = 0.25
# FLAC pads nothing, and drops a damaged frame without an error.
_FLAC_SLACK_S = 0.001
# Timestamps jitter by less than this. Smaller gaps are filled once they add up to it.
_LEAST_GAP_S = 0.04
_BLOCK_SAMPLES = 1 << 16
_VOC_FIRST_BLOCK_SIZE_AT = 27
# FFmpeg cuts these too early or too late, so we end them at the length that the file states.
_WRONGLY_TRIMMED = {("caf", "alac"), ("ogg", "vorbis")}
_OGG_HEADER_BYTES = 27
_OGG_LONGEST_PAGE_BYTES = 65_307
# Programs that stream a WAV cannot know its length, and write a huge one: mostly 2 or 4 GB.
_WAV_USUAL_PLACEHOLDER, _WAV_LEAST_PLACEHOLDER = 0x7FFF_0000, 1 << 26
# Where WAV, RF64 and Wave64 declare their size.
_WAV_SIZE_AT = {b"RIFF": slice(4, 8), b"RF64": slice(20, 28), b"riff": slice(16, 24)}
# Some writers count the header, or a last byte of padding that they do not write.
_WAV_SLACK_BYTES = 64


def decode(file: BinaryIO, name: str, channel: int | None = None) -> tuple[np.ndarray, float]:
    """Return the mean of the channels, or one of them, and the seconds that are lost."""
    file.seek(0)
    # It grows in place, where joining blocks would hold the recording twice.
    samples, duration_s = bytearray(), 0.0
    energies: dict[int, float] = defaultdict(float)
    energy_of_sum = 0.0
    try:
        with av.open(file, "r", **_OPENING) as container:
            if not container.streams.audio:
                raise InputError(f"{name} holds no sound. Choose a recording.")
            sound = _Sound(container)
            _check_length(sound.declared_s, name)
            if channel is not None and not 0 <= channel < container.streams.audio[0].channels:
                raise InputError(f"{name} has no channel {channel}. They are counted from 0.")
            for block in _resampled(_joined(sound.frames())):
                length, channels = block.shape
                if channels == 1 or channel is not None:
                    mono = block[:, min(channel or 0, channels - 1)]
                else:
                    # FFmpeg's own downmix weights channels by position.
                    with np.errstate(invalid="ignore", over="ignore"):
                        mono = block.mean(axis=1)
                        energy_of_sum += float(mono.var()) * channels**2 * length
                        for number in range(channels):
                            energies[number] += float(block[:, number].var()) * length
                samples += mono.tobytes()
                duration_s = len(samples) / mono.itemsize / SAMPLE_RATE_HZ
                _check_length(duration_s, name)
            if sound.is_cut_short(file):
                raise InputError(
                    f"{name} is truncated: it breaks off after {duration_s:.1f} s. "
                    "Copy or export it again."
                )
            lost_s = sound.lost_s
            kept = round((duration_s - sound.padding_s) * SAMPLE_RATE_HZ)
    # A damaged header can ask for a place before the file's start, which the system refuses.
    except (av.FFmpegError, OSError) as error:
        raise InputError(
            f"{name} is not audio, or is damaged or truncated ({error.strerror}). {_EXPORT}"
        ) from error
    if sound.is_mostly_damaged:
        raise InputError(f"{name} is not audio, or most of it is damaged. {_EXPORT}")
    if energy_of_sum < _CANCELLED_SHARE * sum(energies.values()):
        del samples
        return decode(file, name, channel=max(energies, key=energies.__getitem__))
    return np.frombuffer(samples, np.float32)[:kept], lost_s


def resample(samples: np.ndarray, rate_hz: int) -> np.ndarray:
    """Bring mono float32 samples to 16 kHz."""
    blocks = _resampled([_as_frame(samples, rate_hz)])
    return np.concatenate([samples[:0], *map(np.ravel, blocks)])


def has_sound(path: Path) -> bool:
    """Say whether the start of a file decodes, which takes far less time than all of it."""
    try:
        with path.open("rb") as file, av.open(file, "r", **_OPENING) as container:
            return bool(container.streams.audio) and any(True for _ in _Sound(container).frames())
    except (av.FFmpegError, OSError):
        return False


def _check_length(duration_s: float, name: str) -> None:
    if duration_s > limits.MAX_RECORDING_S:
        raise InputError(
            f"{name} is longer than the limit of {limits.MAX_RECORDING_S / 3600:g} hours. "
            "Cut it into parts."
        )


class _Sound:
    """The first sound track of an open file."""

    def __init__(self, container: av.container.InputContainer) -> None:
        self._container, self._stream = container, container.streams.audio[0]
        self._first_byte: int | None = None
        self._tick_s = float(self._stream.time_base or 0)
        self._reached_s = self._decoded_s = self._failed_s = self._filled_s = 0.0
        self._format, self._codec = container.format.name, self._stream.codec_context.name
        self._trims_own_end = (self._format, self._codec) in _WRONGLY_TRIMMED

    def frames(self) -> Iterator[av.AudioFrame]:
        """Yield what can be decoded, with silence for the rest, so that all keeps its time."""
        start = self._stream.start_time or 0
        first_s = None
        for packet in self._container.demux(self._stream):
            if self._first_byte is None:
                self._first_byte = packet.pos
            if (pts := packet.pts) is not None:
                end_s = (pts + (packet.duration or 0) - start) * self._tick_s
                self._reached_s = max(self._reached_s, end_s)
                if self._trims_own_end:
                    # Ogg goes wrong only where all of its sound is on one page.
                    self._trims_own_end = self._format != "ogg" or packet.pos == self._first_byte
                    is_last = self._trims_own_end and end_s == self._duration_s
                    self._stream.codec_context.flags2 = Flags2.skip_manual if is_last else 0
            try:
                frames = self._stream.decode(packet)
            except av.FFmpegError:
                self._failed_s += self._seconds(packet.duration)
                continue
            for frame in frames:
                late_s = self._failed_s - self._filled_s
                # Raw AAC has no timestamps. FFmpeg's are wrong where a joined file changes rate.
                if frame.pts is not None and self._format != "aac":
                    time_s = frame.pts * self._tick_s
                    first_s = time_s - self._failed_s if first_s is None else first_s
                    gap_s = time_s - first_s - self._decoded_s - self._filled_s
                    if gap_s > (_FLAC_SLACK_S if self._format == "flac" else _LEAST_GAP_S):
                        late_s = gap_s
                if late_s > 0:
                    yield from self._silence(round(late_s * SAMPLE_RATE_HZ))
                self._decoded_s += frame.samples / frame.sample_rate
                yield frame

    def _silence(self, length: int) -> Iterator[av.AudioFrame]:
        for start in range(0, length, _BLOCK_SAMPLES):
            samples = np.zeros(min(length - start, _BLOCK_SAMPLES), np.float32)
            self._filled_s += len(samples) / SAMPLE_RATE_HZ
            yield _as_frame(samples, SAMPLE_RATE_HZ)

    @property
    def lost_s(self) -> float:
        """How much `frames` could not decode, or found no packets for."""
        if self._format == "flac" and self._reached_s - self._decoded_s > _FLAC_SLACK_S:
            return self._reached_s - self._decoded_s
        if self._format == "mp3" and self._failed_s > self._filled_s:
            # What follows the last frame is padding, unless the header promises more sound.
            missing_s = self._duration_s - self._decoded_s
            return missing_s if missing_s > _SLACK_S else self._filled_s
        return max(self._failed_s, self._filled_s)

    @property
    def padding_s(self) -> float:
        """How much of what `frames` gave is the encoder's padding, after the sound's end."""
        extra_s = self._decoded_s - self._duration_s
        return extra_s if self._trims_own_end and 0 < extra_s < _SLACK_S else 0.0

    @property
    def is_mostly_damaged(self) -> bool:
        """Other formats than FLAC may have long gaps by design, as where a call was muted."""
        return (self.lost_s if self._format == "flac" else self._failed_s) > self._decoded_s

    @property
    def declared_s(self) -> float:
        """The length that the header promises, or 0 where that may be a guess."""
        if self._format == "wav" and (bit_rate := self._stream.bit_rate):
            return min(self._duration_s, 8 * (self._container.size or 0) / bit_rate)
        return 0.0 if self._format in ("wav", "mp3", "aac") else self._duration_s

    def is_cut_short(self, file: BinaryIO) -> bool:
        """Tell, once `frames` has ended, whether the file ends before its sound does."""
        size_bytes = file.seek(0, os.SEEK_END)
        match self._format:
            case "wav" | "w64":
                return _is_cut_wav(file, size_bytes)
            case "caf" if self._codec.startswith(("pcm", "adpcm")):
                return self._seconds(self._stream.frames) > self._decoded_s + _SLACK_S
            case "voc":
                file.seek(_VOC_FIRST_BLOCK_SIZE_AT)
                return int.from_bytes(file.read(3), "little") > size_bytes
            case "ogg":
                return _is_cut_ogg(file, size_bytes)
            case "mp3" if bit_rate := self._stream.bit_rate:
                # Counted in bytes, as FFmpeg guesses the length of a joined or padded file.
                held_s = 8 * (size_bytes - (self._first_byte or 0)) / bit_rate
                return self._duration_s > max(held_s, self._decoded_s) + _SLACK_S
        return self.declared_s > max(self._reached_s, self._decoded_s) + _SLACK_S

    @property
    def _duration_s(self) -> float:
        if self._stream.duration or len(self._container.streams) > 1:
            return self._seconds(self._stream.duration)
        return (self._container.duration or 0) / av.time_base

    def _seconds(self, ticks: int | None) -> float:
        return (ticks or 0) * self._tick_s


def _resampled(frames: Iterable[av.AudioFrame]) -> Iterator[np.ndarray]:
    """Yield float32 blocks at 16 kHz, each of shape (samples, channels).

    PyAV's resampler loses a Ctrl-C that comes while it runs, so it runs in another thread, which
    signals never reach. Meanwhile this one decodes the next frame.
    """
    worker = _worker(os.getpid())
    for _, alike in groupby(frames, _format_of):
        resampler = av.AudioResampler(
            format="flt", rate=SAMPLE_RATE_HZ, frame_size=_BLOCK_SAMPLES, threads=1
        )
        running = worker.submit(resampler.resample, next(alike))
        for frame in chain(alike, [None]):
            blocks = running.result()
            running = worker.submit(resampler.resample, frame)
            yield from map(_as_array, blocks)
        yield from map(_as_array, running.result())
        _release(resampler)


def _release(resampler: av.AudioResampler) -> None:
    """Its graph and filters refer to each other, so 1.5 MB a file would wait for a collection."""
    graphs = [part for part in gc.get_referents(resampler) if isinstance(part, av.filter.Graph)]
    for filters in gc.get_referents(*graphs):
        if isinstance(filters, dict | list):
            filters.clear()


@lru_cache(maxsize=1)
def _worker(process_id: int) -> ThreadPoolExecutor:
    """It lasts, since Python loses an interrupt that comes while it clears away a thread."""
    return ThreadPoolExecutor()


def _as_frame(samples: np.ndarray, rate_hz: int) -> av.AudioFrame:
    frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(samples[None]), "flt", "mono")
    frame.sample_rate = rate_hz
    return frame


def _as_array(frame: av.AudioFrame) -> np.ndarray:
    return frame.to_ndarray().reshape(frame.samples, -1)


def _joined(frames: Iterable[av.AudioFrame]) -> Iterator[av.AudioFrame]:
    """Join a codec's short frames, since a call to the resampler costs as much as its work."""
    for _, alike in groupby(frames, _format_of):
        queue = av.AudioFifo()
        for frame in alike:
            frame.pts = None
            queue.write(frame)
            if queue.samples >= _BLOCK_SAMPLES and (block := queue.read()):
                yield block
        if rest := queue.read():
            yield rest


def _format_of(frame: av.AudioFrame) -> tuple[int, str, str]:
    """Files that were joined end to end may change their rate or their channels midway."""
    return frame.sample_rate, frame.layout.name, frame.format.name


# FFmpeg takes the length of WAV and Ogg from the bytes that remain, and so never notices a cut.
def _is_cut_wav(file: BinaryIO, size_bytes: int) -> bool:
    file.seek(0)
    start = file.read(28)
    declared_bytes = int.from_bytes(start[_WAV_SIZE_AT.get(start[:4], slice(0))], "little")
    placeholder = min(_WAV_USUAL_PLACEHOLDER, max(_WAV_LEAST_PLACEHOLDER, 100 * size_bytes))
    return size_bytes + _WAV_SLACK_BYTES < declared_bytes < placeholder


def _is_cut_ogg(file: BinaryIO, size_bytes: int) -> bool:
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
