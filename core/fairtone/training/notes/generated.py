"""Labelled singing that is synthesised once for training, and then cached."""

from collections.abc import Iterator

import numpy as np

from fairtone.corpus.cache import CachedCorpus, Example, Examples, cached_examples
from fairtone.corpus.synthetic.melody import STYLES, compose
from fairtone.corpus.synthetic.revoicing import as_low_voice
from fairtone.corpus.synthetic.singers import VOICE_TYPES, random_singer, random_tone
from fairtone.corpus.synthetic.sung_syllables import sing_syllables, spoken_syllable
from fairtone.corpus.synthetic.voice import sing
from fairtone.errors import InputError
from fairtone.grid import SAMPLE_RATE_HZ

_CLIP_S = 8.0
_TONE_SHARE = 0.12
_LONGEST_SYLLABLE_S = 2.5
_NEEDS = "and 'sung_clips' needs one spoken syllable a clip. Remove that setting or the corpus."
_VOICES = list(VOICE_TYPES.values())


def synthetic_examples(count: int, split: str, leaping_tones: int = 0) -> Examples:
    """Synthesise a new singer for each clip, taking the voice types in turn."""

    def make() -> Iterator[Example]:
        rng = np.random.default_rng(list(split.encode()))
        for number in range(count + leaping_tones):
            voice, leaps = _VOICES[number % len(_VOICES)], number >= count
            is_tone = leaps or rng.random() < _TONE_SHARE
            singer = random_tone(rng) if is_tone else random_singer(voice, rng)
            style = "vowel" if is_tone else str(rng.choice(list(STYLES)))
            sung = sing(compose(voice, style, _CLIP_S, rng, leaps=leaps), singer, _CLIP_S, rng)
            yield Example(sung.audio.samples, sung.notes, sung.track)

    more = f"-{leaping_tones}" if leaping_tones else ""
    return cached_examples(f"synthetic-{split}-{count}{more}", make)


def sung_examples(train: CachedCorpus, count: int) -> Examples:
    """Sing each clip to the syllables of one speaker, taking the voice types in turn."""

    def make() -> Iterator[Example]:
        if train.examples.sample_counts.max() > _LONGEST_SYLLABLE_S * SAMPLE_RATE_HZ:
            raise InputError(
                f"{train.corpus.manifest} has clips over {_LONGEST_SYLLABLE_S} s, {_NEEDS}"
            )
        rng, speakers = np.random.default_rng(0), dict[str, list]()
        for clip, example in zip(train.rows.to_dict("records"), train.examples, strict=True):
            if syllable := spoken_syllable(example.samples):
                speakers.setdefault(clip.get("speaker", ""), []).append(syllable)
        if not speakers:
            raise InputError(
                f"No vowel was found in the train clips of {train.corpus.manifest}, {_NEEDS}"
            )
        for number in range(count):
            spoken = list(speakers.values())[rng.integers(len(speakers))]
            sung = sing_syllables(spoken, _VOICES[number % len(_VOICES)], _CLIP_S, rng)
            yield Example(sung.audio.samples, sung.notes, sung.track)

    return cached_examples(f"sung-{train.fingerprint}-{count}", make)


def low_voice_examples(train: CachedCorpus) -> Examples:
    """Convert each clip that has notes to a low voice."""

    def make() -> Iterator[Example]:
        labelled = [
            (example.samples, example.notes) for example in train.examples if example.notes
        ]
        if not labelled:
            raise InputError(
                f"{train.corpus.manifest} has no train clip with notes, which 'low_voice_share' "
                "needs. Remove that setting."
            )
        rng = np.random.default_rng(0)
        for samples, notes in labelled:
            audio, moved = as_low_voice(samples, notes, rng)
            yield Example(audio.samples, moved)

    return cached_examples(f"low-voices-{train.fingerprint}", make)
