"""What goes wrong for each group: constant offsets, kinds of error, and confusions."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from fairtone.auditing.why import with_groups, with_nulls

if TYPE_CHECKING:
    from fairtone.auditing.result import Result

OCTAVE, PITCH, TUNING, TIME = "octave", "pitch", "tuning", "time"
LISTED_CONFUSIONS = 10
# By column: the smallest offset that is reported, and how near to it most clips must lie.
_LIMITS = {"semitones": (0.3, 0.25), "time_s": (0.035, 0.025)}
_LEAST_AGREEMENT = 0.6


@dataclass(frozen=True)
class Offset:
    """Most of a group's estimates lie ``size`` above or after their references."""

    group: str
    kind: str
    size: float
    """In seconds for a time offset, and otherwise in semitones."""
    share_of_clips: float


@dataclass(frozen=True, eq=False)
class Errors:
    """The errors of a recogniser or a classifier."""

    rates: pd.DataFrame
    """For text, each group's errors of each kind, such as deletions, for each reference token."""
    confusions: pd.DataFrame
    """``group``, ``reference``, ``estimate`` and ``count``, from the commonest.

    For classes it is the whole confusion matrix. For text it has the commonest substitutions.
    """

    def to_dict(self) -> dict[str, Any]:
        return {
            "rates": with_nulls(self.rates).to_dict("index"),
            "confusions": self.confusions.to_dict("records"),
        }


def errors_by_group(result: "Result") -> Errors | None:
    if result.task and (pairs := result.task.confusions(result.clips)) is not None:
        return Errors(pd.DataFrame(), _counted(with_groups(result, pairs)))
    if "edits" not in result.details:
        return None
    edits = result.details["edits"]
    kinds = list(edits.columns.drop(["audio", "tokens"]))
    totals = with_groups(result, edits).groupby("group")
    rates = totals[kinds].sum().div(totals["tokens"].sum(), axis=0)
    confusions = _counted(with_groups(result, result.details["substitutions"]))
    commonest = confusions.groupby("group").head(LISTED_CONFUSIONS)
    return Errors(rates.replace(np.inf, np.nan), commonest)


def systematic_offsets(result: "Result") -> list[Offset]:
    if "offsets" not in result.details:
        return []
    found = []
    for group, clips in with_groups(result, result.details["offsets"]).groupby("group"):
        for column, (smallest, tolerance) in _LIMITS.items():
            values = clips[column].dropna()
            if values.empty or abs(size := float(values.median())) < smallest:
                continue
            # A large offset is a fault of the files even if the clips scatter around it.
            reach = max(tolerance, min(abs(size) / 2, 4 * tolerance))
            share = float(((clips[column] - size).abs() <= reach).mean())
            if share >= _LEAST_AGREEMENT:
                found.append(Offset(group, _kind(column, size), size, share))
    return found


def _kind(column: str, size: float) -> str:
    if column == "time_s":
        return TIME
    if abs(size) < 1:
        return TUNING
    return OCTAVE if abs(size) > 6 and abs((size + 6) % 12 - 6) <= 1 else PITCH


def _counted(pairs: pd.DataFrame) -> pd.DataFrame:
    counts = pairs.groupby(["group", "reference", "estimate"]).size().reset_index(name="count")
    return counts.sort_values(["group", "count"], ascending=[True, False], ignore_index=True)
