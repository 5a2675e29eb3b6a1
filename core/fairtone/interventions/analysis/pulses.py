"""Finding the glottal pulses of a voice: one mark a period, at the same point of each."""

import numpy as np

from fairtone.grid import SAMPLE_RATE_HZ
from fairtone.io.audio import Audio
from fairtone.pitch import midi_to_hz
from fairtone.pitch_tracking import GRID, remembered, track_pitch

# How far a period may differ from the tracked one.
_TOLERANCE = 0.15
_MARGIN_SAMPLES = 1024


@remembered
def glottal_pulses(audio: Audio) -> list[np.ndarray]:
    """Mark every period of each voiced stretch.

    Parameters
    ----------
    audio
        A recording at 16 kHz.

    Returns
    -------
    list of ndarray
        For each stretch of two periods or more, its pulses as rising, fractional sample numbers.
    """
    track, padded = track_pitch(audio), np.pad(audio.samples, _MARGIN_SAMPLES)
    periods = (SAMPLE_RATE_HZ / midi_to_hz(track.pitch_midi)).tolist()
    edges = np.flatnonzero(np.diff(~np.isnan(track.pitch_midi), prepend=False, append=False))
    stretches = []
    for first, after in edges.reshape(-1, 2).tolist():
        start = max(0, round((first - 0.5) * GRID.hop_samples))
        end = min(len(audio.samples), round((after - 0.5) * GRID.hop_samples))
        if end <= start:
            continue
        anchor = start + int(np.abs(audio.samples[start:end]).argmax())
        earlier, later = (
            _follow(padded, periods[first:after], first, anchor, limit) for limit in (start, end)
        )
        if earlier or later:
            stretches.append(np.array([*reversed(earlier), anchor, *later], dtype=float))
    return stretches


def _follow(
    padded: np.ndarray, periods: list[float], first_frame: int, pulse: float, limit: int
) -> list[float]:
    """Step from a pulse towards ``limit``, each time to where the waveform repeats best."""
    direction = 1 if limit > pulse else -1
    found: list[float] = []
    while True:
        frame = round(pulse / GRID.hop_samples) - first_frame
        period = periods[min(max(frame, 0), len(periods) - 1)]
        half, slack = round(period / 2), round(period * _TOLERANCE) + 1
        here = round(pulse) + _MARGIN_SAMPLES
        step = direction * round(period)
        cycle = padded[here - half : here + half + 1]
        candidates = padded[here + step - slack - half : here + step + slack + half + 1]
        energy = np.correlate(candidates * candidates, np.ones_like(cycle))
        fit = np.correlate(candidates, cycle) / np.sqrt(energy + 1e-20)
        best = int(fit.argmax())
        if 0 < best < 2 * slack:
            before, peak, after = fit[best - 1 : best + 2].tolist()
            pulse += step + best - slack + 0.5 * (before - after) / (before - 2 * peak + after)
        else:
            pulse += direction * period
        if direction * (limit - pulse) <= 0:
            return found
        found.append(pulse)
