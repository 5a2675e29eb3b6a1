"""Singing mixed with backing at 0 dB, which here means at equal power over the whole clip."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import cycle
from pathlib import Path

import numpy as np
import soundfile

from fairtone.corpus.cache import Example, cached_corpus
from fairtone.corpus.manifest import Corpus, read_manifest
from fairtone.corpus.writing import rows_with_paths, write_manifest
from fairtone.grid import SAMPLE_RATE_HZ

BACKING = "mir1k_backing"


def examples_of(corpora: Path, name: str, split: str) -> list[Example]:
    return list(cached_corpus(read_manifest(corpora / name).split(split)).examples)


def mixed(voice: Example, backing: np.ndarray) -> Example:
    backing = backing[: len(voice.samples)]
    return replace(voice, samples=voice.samples + backing * voice.samples.std() / backing.std())


def over_backing(voices: Iterable[Example], tracks: list[Example]) -> Iterator[Example]:
    """Give each voice the next tracks in turn, as many as it needs."""
    coming = cycle(tracks)
    for voice in voices:
        backing = next(coming).samples
        while len(backing) < len(voice.samples):
            backing = np.concatenate([backing, next(coming).samples])
        yield mixed(voice, backing)


def accompanied(corpora: Path, name: str, split: str) -> tuple[Corpus, list[Example]]:
    """Mix a split with that split's backing. MIR-1K's clips get their own, where there is one."""
    corpus, tracks = (
        read_manifest(corpora / name).split(split),
        examples_of(corpora, BACKING, split),
    )
    if name != "mir1k":
        return corpus, list(over_backing(cached_corpus(corpus).examples, tracks))
    voices = read_manifest(corpora / BACKING).split(split).rows["voice"]
    own = {Path(voice).name: track for voice, track in zip(voices, tracks, strict=True)}
    corpus = corpus.subset(np.array([clip.audio.name in own for clip in corpus.clips]))
    pairs = zip(corpus.clips, cached_corpus(corpus).examples, strict=True)
    return corpus, [mixed(voice, own[clip.audio.name].samples) for clip, voice in pairs]


def write_accompanied(corpora: Path, name: str, split: str, folder: Path) -> Corpus:
    corpus, mixes = accompanied(corpora, name, split)
    (folder / "audio").mkdir(parents=True)
    paths = [folder / "audio" / f"{clip.audio.stem}.wav" for clip in corpus.clips]
    for path, mix in zip(paths, mixes, strict=True):
        soundfile.write(path, mix.samples, SAMPLE_RATE_HZ, "FLOAT")
    write_manifest(rows_with_paths(corpus).assign(audio=paths), folder)
    return read_manifest(folder)
