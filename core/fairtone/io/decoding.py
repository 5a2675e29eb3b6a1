"""A recording's sound as FFmpeg decodes it, and whether any of it is missing."""

import gc
import os
from collections.abc import Iterable, Iterator
from concurrent.futures import Executor
from itertools import chain, groupby
from typing import BinaryIO

import av
import numpy as np

from fairtone.grid import SAMPLE_RATE_HZ

# Encoder padding makes honest headers a little longer than their audio.
_SLACK_S = 0.25
_BLOCK_SAMPLES = 1 << 16
_OGG_HEADER_BYTES = 27
_OGG_LONGEST_PAGE_BYTES = 65_307
# Programs that stream a WAV cannot know its length, and write a huge one: mostly 2 or 4 GB.
_WAV_USUAL_PLACEHOLDER, _WAV_LEAST_PLACEHOLDER = 0x7FFF_0000, 1 << 26
# Some writers count the header, or a last byte of padding that they do not write.
_WAV_SLACK_BYTES = 64


class Sound:
    """The first sound track of an open file."""

    def __init__(self, container: av.container.InputContainer) -> None:
        self._container, self._stream = container, container.streams.audio[0]
        self._first_byte: int | None = None
        self._tick_s = float(self._stream.time_base or 0)
        self._reached_s = self._decoded_s = self._failed_s = 0.0

    def frames(self) -> Iterator[av.AudioFrame]:
        """Yield what can be decoded, and pass over the rest, as players do."""
        start = self._stream.start_time or 0
        for packet in self._container.demux(self._stream):
            if self._first_byte is None:
                self._first_byte = packet.pos
            if (pts := packet.pts) is not None:
                end_s = (pts + (packet.duration or 0) - start) * self._tick_s
                self._reached_s = max(self._reached_s, end_s)
            try:
                frames = self._stream.decode(packet)
            except av.FFmpegError:
                self._failed_s += self._seconds(packet.duration)
                continue
            for frame in frames:
                self._decoded_s += frame.samples / frame.sample_rate
                yield frame

    @property
    def skipped_s(self) -> float:
        """How much `frames` passed over, or found no packets for."""
        # Raw AAC has no timestamps. FFmpeg's are wrong from where a joined file changes its rate.
        if self._container.format.name == "aac":
            return self._failed_s
        lost_s = self._reached_s - self._decoded_s
        # FLAC pads nothing, and drops a damaged frame without an error.
        slack_s = 0.001 if self._container.format.name == "flac" else _SLACK_S
        return max(self._failed_s, lost_s if lost_s > slack_s else 0.0)

    @property
    def declared_s(self) -> float:
        """The length that the header promises, or 0 where that may be a guess."""
        if self._container.format.name == "wav" and (bit_rate := self._stream.bit_rate):
            return min(self._duration_s, 8 * (self._container.size or 0) / bit_rate)
        return 0.0 if self._container.format.name in ("wav", "mp3", "aac") else self._duration_s

    def is_cut_short(self, file: BinaryIO) -> bool:
        """Tell, once `frames` has ended, whether the file ends before its sound does."""
        size_bytes = file.seek(0, os.SEEK_END)
        match self._container.format.name:
            case "wav":
                return _is_cut_wav(file, size_bytes)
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


def resampled_blocks(frames: Iterable[av.AudioFrame]) -> Iterator[np.ndarray]:
    """Yield float32 blocks at 16 kHz, each of shape (samples, channels)."""
    for _, alike in groupby(frames, _format_of):
        resampler = av.AudioResampler(format="flt", rate=SAMPLE_RATE_HZ, frame_size=_BLOCK_SAMPLES)
        for frame in chain(alike, [None]):
            for block in resampler.resample(frame):
                yield block.to_ndarray().reshape(block.samples, -1)
        # Its filters refer to each other, so their buffers would pile up from file to file.
        del resampler
        gc.collect(1)


def joined(frames: Iterable[av.AudioFrame]) -> Iterator[av.AudioFrame]:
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


def read_ahead(frames: Iterator[av.AudioFrame], reader: Executor) -> Iterator[av.AudioFrame]:
    """Decode the next frame on another core while the caller resamples this one."""
    coming = reader.submit(next, frames, None)
    while frame := coming.result():
        coming = reader.submit(next, frames, None)
        yield frame


def _format_of(frame: av.AudioFrame) -> tuple[int, str, str]:
    """Files that were joined end to end may change their rate or their channels midway."""
    return frame.sample_rate, frame.layout.name, frame.format.name


# FFmpeg takes the length of WAV and Ogg from the bytes that remain, and so never notices a cut.
def _is_cut_wav(file: BinaryIO, size_bytes: int) -> bool:
    file.seek(0)
    start = file.read(8)
    declared_bytes = int.from_bytes(start[4:], "little") if start.startswith(b"RIFF") else 0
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
