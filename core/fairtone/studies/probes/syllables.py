"""Running ABX on a corpus of syllables."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from fairtone import frontends
from fairtone.corpus.manifest import Clip, Corpus
from fairtone.errors import InputError, noting, refuse_if_any
from fairtone.grid import SAMPLE_RATE_HZ
from fairtone.io.audio import load_audio
from fairtone.io.progress import reporter
from fairtone.stats.grouping import read_grouping
from fairtone.studies.probes.abx import UNNAMED_SPEAKER, AbxRun, AbxTask
from fairtone.studies.probes.answers import answer, spectral_shapes
from fairtone.studies.probes.triples import SYLLABLE_COLUMNS, draw_triples

MAX_SYLLABLE_S = 3.0
_SILENCE_DB = 40
_LEVEL_SAMPLES = SAMPLE_RATE_HZ // 100


def run_abx(
    corpus: Corpus, tasks: Sequence[AbxTask], names: Sequence[str], *, matched: bool = False
) -> list[AbxRun]:
    """Put the same triples to each front-end, for those of ``tasks`` that the corpus allows."""
    banks = {name: frontends.create(name, matched=matched) for name in names}
    clips, syllables = _syllables(corpus)
    drawn = {task: draw_triples(syllables, task.contrast, across=task.across) for task in tasks}
    drawn = {task: triples for task, triples in drawn.items() if len(triples)}
    if not drawn:
        raise InputError(f"{corpus.manifest} {_why_no_triples(tasks[0], syllables)}")

    used = np.unique(np.concatenate(list(drawn.values())))
    sounds, problems = [], list[str]()
    for row in reporter().track(used.tolist(), "Reading clip"):
        with noting(problems):
            sounds.append(_sound(corpus.clips[row]))
    refuse_if_any(problems)
    right: dict[AbxTask, dict[str, np.ndarray]] = {task: {} for task in drawn}
    for name in reporter().track(list(banks), "Testing front-end"):
        shapes = spectral_shapes(banks[name], sounds)
        for task, triples in drawn.items():
            marks = answer(shapes, np.searchsorted(used, triples))
            right[task][name] = np.bincount(triples[:, 2], marks, len(clips))
    return [
        AbxRun(
            task,
            matched,
            clips,
            pd.DataFrame(right[task]),
            np.bincount(triples[:, 2], minlength=len(clips)),
            corpus.is_synthetic,
            len(clips) - len(syllables),
            tuple(corpus.remarks),
            tuple(dict.fromkeys(["speaker", *corpus.groupings])),
        )
        for task, triples in drawn.items()
    ]


def check_corpus(corpus: Corpus, by: Sequence[str]) -> None:
    """Refuse a corpus or a grouping that cannot work, before any audio is read."""
    clips = _syllables(corpus)[0]
    try:
        read_grouping(clips, by)
    except InputError as error:
        raise InputError(f"{corpus.manifest}: {error}") from error


def _syllables(corpus: Corpus) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return all the clips, and then those that have a speaker and a whole syllable."""
    clips = corpus.rows
    if missing := [name for name in SYLLABLE_COLUMNS if not any(clips.get(name, ()))]:
        raise InputError(
            f"{corpus.manifest} gives no {' or '.join(missing)}. ABX needs one syllable a clip, "
            "with the columns initial, final and tone: m, a and 3 for ma3."
        )
    if not any(clips.get("speaker", ())):
        clips = clips.assign(speaker=UNNAMED_SPEAKER)
    return clips, clips[(clips[["speaker", *SYLLABLE_COLUMNS]] != "").all(axis=1)]


def _why_no_triples(task: AbxTask, syllables: pd.DataFrame) -> str:
    if task.across and syllables["speaker"].nunique() < 2:
        return "has one speaker, so nothing can be compared across speakers. Leave out --across."
    on, shared, varied = task.on, task.contrast.shared, task.contrast.varied
    return (
        f"has no ABX triple for the {on}. Add two syllables by one speaker that differ only in "
        f"their {on}, and a third by {'another' if task.across else 'the same'} speaker with the "
        f"first one's {on} and {shared} but another {varied}."
    )


def _sound(clip: Clip) -> np.ndarray:
    """Read a clip, and trim its silence by a rule that is the same for every front-end."""
    samples = load_audio(clip.audio).samples
    padded = np.pad(samples, (0, -len(samples) % _LEVEL_SAMPLES), mode="edge")
    power = padded.reshape(-1, _LEVEL_SAMPLES).var(axis=1)
    loud = np.flatnonzero(power > power.max() * 10 ** (-_SILENCE_DB / 10))
    if not len(loud):
        raise InputError(f"{clip.audio} is silent. Record it again, or remove its row.")
    sound = samples[loud[0] * _LEVEL_SAMPLES : (loud[-1] + 1) * _LEVEL_SAMPLES]
    if (length_s := len(sound) / SAMPLE_RATE_HZ) > MAX_SYLLABLE_S:
        raise InputError(
            f"{clip.audio} sounds for {length_s:.1f} s, and ABX takes syllables of up to "
            f"{MAX_SYLLABLE_S:g} s. Cut it to the one syllable, or remove its row."
        )
    return sound
