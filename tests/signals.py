"""Plain test signals, made without the product's synthesiser, on which the model was trained."""

import io

import av
import numpy as np

from fairtone import Audio

RATE_HZ = 16_000


def voice(pitch_midi, gain=1.0, *, first_harmonic=1, rate_hz=RATE_HZ):
    """Return harmonics of falling strength that follow a pitch given for every sample."""
    f0_hz = 440 * 2 ** ((np.asarray(pitch_midi) - 69) / 12)
    phase = 2 * np.pi * np.cumsum(f0_hz) / rate_hz
    harmonics = range(first_harmonic, min(25, int(7500 / f0_hz.max())) + 1)
    return (0.15 * gain * sum(np.sin(k * phase) / k for k in harmonics)).astype(np.float32)


def melody(notes, duration_s, *, vibrato_cents=0, rate_hz=RATE_HZ, **options):
    """Sing rows of (onset_s, offset_s, pitch_midi). Notes that touch are joined legato."""
    time_s = np.arange(round(duration_s * rate_hz)) / rate_hz
    pitch, gain = np.full(len(time_s), float(notes[0][2])), np.zeros(len(time_s))
    for onset_s, offset_s, pitch_midi in notes:
        pitch += (pitch_midi - pitch[-1]) * np.clip((time_s - onset_s) / 0.04 + 0.5, 0, 1)
        gain += np.clip(np.minimum(time_s - onset_s, offset_s - time_s) / 0.02 + 0.5, 0, 1)
    pitch += vibrato_cents / 100 * np.sin(2 * np.pi * 5.5 * time_s)
    return Audio(voice(pitch, gain, rate_hz=rate_hz, **options), rate_hz)


def encoded(samples, container, codec, rate_hz):
    """Encode float samples, (channels, samples), as a phone or a browser would."""
    buffer, layout = io.BytesIO(), {1: "mono", 2: "stereo", 6: "5.1"}[len(samples)]
    with av.open(buffer, "w", format=container) as file:
        stream = file.add_stream(codec, rate=rate_hz, layout=layout)
        frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(samples), "fltp", layout)
        frame.sample_rate, frame.pts = rate_hz, 0
        file.mux([*stream.encode(frame), *stream.encode(None)])
    return buffer.getvalue()


TUNE = [(0.3, 0.8, 57), (0.95, 1.5, 60), (1.65, 2.4, 64)]
