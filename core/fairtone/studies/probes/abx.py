"""The result of ABX on syllables: one row a clip, scored by the triples in which it is X."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pandas as pd

from fairtone.errors import Caveat
from fairtone.stats.grouping import read_grouping
from fairtone.stats.metric import mean_of
from fairtone.studies.probes.triples import CONTRASTS, Contrast
from fairtone.studies.scores import MEL, SCORE, SYNTHETIC, FrontendScores, score_table, stacked
from fairtone.wording import counted

ABX_METRIC = "ABX"
UNTRAINED = Caveat(
    "untrained",
    "ABX measures distances between features, and chance is 50%. LEAF and SincNet are untrained "
    "here, and a trained model may find what a distance misses. PCEN, in Mel + PCEN and the "
    "paper's LEAF, suppresses steady sound by design.",
)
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
    def names_speakers(self) -> bool:
        return bool((self.clips["speaker"] != UNNAMED_SPEAKER).any())

    @property
    def scores(self) -> pd.DataFrame:
        """Each clip's share of right answers, or NaN for a clip that is never X."""
        return self.right.div(np.where(self.triples, self.triples, np.nan), axis=0)

    def over_speakers(self, by: Sequence[str] = ("speaker",)) -> FrontendScores:
        """Return scores whose intervals generalise to other voices, and are wide for a few."""
        return _scores(self, tuple(by), "speaker")

    def over_syllables(self, by: Sequence[str] = ("speaker",)) -> FrontendScores:
        """Return scores whose intervals hold for these speakers alone."""
        # Syllables with one final serve as each other's A and B, so they are not independent.
        # No triple leaves such a set, which makes the set the unit.
        return _scores(self, tuple(by), self.task.contrast.shared)

    def by_group(self, by: Sequence[str]) -> FrontendScores:
        """Return the scores over speakers, unless a group has one and stands for no others."""
        groups = self.over_speakers(by).first.group_estimates.values()
        has_intervals = all(group.low is not None for group in groups)
        people = read_grouping(self.clips, by, "speaker")
        # Where no speaker is named, any groups may be of different people.
        may_divide = people.divides_people or (not self.names_speakers and len(groups) > 1)
        if has_intervals or may_divide:
            return self.over_speakers(by)
        return self.over_syllables(by)


# A run is its own key, so a page that keeps its runs computes each result once.
@lru_cache(maxsize=64)
def _scores(run: AbxRun, by: tuple[str, ...], unit: str) -> FrontendScores:
    rows = stacked(run.clips, run.scores)
    compared = score_table(rows, mean_of(rows[SCORE].to_numpy()), by, unit).against(MEL)
    return FrontendScores(compared, ABX_METRIC, ", ".join(by), unit, list(_caveats(run, unit)))


def _caveats(run: AbxRun, unit: str) -> Iterator[Caveat]:
    remarks = list(run.corpus_remarks)
    if not run.names_speakers:
        remarks.append(
            "No speaker is named, so all clips are taken as one speaker's, and no gap is tested. "
            "Add a 'speaker' column."
        )
    if run.unlabelled_clips:
        remarks.append(
            "Left out for an empty speaker, initial, final or tone: "
            f"{counted(run.unlabelled_clips, 'clip')}. "
            "For a syllable without an initial, write none."
        )
    yield from (Caveat("input", remark, is_serious=True) for remark in remarks)
    if run.is_synthetic:
        yield SYNTHETIC
    text = (
        f"The test has {counted(int(run.triples.sum()), 'triple')}. 95% intervals are over "
        f"{counted(run.clips[unit][run.triples > 0].nunique(), unit)}"
    )
    if unit != "speaker":
        whom = "this speaker" if run.speakers == 1 else f"these {run.speakers:,} speakers"
        text += f", and hold for {whom} alone"
    yield Caveat("unit", f"{text}.")
    yield UNTRAINED
    if run.task.across:
        yield Caveat("across", "A triple counts for X's speaker, though A and B are another's.")
    if unused := int((run.triples == 0).sum()):
        text = f"The scores leave out {counted(unused, 'clip')} for which no triple was found."
        yield Caveat("unscored", text)
