"""Playing notes as plain tones, to check a transcription by ear."""

import numpy as np

from fairtone.grid import SAMPLE_RATE_HZ
from fairtone.io.audio import Audio
from fairtone.io.notes.table import Notes
from fairtone.pitch import midi_to_hz

# Overtones keep a bass audible on small speakers.
_HARMONIC_GAINS = (0.3, 0.15, 0.08, 0.04)
_FADE_S = 0.01


def play_notes(notes: Notes, start_s: float, end_s: float) -> Audio:
    """Synthesise the stretch from ``start_s`` to ``end_s``."""
    samples = np.zeros(round((end_s - start_s) * SAMPLE_RATE_HZ), dtype=np.float32)
    rows = np.c_[notes.onset_s - start_s, notes.end_s - start_s, midi_to_hz(notes.pitch_midi)]
    for onset_s, offset_s, frequency_hz in rows[(notes.end_s > start_s) & (notes.onset_s < end_s)]:
        span = np.clip(np.round(np.array([onset_s, offset_s]) * SAMPLE_RATE_HZ), 0, len(samples))
        first, last = span.astype(int)
        time_s = np.arange(last - first, dtype=np.float32) / SAMPLE_RATE_HZ
        envelope = np.minimum(1.0, np.minimum(time_s, time_s[::-1]) / _FADE_S) / (1 + time_s)
        for harmonic, gain in enumerate(_HARMONIC_GAINS, start=1):
            if harmonic * frequency_hz < SAMPLE_RATE_HZ / 2:
                radians_per_s = float(2 * np.pi * harmonic * frequency_hz)
                samples[first:last] += gain * envelope * np.sin(radians_per_s * time_s)
    return Audio(samples, SAMPLE_RATE_HZ)
