"""Voice types from bass to child, and the parameters of one synthetic singer."""

from dataclasses import dataclass

import numpy as np

# Men's voices lie an octave under women's, with formants about 15% lower.
FORMANT_SCALE_PER_OCTAVE = 1.17


@dataclass(frozen=True)
class VoiceType:
    low_midi: int
    high_midi: int
    formant_scale: float
    gender: str


VOICE_TYPES = {
    "bass": VoiceType(33, 57, 0.92, "male"),
    "baritone": VoiceType(41, 64, 1.0, "male"),
    "tenor": VoiceType(47, 70, 1.05, "male"),
    "alto": VoiceType(52, 75, 1.12, "female"),
    "mezzo": VoiceType(56, 81, 1.17, "female"),
    "soprano": VoiceType(60, 92, 1.22, "female"),
    "child": VoiceType(59, 81, 1.38, ""),
}


@dataclass(frozen=True)
class Singer:
    """One singer's timbre and style. The defaults give a steady, clear voice."""

    formant_scale: float = 1.0
    tilt_db_per_octave: float = 9.0
    breath_db: float = -30.0
    vibrato_cents: float = 25.0
    vibrato_hz: float = 5.5
    slide_s: float = 0.08
    scoop_semitones: float = 0.3
    drift_cents: float = 6.0
    vibrato_delay_s: float = 0.1
    shimmer_db: float = 1.2
    formant_db: float = 18.0


def random_singer(voice: VoiceType, rng: np.random.Generator) -> Singer:
    return Singer(
        formant_scale=voice.formant_scale * rng.uniform(0.93, 1.07),
        tilt_db_per_octave=rng.uniform(6, 14),
        breath_db=rng.uniform(-40, -12),
        vibrato_cents=float(rng.choice([rng.uniform(0, 25), rng.uniform(25, 100)])),
        vibrato_hz=rng.uniform(4.5, 7),
        slide_s=rng.uniform(0.04, 0.18),
        scoop_semitones=rng.uniform(0, 1.6),
        drift_cents=rng.uniform(3, 20),
        vibrato_delay_s=rng.uniform(-0.1, 0.25),
        shimmer_db=rng.uniform(0.4, 1.8),
    )


def random_tone(rng: np.random.Generator) -> Singer:
    """Return a plain tone, from a sawtooth to nearly a sine, such as people test a model with."""
    return Singer(
        tilt_db_per_octave=float(
            rng.choice([rng.uniform(2, 12), rng.uniform(12, 70)], p=[0.7, 0.3])
        ),
        breath_db=-90.0,
        vibrato_cents=float(rng.choice([0, rng.uniform(20, 100)])),
        vibrato_hz=rng.uniform(4.5, 7),
        slide_s=rng.uniform(0.005, 0.1),
        scoop_semitones=0.0,
        drift_cents=0.0,
        vibrato_delay_s=-0.15,
        shimmer_db=0.0,
        formant_db=float(rng.choice([0.0, 15.0])),
    )
