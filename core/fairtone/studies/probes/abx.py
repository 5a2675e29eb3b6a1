"""The result of ABX on syllables: one row a clip, scored by the triples in which it is X."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd

from fairtone.auditing.record import binned
from fairtone.stats import Gaps
from fairtone.studies.probes.estimates import Scores, audit_scores, estimate
from fairtone.studies.probes.triples import CONTRASTS, Contrast


@dataclass(frozen=True)
class Task:
    on: str
    across: bool = False
    """Whether X is said by another speaker than A and B."""

    @property
    def contrast(self) -> Contrast:
        return CONTRASTS[self.on]

    @property
    def whose(self) -> str:
        return "across speakers" if self.across else "within a speaker"

    @property
    def title(self) -> str:
        return f"{self.contrast.label} {self.whose}"


ALL_TASKS = tuple(Task(on, across) for across in (False, True) for on in CONTRASTS)


@dataclass(frozen=True, eq=False)
class Abx:
    task: Task
    matched: bool
    clips: pd.DataFrame
    """A row a clip: its speaker, its attributes and the column that its triples share."""
    right: pd.DataFrame
    """For each clip and front-end, the triples that were answered rightly."""
    triples: np.ndarray
    """For each clip, the triples in which it is X."""
    is_synthetic: bool = False
    remarks: tuple[str, ...] = ()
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

    def gaps(self, by: Sequence[str] = ("speaker",)) -> Gaps:
        """The audit as usual, with the speaker as the unit of evidence."""
        clips, keys = binned(self.clips, by)
        return audit_scores(clips, self.scores, keys, "speaker")

    def over_speakers(self, by: Sequence[str] = ("speaker",)) -> Scores:
        """Return intervals that speak of other voices too, and are wide when voices are few."""
        clips, keys = binned(self.clips, by)
        return estimate(clips, self.scores, keys, "speaker")

    def over_syllables(self, by: Sequence[str] = ("speaker",)) -> Scores:
        """Return intervals that hold for these speakers alone."""
        clips, keys = binned(self.clips, by)
        # Syllables with one final serve as each other's A and B, so they are not independent.
        # No triple leaves such a set, which makes the set the unit.
        return estimate(clips, self.scores, keys, self.task.contrast.shared)

    def to_dict(self, by: Sequence[str] = ("speaker",)) -> dict[str, Any]:
        """Return what ``--json`` prints."""
        result = self.gaps(by).to_dict()
        for key in ("over_speakers", "over_syllables"):
            for name, found in getattr(self, key)(by).items():
                result["metrics"][name][key] = asdict(found)
        return result | {
            **asdict(self.task),
            "matched": self.matched,
            "triples": int(self.triples.sum()),
            "synthetic": self.is_synthetic,
        }
