"""Columns that a manifest need not have, since Fairtone can measure them."""

import math
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace

import pandas as pd

from fairtone.auditing.parallel import decoded_once, map_clips
from fairtone.corpus.manifest import Clip, Corpus
from fairtone.errors import InputError
from fairtone.io.tables import column_key
from fairtone.tasks.error_rates import WORDS
from fairtone.tasks.normalisers import word_count

DURATION = "duration_s"
MEASURED = {
    "pitch_midi": "pitch",
    "tract_length_cm": "length of the vocal tract",
    "syllables_per_s": "tempo",
    "level_db": "level",
    "snr_db": "signal-to-noise ratio",
    "bandwidth_hz": "bandwidth",
    DURATION: "duration",
    WORDS: "number of words",
}
"""Their plain names. This list spares other audits the loading of any signal processing."""


def with_measurements(corpus: Corpus, terms: Iterable[str]) -> Corpus:
    """Add the columns that terms such as ``snr_db:3`` name, if the manifest lacks them.

    A cell is empty where nothing can be measured, as in a clip that cannot be read.
    """
    named = {column_key(str(term).partition(":")[0]) for term in terms}
    names = [name for name in MEASURED if name in named and name not in corpus.rows]
    if WORDS in names:
        names.remove(WORDS)
        if "text" in corpus.rows:
            counts = [str(word_count(text)) if text else "" for text in corpus.rows["text"]]
            corpus = replace(corpus, rows=corpus.rows.assign(**{WORDS: counts}))
    if not names:
        return corpus
    if not any(clip.is_recorded for clip in corpus.clips):
        raise InputError(
            f"{corpus.manifest}: '{names[0]}' is measured from the recordings, and there are none."
        )
    from fairtone.interventions.catalogue import measure

    def cells(clip: Clip) -> dict[str, str]:
        with suppress(InputError):
            audio = clip.load_audio()
            values = {DURATION: audio.duration_s, **measure(audio, set(names) - {DURATION})}
            return {name: f"{values[name]:z.4g}" for name in names if math.isfinite(values[name])}
        return {}

    corpus = decoded_once(corpus)
    table = pd.DataFrame(map_clips(cells, corpus.clips, "Measuring"), corpus.rows.index, names)
    return replace(corpus, rows=corpus.rows.join(table.fillna("").astype(str)))
