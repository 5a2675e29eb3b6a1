"""Random melodies, as phrases of syllables."""

from dataclasses import dataclass

import numpy as np

from fairtone.corpus.synthetic.singers import VoiceType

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
