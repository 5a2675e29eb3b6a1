"""The result of ABX on syllables: one row a clip, scored by the triples in which it is X."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from fairtone.stats.grouping import read_grouping
from fairtone.studies.probes.triples import CONTRASTS, Contrast
from fairtone.studies.scores import Scores, score_runs, ungrouped

UNNAMED_SPEAKER = "all clips"
"""Stands for the speaker of a corpus that names none."""


@dataclass(frozen=True)
class AbxTask:
    on: str
    """The part of the syllable in which A and B differ: its tone, final or initial."""
    across: bool = False
    """Whether X is said by another speaker than A and B."""

    @property
    def contrast(self) -> Contrast:
        return CONTRASTS[self.on]


ALL_TASKS = tuple(AbxTask(on, across) for across in (False, True) for on in CONTRASTS)


@dataclass(frozen=True, eq=False)
class AbxRun:
    """One ABX task on one corpus, answered by several front-ends."""

    task: AbxTask
    matched: bool
    clips: pd.DataFrame
    """A row a clip: its speaker, its attributes and the column that its triples share."""
    right: pd.DataFrame
    """For each clip and front-end, how many triples were answered rightly."""
    triples: np.ndarray
    """For each clip, the number of triples in which it is X."""
    is_synthetic: bool = False
    unlabelled_clips: int = 0
    corpus_remarks: tuple[str, ...] = ()
    groupings: tuple[str, ...] = ("speaker",)
    """The columns of `clips` that are worth grouping by."""

    @property
    def speakers(self) -> int:
        return self.clips["speaker"][self.triples > 0].nunique()

    @property
    def syllable_sets(self) -> int:
        return self.clips[self.task.contrast.shared][self.triples > 0].nunique()

    @property
    def scores(self) -> pd.DataFrame:
        """Each clip's share of right answers, or NaN for a clip that is never X."""
        return self.right.div(np.where(self.triples, self.triples, np.nan), axis=0)

    def over_speakers(self, by: Sequence[str] = ("speaker",)) -> Scores:
        """Return scores whose intervals generalise to other voices, and are wide for a few."""
        return self._scores_by(by, "speaker")

    def over_syllables(self, by: Sequence[str] = ("speaker",)) -> Scores:
        """Return scores whose intervals hold for these speakers alone."""
        # Syllables with one final serve as each other's A and B, so they are not independent.
        # No triple leaves such a set, which makes the set the unit.
        return self._scores_by(by, self.task.contrast.shared)

    def _scores_by(self, by: Sequence[str], unit: str) -> Scores:
        clips = read_grouping(self.clips, by or [unit], unit)
        runs = {str(name): {0: scores.to_numpy()} for name, scores in self.scores.items()}
        return score_runs(runs, clips if by else ungrouped(clips))
