"""Synthetic voices in two groups, and models that fail on one property of the audio.

The models find that property in their own plain ways, and use none of Fairtone's measurements.
"""

import numpy as np
import pandas as pd
from scipy import signal

from fairtone import Audio, Notes
from fairtone.io.audio import encode_audio
from fairtone.pitch import PitchTrack

RATE_HZ = 16_000
LEAD_S, SYLLABLE_S, SYLLABLES = 0.2, 0.2, 3
USUAL = {"pitch": 57, "formants": 1, "speed": 1, "gain_db": 0, "noise_db": -70, "cutoff_hz": 8000}


def utterance(rng, pitch, formants, speed, gain_db, noise_db, cutoff_hz):
    """Three syllables on one pitch, between silences."""
    time_s = np.arange(round((2 * LEAD_S + SYLLABLES * SYLLABLE_S) / speed * RATE_HZ)) / RATE_HZ
    f0_hz = 440 * 2 ** ((pitch - 69) / 12)
    harmonics = np.arange(1, 7900 // f0_hz + 1)[:, None]
    samples = (np.cos(2 * np.pi * f0_hz * harmonics * time_s) / harmonics**0.5).sum(axis=0)
    for centre_hz in formants * np.array([500, 1500, 2500, 3500, 4500, 5500]):
        pole = np.exp((-np.pi * 120 + 2j * np.pi * centre_hz) / RATE_HZ)
        samples = signal.lfilter([1], np.poly([pole, pole.conj()]).real, samples)
    phase = (time_s * speed - LEAD_S) / SYLLABLE_S
    samples *= np.abs(np.sin(np.pi * phase)) ** 0.7 * ((phase > 0) & (phase < SYLLABLES))
    samples = samples / samples.std() + 10 ** (noise_db / 20) * rng.standard_normal(len(samples))
    if cutoff_hz < 8000:
        low_pass = signal.firwin(401, cutoff_hz, window=("kaiser", 10), fs=RATE_HZ)
        samples = np.convolve(samples, low_pass, "same")
    return Audio((0.05 * 10 ** (gain_db / 20) * samples).astype(np.float32), RATE_HZ)


def corpus(task, speakers=6, clips=2, splits=("test",), seed=0, **others):
    """The group ``other`` differs from ``usual`` in the given settings."""
    rng, rows = np.random.default_rng(seed), []
    for split in splits:
        for group, settings in ("usual", USUAL), ("other", USUAL | others):
            for speaker in range(speakers):
                own = settings | {"pitch": settings["pitch"] + speaker % 3 - 1}
                for _ in range(clips):
                    row = {"audio": utterance(rng, **own), "group": group, "split": split}
                    row |= {"speaker": f"{split} {group} {speaker}"}
                    rows.append(row | reference(task, own["pitch"], row["audio"].duration_s))
    return pd.DataFrame(rows)


def reference(task, pitch_midi, duration_s):
    onset_s = duration_s * (LEAD_S + SYLLABLE_S * np.arange(SYLLABLES))
    time_s = np.arange(0.3, 0.7, 0.01) * duration_s
    return {
        "classes": {"label": "yes"},
        "text": {"text": "la la la"},
        "notes": {"notes": Notes(onset_s, onset_s + 0.18 * duration_s, np.full(3, pitch_midi))},
        "pitch": {"f0": PitchTrack(time_s, np.full(len(time_s), float(pitch_midi)))},
    }[task]


def pitch_of(audio):
    middle = audio.samples[len(audio.samples) // 2 - 1000 :][:2000]
    lag = 25 + signal.correlate(middle, middle)[len(middle) + 24 :][:300].argmax()
    return round(69 + 12 * np.log2(RATE_HZ / lag / 440))


def band_share(audio, low_hz, high_hz):
    frequency_hz, power = signal.welch(audio.samples, RATE_HZ, nperseg=256)
    return power[(frequency_hz > low_hz) & (frequency_hz < high_hz)].sum() / power.sum()


def level_db(samples):
    return 20 * np.log10(samples.std() + 1e-12)


def model(task, fails):
    """Return a function that is right, except on audio for which ``fails`` is true."""

    def planted(audio):
        if task in ("classes", "text"):
            return "no" if fails(audio) else next(iter(reference(task, 0, 1).values()))
        pitch_midi = pitch_of(audio) + 3 * bool(fails(audio))
        if task == "notes":
            return reference(task, pitch_midi, audio.duration_s)["notes"]
        time_s = np.arange(0, audio.duration_s, 0.01)
        return time_s, np.full(len(time_s), 440 * 2 ** ((pitch_midi - 69) / 12))

    return planted


def is_low(audio):
    return pitch_of(audio) < 52


def is_quiet(audio):
    return level_db(audio.samples) < -36


def write(clips, folder):
    """Write a corpus of classes, and beside it a model that fails on quiet audio."""
    names = [f"{number}.wav" for number in range(len(clips))]
    for name, audio in zip(names, clips["audio"], strict=True):
        (folder / name).write_bytes(encode_audio(audio))
    clips.assign(audio=names).to_csv(folder / "manifest.csv", index=False)
    (folder / "model.py").write_text(
        "def quiet(audio):\n    print('heard')\n"
        "    return 'no' if audio.samples.std() < 0.016 else 'yes'\n"
    )
    return folder / "manifest.csv"
