"""The transposition test for a run. Copies are cached, as making them costs more than a model."""

import hashlib
from collections.abc import Iterator

import numpy as np

from fairtone.audio import Audio
from fairtone.corpus.cache import Example, cached_examples
from fairtone.corpus.transposed import (
    ROUND_TRIPS_SEMITONES,
    SHIFTS_SEMITONES,
    Copy,
    shifted_copies,
)
from fairtone.grid import SAMPLE_RATE_HZ


def cached_copies(audio: Audio) -> Iterator[Copy]:
    """Yield what `shifted_copies` does."""
    moves = [
        (semitones, is_round_trip)
        for semitones in SHIFTS_SEMITONES
        for is_round_trip in (False, True)[: 1 + (semitones in ROUND_TRIPS_SEMITONES)]
    ]
    key = hashlib.sha256(audio.samples.tobytes() + repr(moves).encode()).hexdigest()[:16]
    examples = cached_examples(
        f"shifted-{key}", lambda: (Example(copy.audio.samples) for copy in shifted_copies(audio))
    )
    for move, example in zip(moves, examples, strict=True):
        yield Copy(*move, Audio(np.array(example.samples), SAMPLE_RATE_HZ))
