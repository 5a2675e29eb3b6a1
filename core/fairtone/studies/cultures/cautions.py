"""What a reader must know before a figure: whose voice is low, and which model is guessing."""

from functools import lru_cache

import pandas as pd
from scipy.stats import binom

from fairtone.corpus.groups import UNKNOWN
from fairtone.corpus.statistics import PitchHistogram
from fairtone.frontends import LABELS
from fairtone.models.recognition.config import CLASSES
from fairtone.models.recognition.scores import ANSWER_COLUMN, LABEL_COLUMN, column_or_blank
from fairtone.pitch import midi_to_hz
from fairtone.stats.records import ALPHA
from fairtone.studies.recognition.benchmarks import Benchmark


def voices_finding(histogram: PitchHistogram) -> str:
    """Name the lowest voice among the groups, or return '' if no one is lowest."""
    names = [name for name in histogram.distributions if name != UNKNOWN]
    medians = sorted((midi_to_hz(histogram.median_midi(name) or 0), name) for name in names)
    if len(medians) < 2 or medians[0][0] == medians[1][0]:
        return ""
    (low_hz, low), *others = medians
    span = " to ".join(dict.fromkeys(f"{others[end][0]:.0f}" for end in (0, -1)))
    return (
        f"The lowest voice is {low}, with a median pitch near {low_hz:.0f} Hz against {span} Hz."
    )


def chance_warning(results: dict[str, pd.DataFrame], within: str | None = None) -> str:
    """Name the classifiers that are not shown to beat always answering the commonest class.

    Each table holds a classifier's clips, once a seed. It chose ``within`` that column's values.
    """
    guessing, share = [], 0.0
    for name, clips in results.items():
        labels, count = clips[LABEL_COLUMN[CLASSES]], clips["audio"].nunique()
        sizes = pd.crosstab(column_or_blank(clips, within), labels)
        share = sizes.max(axis=1).sum() / len(clips)
        right = round(count * (labels == clips[ANSWER_COLUMN[CLASSES]]).mean())
        if binom.sf(right - 1, count, share) > ALPHA:
            guessing.append(name)
    return (
        f"Over all clips, not shown to beat chance: {', '.join(guessing)}. Always answering the "
        f"commonest class is right for {share:.0%} of these clips. The gaps of a model that "
        "guesses say nothing about fairness. Train it for longer, or test it on more clips."
    ) * bool(guessing)


@lru_cache(maxsize=32)
def study_chance_warning(study: Benchmark) -> str:
    if study.task != CLASSES:
        return ""
    results = {LABELS.get(name, name): clips for name, clips in study.clips.groupby("System")}
    return chance_warning(results, study.runs[0].recipe.get("within"))
