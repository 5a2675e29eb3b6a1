"""Which clips are compared: is X nearer to A, which shares its tone, or to B, which does not?

A and B are a minimal pair by one speaker. X is another syllable, so that a front-end must find
the contrast through a change of context. For tones, A is ma1, B is ma3 and X is ta1.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from fairtone.errors import InputError, suggest

SYLLABLE_COLUMNS = ("initial", "final", "tone")
TRIPLES_PER_CLIP = 8
_SEED = 0


@dataclass(frozen=True)
class Contrast:
    """The roles of the three columns of a syllable.

    A and B differ only in the column ``on``. X has the same value as both in ``shared``, and
    another value in ``varied``.
    """

    on: str
    shared: str
    varied: str


CONTRASTS = {
    "tone": Contrast("tone", shared="final", varied="initial"),
    "final": Contrast("final", shared="initial", varied="tone"),
    "initial": Contrast("initial", shared="final", varied="tone"),
}


def find_contrast(on: str) -> Contrast:
    if on not in CONTRASTS:
        raise InputError(f"ABX cannot be run on '{on}'. {suggest(on.lower(), CONTRASTS)}")
    return CONTRASTS[on]


def draw_triples(syllables: pd.DataFrame, contrast: Contrast, *, across: bool) -> np.ndarray:
    """Return the index labels of A, B and X, (triples, 3), with a few triples for every X.

    ``syllables`` has the columns ``audio``, ``speaker`` and `SYLLABLE_COLUMNS`. The draw is seeded
    and does not depend on the order of the rows. ``across`` takes X from another speaker.
    """
    ordered = syllables.sort_values("audio")
    columns = {role: getattr(contrast, role) for role in ("on", "shared", "varied")}
    clips = pd.DataFrame(
        {role: pd.factorize(ordered[column])[0] for role, column in columns.items()}
    ).assign(speaker=pd.factorize(ordered["speaker"])[0], clip=ordered.index)

    random, triples = np.random.default_rng(_SEED), [np.empty((0, 3), dtype=int)]
    for _, family in clips.groupby("shared"):
        for value, matches in family.groupby("on"):
            pairs = matches.merge(family[family["on"] != value], on=["speaker", "varied"])
            a, b, speaker, varied = pairs[["clip_x", "clip_y", "speaker", "varied"]].to_numpy().T
            for x in matches.itertuples():
                usable = np.flatnonzero((varied != x.varied) & ((speaker != x.speaker) == across))
                picks = random.choice(usable, min(len(usable), TRIPLES_PER_CLIP), replace=False)
                triples.append(np.column_stack([a[picks], b[picks], np.full(len(picks), x.clip)]))
    return np.concatenate(triples)
