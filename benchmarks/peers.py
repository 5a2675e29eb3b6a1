"""The transcribers that ours is compared with, each with its makers' default settings."""

import contextlib
import io
import logging
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np

from fairtone.io.audio import Audio, encode_audio
from fairtone.io.notes import Notes
from fairtone.models.functions import FunctionModel
from fairtone.pitch import PitchTrack, hz_to_midi
from fairtone.tasks.melody import Melody

_PIANO_MIDI = (21, 108)


def swift_f0() -> FunctionModel:
    import swift_f0

    # Threads that spin between calls would slow whatever is timed next.
    detector = swift_f0.SwiftF0(spin=False)

    def estimate(audio: Audio) -> Melody:
        found = detector.detect(audio.samples, audio.sample_rate_hz)
        rows = [(n.start, n.end, hz_to_midi(n.pitch_hz)) for n in swift_f0.segment_notes(found)]
        return Melody(_notes(rows), PitchTrack(found.timestamps, hz_to_midi(found.pitch_hz)))

    low_midi, high_midi = hz_to_midi([swift_f0.core.FMIN, swift_f0.core.FMAX])
    return FunctionModel(estimate, "SwiftF0", (low_midi, high_midi))


def basic_pitch() -> FunctionModel:
    logging.disable(logging.WARNING)  # It lists each runtime that is not installed.
    from basic_pitch import ICASSP_2022_MODEL_PATH, inference

    model = inference.Model(ICASSP_2022_MODEL_PATH)

    def estimate(audio: Audio) -> Melody:
        # It takes only a file name, which it prints and passes on to librosa.
        with tempfile.NamedTemporaryFile(suffix=".wav") as file:
            file.write(encode_audio(audio))
            file.flush()
            with contextlib.redirect_stdout(io.StringIO()):
                events = inference.predict(file.name, model)[2]
        return Melody(_notes([event[:3] for event in events]))

    return FunctionModel(estimate, "basic-pitch", _PIANO_MIDI)


def file_readers() -> dict[str, Callable[[Path], object]]:
    """Return each peer as its users call it on a file, for timing."""
    import swift_f0

    logging.disable(logging.WARNING)
    from basic_pitch import ICASSP_2022_MODEL_PATH, inference

    detector, model = swift_f0.SwiftF0(spin=False), inference.Model(ICASSP_2022_MODEL_PATH)

    def quiet_basic_pitch(path: Path) -> object:
        with contextlib.redirect_stdout(io.StringIO()):
            return inference.predict(path, model)

    return {
        "SwiftF0": lambda path: swift_f0.segment_notes(detector.detect_file(path)),
        "basic-pitch": quiet_basic_pitch,
    }


def _notes(rows: list) -> Notes:
    return Notes(*np.array(sorted(rows), dtype=float).reshape(-1, 3).T)


PEERS = {"basic-pitch": basic_pitch, "SwiftF0": swift_f0}
