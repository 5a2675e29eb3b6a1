"""The transposition test for a run. Copies are cached, as making them costs more than a model."""

import hashlib
from collections.abc import Iterator

import numpy as np

from fairtone.corpus.cache import Example, cached_examples
from fairtone.grid import SAMPLE_RATE_HZ
from fairtone.interventions.transposed_corpus import (
    ROUND_TRIPS_SEMITONES,
    SHIFTS_SEMITONES,
    Copy,
    shifted_copies,
)
from fairtone.io.audio import Audio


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
