"""Moving a recording's pitch while its timing stays. Formants move with the pitch."""

from dataclasses import dataclass

import numpy as np
from scipy import signal

from fairtone.grid import SAMPLE_RATE_HZ
from fairtone.interventions.base import Intervention
from fairtone.io.audio import Audio, resampled
from fairtone.tasks.melody import Label, Melody

SHIFT_COLUMNS = ("semitones", "round_trip")
_HOP_SAMPLES = 256
# Half a period of 53 Hz, so that the waves of the lowest voices can still be lined up.
_REACH_SAMPLES = 150


@dataclass(frozen=True)
class Transposition(Intervention):
    """A round trip is moved and moved back: it has the artefacts twice, at the original pitch."""

    semitones: int
    is_round_trip: bool = False

    def __call__(self, audio: Audio) -> Audio:
        moved = transpose(audio, self.semitones)
        return transpose(moved, -self.semitones) if self.is_round_trip else moved

    def move_reference(self, reference: Label) -> Label:
        if isinstance(reference, Melody) and not self.is_round_trip:
            return reference.transposed(self.semitones)
        return reference


TRANSPOSITION_TEST = (
    *(Transposition(semitones) for semitones in range(-12, 13, 3)),
    *(Transposition(semitones, is_round_trip=True) for semitones in (-12, -6, 6, 12)),
)


def transpose(audio: Audio, semitones: float) -> Audio:
    """Stretch 16 kHz audio in time, then play it faster or slower to its old length."""
    if not semitones:
        return audio
    rate_hz = round(SAMPLE_RATE_HZ * 2 ** (semitones / 12))
    stretched = _stretch(audio.samples, rate_hz / SAMPLE_RATE_HZ)
    samples = resampled(Audio(stretched, rate_hz)).samples[: len(audio.samples)]
    return Audio(np.pad(samples, (0, len(audio.samples) - len(samples))), SAMPLE_RATE_HZ)


def _stretch(samples: np.ndarray, factor: float) -> np.ndarray:
    """Overlap and add by waveform similarity (WSOLA), which blurs onsets less than a vocoder."""
    hop, reach = _HOP_SAMPLES, _REACH_SAMPLES
    length = round(len(samples) * factor)
    source = np.pad(samples, (hop + reach, 6 * hop + 2 * reach))
    window = signal.get_window("hann", 2 * hop).astype(np.float32)
    result = np.zeros(length + 4 * hop, dtype=np.float32)
    sequel = source[reach : reach + 2 * hop]
    # Of places that fit alike the most punctual must win, or every onset would drift one way.
    punctuality = 1 - 0.3 * np.linspace(-1, 1, 2 * reach + 1) ** 2
    for place in range(0, length + hop, hop):
        first = round(place / factor)
        candidates = source[first : first + 2 * (hop + reach)]
        energy = np.cumsum(np.square(candidates, dtype=float))
        loudness = np.sqrt(energy[2 * hop - 1 :] - np.append(0, energy[: 2 * reach]) + 1e-9)
        fit = np.correlate(candidates, sequel) / loudness + 1e-12
        start = first + int(np.argmax(fit * punctuality))
        result[place : place + 2 * hop] += window * source[start : start + 2 * hop]
        sequel = source[start + hop : start + 3 * hop]
    return result[hop : hop + length]
