"""Synthetic singers from bass to child, and random melodies for them."""

from dataclasses import dataclass

import numpy as np

# Men's voices lie an octave under women's, with formants about 15% lower.
FORMANT_SCALE_PER_OCTAVE = 1.17

# The first three formants of an adult man, in round figures. "m" is a hum.
VOWEL_FORMANTS_HZ = {
    "a": (730, 1150, 2500),
    "e": (480, 1850, 2500),
    "i": (290, 2250, 2950),
    "o": (480, 820, 2550),
    "u": (320, 800, 2300),
    "m": (260, 1100, 2300),
}
# The shortest and longest duration of each consonant that can start a note. "-" is legato, and "'"
# is a glottal stop.
CONSONANT_LENGTHS_S = {
    "-": (0.0, 0.0),
    "'": (0.03, 0.07),
    "l": (0.04, 0.1),
    "n": (0.05, 0.12),
    "t": (0.04, 0.1),
    "s": (0.06, 0.15),
    "h": (0.05, 0.1),
}
# The consonants and the vowels that each way of singing draws from.
STYLES = {
    "words": ("--'llnnttssh", "aeiou"),
    "melisma": ("------lnts", "aeiou"),
    "la": ("llllll-", "a"),
    "na": ("nnntt-", "au"),
    "vowel": ("-----'", "aou"),
    "hum": ("--''h", "m"),
}
_STEPS = np.array([0, 1, 2, 3, 4, 5, 7, 12])
_STEP_SHARES = np.array([0.2, 0.2, 0.33, 0.1, 0.06, 0.05, 0.04, 0.02])
_LEAPING_STEP_SHARES = np.array([0.05, 0.1, 0.1, 0.05, 0.05, 0.1, 0.15, 0.4])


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


@dataclass(frozen=True)
class Syllable:
    """A note. It starts with its vowel, so its consonant lies before ``onset_s``."""

    onset_s: float
    offset_s: float
    pitch_midi: float
    vowel: str = "a"
    consonant: str = "-"
    consonant_s: float = 0.0


def compose(
    voice: VoiceType,
    style: str,
    duration_s: float,
    rng: np.random.Generator,
    *,
    leaps: bool = False,
) -> list[Syllable]:
    """Return a random, slightly out-of-tune melody within the voice's range."""
    consonants, vowels = (list(letters) for letters in STYLES[style])
    beat_s = rng.uniform(0.3, 0.7)
    pitch = int(rng.integers(voice.low_midi, voice.high_midi + 1))
    tuning = rng.uniform(-0.5, 0.5)
    step_shares = _LEAPING_STEP_SHARES if leaps else _STEP_SHARES
    syllables = []
    now_s, vowel, after_rest = rng.uniform(0.2, 0.6), str(rng.choice(vowels)), True
    while now_s < duration_s - 0.7:
        step = int(rng.choice(_STEPS, p=step_shares) * rng.choice([-1, 1]))
        pitch += step if voice.low_midi <= pitch + step <= voice.high_midi else -step
        consonant = str(rng.choice(consonants))
        if consonant == "-" and step == 0 and not after_rest:
            consonant = "'"  # Nothing else would mark the new note.
        if consonant != "-":
            vowel = str(rng.choice(vowels))
        consonant_s = rng.uniform(*CONSONANT_LENGTHS_S[consonant])
        beats = rng.choice([0.5, 1, 1.5, 2, 4, 8], p=[0.37, 0.38, 0.1, 0.1, 0.04, 0.01])
        length_s = max(0.11, beats * beat_s * rng.uniform(0.9, 1.1) - consonant_s)
        onset_s = now_s + consonant_s
        now_s = min(onset_s + length_s, duration_s - 0.2)
        sung_midi = pitch + tuning + rng.uniform(-0.15, 0.15)
        syllables.append(Syllable(onset_s, now_s, sung_midi, vowel, consonant, consonant_s))
        if after_rest := bool(rng.random() < 0.18):
            now_s += rng.uniform(0.1, 0.7)
    return syllables
